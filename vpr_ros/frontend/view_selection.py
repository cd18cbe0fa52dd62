"""Keyframe selection: the frames that show a new view. The mapper stores those, and the localizer tracks those."""

from __future__ import annotations

from enum import Enum, auto

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors.grids import unit
from vpr_ros.frontend.camera_motion import is_standing
from vpr_ros.frontend.describer import PreprocessedFrame

NEW_VIEW = 0.07  # One minus the cosine. Shake and noise stay below it.
SHORTEST_STOP = 3  # Frames that show nothing new. Without them, steps are too long for optical flow to follow.
LONGEST_HOLD = (
    6.0  # Seconds for which something may keep moving through a view before the camera is no longer taken to stand.
)


class Change(Enum):
    NONE = auto()
    PASSING = auto()  # The camera stands, and something hides a part of its view.
    NEW = auto()


class ViewSelector:
    """Compares frames with the last view that was accepted."""

    def __init__(self) -> None:
        self._view: PreprocessedFrame | None = None
        self._accepted = self._previous = np.zeros(1, np.float32)
        self._rested, self._calm_at, self._stirred_at = 0, 0.0, 0.0

    def compare(self, frame: PreprocessedFrame, now: float) -> Change:
        seen = _normalized(frame.cells)
        if self._view is None:
            return Change.NEW
        if 1 - seen @ self._accepted < NEW_VIEW:
            self._rested, self._calm_at, self._previous = self._rested + 1, now, seen
            return Change.NONE
        if 1 - seen @ self._previous >= NEW_VIEW:
            self._previous, self._stirred_at = seen, now
        is_held = self._rested >= SHORTEST_STOP and abs(self._stirred_at - self._calm_at) < LONGEST_HOLD
        return Change.PASSING if is_held and is_standing(self._view.thumbnails, frame.thumbnails) else Change.NEW

    def is_new(self, frame: PreprocessedFrame, now: float) -> bool:
        return not frame.is_blind and self.compare(frame, now) is Change.NEW

    def accept(self, frame: PreprocessedFrame) -> None:
        """Take this view as the one to compare with."""
        self._view, self._rested = frame, 0
        self._accepted = self._previous = _normalized(frame.cells)


def _normalized(cells: Floats) -> Floats:
    """Each camera's cells without their mean, as one vector of unit length."""
    flat = cells.reshape(len(cells), -1, cells.shape[-1])
    return unit((flat - np.ones(flat.shape[1], np.float32) @ flat[:, None] / flat.shape[1]).ravel())
