"""Keyframe selection: the frames that show a new view. The mapper stores those, and the localizer tracks those."""

from __future__ import annotations

from collections import deque
from enum import Enum, auto
from statistics import median
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Bools, Floats
from vpr_ros.descriptors.grids import unit
from vpr_ros.frontend.describer import PreprocessedFrame

NEW_VIEW = 0.07  # One minus the cosine. Shake and noise stay below it.
DRIFT, MOST_NOISE, STATIC_SHARE = 0.015, 0.15, 0.3
QUIET_SHARE = 0.85
SHORTEST_STOP = 10  # Frames.


class Change(Enum):
    NONE = auto()
    PASSING = auto()  # The robot stands, and something crosses its view.
    NEW = auto()


class Selection(NamedTuple):
    change: Change
    is_static: Bools  # For each upright strip of each camera.
    # Whether all of the view has stood still at this stop, as it never does for dirt on a moving lens.
    has_rested: bool

    def static_part(self, cells: Floats) -> Floats:
        """The frame's cells, with NaN where something passes."""
        return np.where(self.is_static.reshape(len(cells), 1, -1, 1), cells, np.float32("nan"))


class _Normalized(NamedTuple):
    """A frame's cells at unit length and without their mean: as a whole, and for each upright strip."""

    cells: Floats
    whole: Floats
    strips: Floats

    @classmethod
    def of(cls, cells: Floats) -> _Normalized:
        cameras, rows, columns, _ = cells.shape
        means = cells.sum(axis=1, keepdims=True) / rows
        whole = cells - (means.sum(axis=2, keepdims=True) / columns).repeat(columns, axis=2)
        strips = (cells - means).transpose(0, 2, 1, 3).reshape(cameras * columns, -1)
        return cls(cells, unit(whole.ravel()), unit(strips))


class ViewSelector:
    """Compares frames with the last view that was accepted.

    One frame cannot tell a passer-by from a short step, which also changes only the sides of the image.
    But on the move no background lasts, so a robot stands when one has lasted unusually long.
    """

    def __init__(self, activity: Floats | None = None) -> None:
        self._view: _Normalized | None = None
        self._compared: _Normalized | None = None
        # How much each upright strip changes on the move. One that shows the robot itself never does.
        self._activity = np.zeros(1) if activity is None else activity
        self._background: Floats = np.zeros(1, np.float32)
        self._frame = self._background
        self._is_static = np.ones(1, bool)
        self._age = self._quiet_frames = 0
        self._lifetimes: deque[int] = deque(maxlen=5)

    def compare(self, cells: Floats) -> Selection:
        seen = self._compared = _Normalized.of(cells)
        change = Change.PASSING if self._is_standing(seen.strips) else Change.NEW
        is_same = self._view and 1 - seen.whole @ self._view.whole < NEW_VIEW
        return Selection(Change.NONE if is_same else change, self._is_static, self._quiet_frames >= SHORTEST_STOP / 2)

    def is_new(self, frame: PreprocessedFrame) -> bool:
        return not frame.is_blind and self.compare(frame.cells).change is Change.NEW

    def accept(self, cells: Floats) -> None:
        """Take this view as the one to compare with."""
        seen = self._compared if self._compared and self._compared.cells is cells else _Normalized.of(cells)
        if self._view:
            self._activity = self._activity + (_change(seen.strips, self._view.strips) > NEW_VIEW)
        self._view = seen

    def _is_standing(self, view: Floats) -> bool:
        is_active = self._activity > self._activity.max() / 30
        active, jitter = int(np.count_nonzero(is_active)), np.zeros(len(view))
        if self._age and active:
            # Noise and shake part a frame from the one before as much as from the background. Driving adds up.
            jitter = _change(view, self._frame)
            drift = jitter if self._age == 1 else _change(view, unit(self._background))
            self._is_static = drift < np.minimum(jitter + DRIFT, MOST_NOISE)
            static_share = np.count_nonzero(self._is_static & is_active) / active
            if static_share < STATIC_SHARE:
                self._lifetimes.append(self._age)
                self._age = self._quiet_frames = 0
            self._quiet_frames += static_share > QUIET_SHARE
        self._age, self._frame = self._age + 1, view
        if self._age == 1:
            self._background = view
        else:
            rates = np.where(jitter < MOST_NOISE, np.float32(1 / self._age), np.float32(0))
            self._background = self._background + (view - self._background) * rates[..., None]
        return active > 0 and self._age > SHORTEST_STOP and self._age > 2 * median(self._lifetimes or [0])


def activity_of(centred: Floats) -> Floats:
    """From a stack of views with their mean taken out, as if from a long drive."""
    energies = np.square(centred).sum(axis=(0, 2, 4)).ravel()
    return np.asarray(1000 * (energies > energies.max() / 8))


def _change(first: Floats, second: Floats) -> Floats:
    return np.asarray(1 - np.einsum("ij,ij->i", first, second))
