"""What stays put in the image while the rest flows is no place: a load, a plain wall, a stuck half or camera."""

from __future__ import annotations

from collections import deque

import cv2
import numpy as np

from vpr_ros.arrays import Bools, Floats
from vpr_ros.descriptors.contract import Grids

VIEWS = 3  # For which a cell must have stayed as it is.
STATIC = 0.03  # Its squared change, as a share of the image's mean one. The far end of an aisle changes more.


class StaticMask:
    def __init__(self) -> None:
        self._past: deque[Floats] = deque(maxlen=VIEWS)

    def masked(self, cells: Floats, grids: Grids) -> Grids:
        """The grids of a new view with NaN in the static cells, which its HOG tells."""
        past = np.array(self._past)
        self._past.append(cells)
        if len(past) < VIEWS:
            return grids
        changes = np.square(past - cells).sum(axis=-1).max(axis=0)
        is_static = np.array([cv2.blur(each, (3, 3)) for each in changes]) < STATIC * changes.mean()
        if not is_static.any():
            return grids
        return {name: np.where(_resampled(is_static, grid), np.float32("nan"), grid) for name, grid in grids.items()}


def _resampled(mask: Bools, grid: Floats) -> Bools:
    """For a grid with other cells than HOG's."""
    rows, columns = (
        np.linspace(0, old - 1, new).round().astype(int)
        for old, new in zip(mask.shape[1:], grid.shape[1:3], strict=True)
    )
    return mask[:, rows[:, None], columns, None]
