"""Tours of a street that changes: its furniture can be rearranged, and other things pass by on every tour."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.simulation.street import Street
from vpr_ros.simulation.textures import SIZE, daub
from vpr_ros.simulation.world import World

FURNITURE_SPACING, PASSER_SPACING, PASSER_KINDS = 10.0, 7.0, 4  # Spacings in metres.
ASIDE, ASKEW = 0.3, 0.06  # How far a tour strays, in metres and radians.


def poster(rng: np.random.Generator) -> tuple[Image, Image]:
    """Busier than a wall, and dark at night."""
    board = np.full((SIZE, SIZE, 3), rng.integers(0, 256, 3), np.uint8)
    for _ in range(40):
        daub(board, rng.uniform(0, SIZE, 2), rng)
    return board, np.zeros_like(board)


class Tours:
    def __init__(self, length: float, seed: int) -> None:
        self.street, self._rng = Street.winding(length + 25, seed), np.random.default_rng(seed)
        self._sizes = self._rng.uniform(2, 3, round(self.street.length / FURNITURE_SPACING))
        self._world = World(
            [self.street],
            seed,
            board_textures=lambda rng: [poster(rng) for _ in range(len(self._sizes) + PASSER_KINDS)],
        )
        self.rearrange()

    def rearrange(self) -> None:
        """Every piece of furniture goes somewhere else."""
        slots = self._rng.permutation(len(self._sizes)) + self._rng.uniform(0, 0.6, len(self._sizes))
        self._furniture = [
            self._board(kind, FURNITURE_SPACING * slots[kind], size) for kind, size in enumerate(self._sizes)
        ]

    def tour(self, distances: Floats) -> list[Image]:
        rng = self._rng
        places = rng.uniform(0, self.street.length, round(self.street.length / PASSER_SPACING))
        passers = [self._board(len(self._sizes) + int(rng.integers(PASSER_KINDS)), along, 2.2) for along in places]
        self._world.put(self._furniture + passers)
        phases = rng.uniform(0, 2 * np.pi, 2)
        lefts, turns = ASIDE * np.sin(distances / 5 + phases[0]), ASKEW * np.sin(distances / 3 + phases[1])
        spots = map(self.street.spot, distances, lefts)
        return [self._world.render(spot._replace(yaw=spot.yaw + turn)) for spot, turn in zip(spots, turns, strict=True)]

    def _board(self, kind: int, along: float, size: float) -> tuple[int, list[float]]:
        """A square one that faces those who come along the street."""
        x, y, yaw = self.street.spot(along, self._rng.choice((-1, 1)) * (size / 2 + self._rng.uniform(0.6, 1.4)))
        dx, dy = -np.sin(yaw) * size / 2, np.cos(yaw) * size / 2
        return kind, [x + dx, y + dy, x - dx, y - dy, size]
