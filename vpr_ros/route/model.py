"""What a map's keyframes have in common, and how alike two of its places look by chance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors import grids
from vpr_ros.descriptors.contract import KINDS, Grids, Kind

DIRECTIONS = 128
DAMPED = 32
FAR = 10  # Keyframes further apart than this show different places.
PROBES, PAIRS_A_PROBE = 48, 4
PRIOR_PAIRS = 100  # The weight of the usual values, as a number of pairs of keyframes.


@dataclass(frozen=True)
class Space:
    """One kind of grid, as it varies along a map."""

    mean: Floats
    mixing: Floats  # Decorrelates the channels; empty where the kind wants none.
    directions: Floats  # The principal directions, strongest first.
    damping: Floats

    def whitened(self, centred: Floats) -> Floats:
        """Centred grids at unit length, with what many places share turned down (Galvin's rank reduction)."""
        flat = _mixed(centred, self.mixing).reshape(len(centred), -1)
        strongest = self.directions[: len(self.damping)]
        return grids.unit(flat - (flat @ strongest.T * self.damping) @ strongest).reshape(centred.shape)

    def sketches(self, whitened: Floats) -> Floats:
        """Short vectors that are good enough to search by."""
        return np.transpose(self.directions @ whitened.reshape(len(whitened), -1).T)

    @classmethod
    def fit(cls, sample: Floats, kind: Kind) -> Space:
        mean, mixing = sample.mean(axis=0), np.empty((0, 0), np.float32)
        if kind.decorrelation:
            cells = (sample - mean).reshape(-1, sample.shape[-1])
            energies, axes = np.linalg.eigh(cells.T @ cells)
            # Turned back, so that the channels of a map's several models mean the same.
            mixing = ((axes * (energies / (energies.mean() + 1e-9) + 0.01) ** -kind.decorrelation) @ axes.T).astype(
                np.float32
            )

        flat = _mixed(sample - mean, mixing).reshape(len(sample), -1)
        energies, weights = np.linalg.eigh(flat @ flat.T)
        energies, weights = energies[::-1].clip(0), weights.T[::-1].copy()  # BLAS takes no reversed rows.
        kept = min(DIRECTIONS, max(1, int((energies > 1e-5 * energies[0]).sum())))
        damping = 1 - (1 + energies[: min(kept, DAMPED)] / (energies.mean() + 1e-9)) ** -0.25
        return cls(mean, mixing, grids.unit(weights[:kept] @ flat), damping.astype(np.float32))


def _mixed(centred: Floats, mixing: Floats) -> Floats:
    return (centred.reshape(-1, len(mixing)) @ mixing).reshape(centred.shape) if mixing.size else centred


class Chance(NamedTuple):
    """How alike two different places are."""

    median: float
    spread: float
    agreement: float


@dataclass(frozen=True)
class Model:
    spaces: dict[str, Space]
    chance: dict[str, Chance]

    def whitened(self, stacks: Grids) -> Grids:
        return {kind: space.whitened(stacks[kind] - space.mean) for kind, space in self.spaces.items()}

    def above_chance(self, kind: str, similarities: Floats) -> Floats:
        return np.asarray((similarities - self.chance[kind].median) / self.chance[kind].spread)

    def agreement(self, kind: str, first: Floats, second: Floats) -> float:
        """Of two grids' local structure, above chance."""
        return grids.agreement(first, second, KINDS[kind].patch) - self.chance[kind].agreement

    @classmethod
    def fit(cls, keyframes: Ints, stacks: Grids, probes: int = PROBES) -> Model:
        """Fit to a sample of the map's keyframes."""
        spaces = {kind: Space.fit(stack, KINDS[kind]) for kind, stack in stacks.items()}
        whitened = cls(spaces, {}).whitened(stacks)
        return cls(spaces, {kind: _chance(keyframes, stack, KINDS[kind], probes) for kind, stack in whitened.items()})

    def arrays(self) -> dict[str, Floats]:
        spaces = {f"{kind}.{name}": part for kind, space in self.spaces.items() for name, part in vars(space).items()}
        return {**spaces, **{f"{kind}.chance": np.array(chance) for kind, chance in self.chance.items()}}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Floats]) -> Model:
        chance = {kind: Chance(*arrays[f"{kind}.chance"].tolist()) for kind in KINDS if f"{kind}.chance" in arrays}
        spaces = {kind: Space(*(arrays[f"{kind}.{name}"] for name in Space.__annotations__)) for kind in chance}
        return cls(spaces, chance)


def evenly(count: int, most: int) -> Ints:
    """Up to `most` numbers spread over range(count)."""
    return np.array(np.linspace(0, count - 1, min(count, most)).round(), np.intp)


def median_and_spread(values: Floats) -> tuple[float, float]:
    """Like the mean and the standard deviation, but deaf to the few true matches among the values."""
    ordered = np.sort(values)
    lower, median, upper = (float(ordered[len(ordered) * quarters // 4]) for quarters in (1, 2, 3))
    return median, (upper - lower) / 1.349


def _chance(keyframes: Ints, stack: Floats, kind: Kind, count: int) -> Chance:
    """Measured on distant pairs of keyframes, and drawn towards the usual values where a map has few."""
    usual, probes = Chance(0.0, kind.usual_spread, kind.usual_agreement), evenly(len(keyframes), count)
    far = np.abs(keyframes[probes, None] - keyframes) > FAR
    if not far.any():
        return usual
    table = np.array([grids.similarities(grids.shifted(stack[probe], kind.reach), stack) for probe in probes])
    pairs = np.random.default_rng(0).permutation(np.argwhere(far))[: PAIRS_A_PROBE * count if kind.patch else 0]
    agreements = [grids.agreement(stack[probes[probe]], stack[other], kind.patch) for probe, other in pairs]
    measured = Chance(*median_and_spread(table[far]), float(np.mean(agreements or 0)))
    return Chance(*np.average([measured, usual], axis=0, weights=[far.sum(), PRIOR_PAIRS]).tolist())
