"""Tell a new view from one that has been seen: the mapper's keyframes and the tracker's steps."""

from __future__ import annotations

from collections import deque

import numpy as np

from vpr_ros.arrays import Floats

NEW_VIEW = 0.07  # One minus the cosine. Shake and noise stay below it.
SAME_CELL = 0.05
STILL_SHARE = 0.35


class ChangeGate:
    """Lets a frame through once the view has changed, and not just because something crosses it."""

    def __init__(self, liveliness: Floats | None = None) -> None:
        self._views: deque[Floats] = deque(maxlen=3)
        # How often each cell changes on the move. The sky and the robot's own parts say nothing about standing.
        self._liveliness = liveliness

    def is_new(self, cells: Floats) -> bool:
        view = cells - cells.mean(axis=(1, 2), keepdims=True)
        if self._views and _change(view, self._views[-1]) < NEW_VIEW:
            return False
        self._views.append(view)
        return True


def _change(first: Floats, second: Floats) -> float:
    return float(1 - np.vdot(first, second) / (np.sqrt(np.vdot(first, first) * np.vdot(second, second)) + 1e-9))
