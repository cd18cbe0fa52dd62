"""The modified Smith-Waterman search of Galvin's equation 4, on the positive cells of a matrix alone.

Every other cell scores zero by that equation, so the work grows with the cells and not with the matrix.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Ints

NONE = -1


class Cells(NamedTuple):
    rows: Ints
    columns: Ints
    values: Floats

    def mirrored(self) -> Cells:
        """With the columns in reverse, so that a stretch driven backwards runs down a diagonal too."""
        return self._replace(columns=self.columns.max(initial=0) - self.columns)


def scores(cells: Cells, penalty: float) -> tuple[Floats, Ints]:
    """For each cell, the score H and the cell before it on its best trace. `penalty` is for a step off the diagonal."""
    width = int(cells.columns.max(initial=0)) + 2
    keys = cells.rows.astype(np.int64) * width + cells.columns
    order = np.argsort(keys)
    wanted = keys[order, None] - np.array([width + 1, width, 1])
    found = order[np.searchsorted(keys[order], wanted)]
    before = np.where(keys[found] == wanted, found, NONE)
    is_reached = (before != NONE).any(axis=1)

    totals, previous = [*cells.values.tolist(), 0.0], [NONE] * len(keys)
    for cell, (diagonal, above, left) in zip(order[is_reached].tolist(), before[is_reached].tolist(), strict=True):
        aside = above if totals[above] >= totals[left] else left
        if totals[aside] - penalty > totals[diagonal]:
            totals[cell], previous[cell] = totals[cell] + totals[aside] - penalty, aside
        else:
            totals[cell], previous[cell] = totals[cell] + totals[diagonal], diagonal
    return np.array(totals[:-1]), np.array(previous, np.intp)


def traces(cells: Cells, penalty: float, least: float) -> Iterator[Ints]:
    """The cells of each trace that scores above `least`, best first. One that runs into a better one ends there."""
    totals, previous = scores(cells, penalty)
    before, is_free = previous.tolist(), [*[True] * len(totals), False]
    for end in np.argsort(-totals, kind="stable")[: (totals > least).sum()].tolist():
        trace, cell = [], end
        while is_free[cell]:
            trace.append(cell)
            is_free[cell], cell = False, before[cell]
        if trace and totals[end] - (0 if cell == NONE else totals[cell]) > least:
            yield np.array(trace[::-1])
