"""Abdulhafiz's DTW, equations 1 to 3: one path from both recordings' first frames to their last."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.errors import VprError
from vpr_ros.evaluation.baselines.contract import Guess

MOST_CELLS = 400_000_000
MOVES = ((1, 1), (1, 0), (0, 1))  # Views and places by which a step advances. Ties go to the first.


class PaperDtw:
    def __init__(self) -> None:
        self.costs: Floats = np.empty(0)  # The newest row of the cost matrix C.
        self._distances: list[Floats] = []
        self._moves: list[Floats] = []

    def __len__(self) -> int:
        return len(self._moves)

    def extend(self, distances: Floats) -> None:
        if (len(self) + 1) * len(distances) > MOST_CELLS:
            raise VprError(f"paper-dtw keeps its whole table, and takes at most {MOST_CELLS:,} views times keyframes")
        above = self.costs if self._moves else np.full(len(distances), np.inf)
        diagonal = np.append(np.inf if self._moves else 0, above[:-1])
        # A path enters the row somewhere and runs along it, so running sums and minima stand in for a loop.
        along = np.cumsum(distances)
        self.costs = along + np.minimum.accumulate(distances + np.minimum(above, diagonal) - along)
        self._moves.append(np.argmin([diagonal, above, np.append(np.inf, self.costs[:-1])], axis=0).astype(np.uint8))
        self._distances.append(distances.astype(np.float32))

    def path(self) -> list[tuple[int, int]]:
        """Pairs of a view and a place, traced back from the last."""
        view, place, path = len(self) - 1, len(self.costs) - 1, []
        while view >= 0:
            path.append((view, place))
            views, places = MOVES[self._moves[view][place]]
            view, place = view - views, place - places
        return path[::-1]

    def guesses(self) -> list[Guess]:
        """For each view, the nearest of the places that the path gives it."""
        places = dict(sorted(self.path(), key=lambda cell: -self._distances[cell[0]][cell[1]]))
        return [
            Guess(places[view], 1 - float(row[places[view]]) / 2, is_sure=True)
            for view, row in enumerate(self._distances)
        ]
