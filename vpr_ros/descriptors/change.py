"""Tell a new view from one that has been seen: the mapper's keyframes and the tracker's steps."""

from __future__ import annotations

from collections import deque
from enum import Enum, auto
from statistics import median

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors.grids import unit

NEW_VIEW = 0.07  # One minus the cosine. Shake and noise stay below it.
DRIFT, MOST_NOISE, CALM_SHARE = 0.015, 0.15, 0.3
QUIET_SHARE = 0.85
SHORTEST_STOP = 10  # Frames.


class Change(Enum):
    NONE = auto()
    PASSING = auto()  # The robot stands, and something crosses its view.
    NEW = auto()


class ChangeGate:
    """Compares frames with the last view that counted.

    One frame cannot tell a passer-by from a short step, which also changes only the sides of the image.
    But on the move no background lasts, so a robot stands when one has lasted unusually long.
    """

    def __init__(self, liveliness: Floats | None = None) -> None:
        self._view: tuple[Floats, Floats] | None = None  # As a whole, and in strips.
        # How much each upright strip changes on the move. One that shows the robot itself never does.
        self._liveliness = np.zeros(1) if liveliness is None else liveliness
        self._background: Floats = np.zeros(1, np.float32)
        self._frame = self._background
        self._is_calm = np.ones(1, bool)
        self._age = self._quiet_frames = 0
        self._lifetimes: deque[int] = deque(maxlen=5)

    def compare(self, cells: Floats) -> Change:
        is_standing = self._is_standing(_strips(cells))
        if self._view is not None and _change(_whole(cells), self._view[0]) < NEW_VIEW:
            return Change.NONE
        return Change.PASSING if is_standing else Change.NEW

    def count(self, cells: Floats) -> None:
        """Take this view as the one to compare with."""
        whole, strips = _whole(cells), _strips(cells)
        if self._view is not None:
            self._liveliness = self._liveliness + (_change(strips, self._view[1]) > NEW_VIEW)
        self._view = whole, strips

    @property
    def has_rested(self) -> bool:
        """Whether all of the view has stood still at this stop, as it never does for dirt on a moving lens."""
        return bool(self._quiet_frames >= SHORTEST_STOP / 2)

    def calm_part(self, cells: Floats) -> Floats:
        """The cells of a frame that was PASSING, with NaN where something moves."""
        return np.where(self._is_calm.reshape(len(cells), 1, -1, 1), cells, np.float32("nan"))

    def _is_standing(self, view: Floats) -> bool:
        is_lively, jitter = self._liveliness > self._liveliness.max() / 30, np.zeros(len(view))
        if self._age and is_lively.any():
            # Noise and shake part a frame from the one before as much as from the background. Driving adds up.
            jitter = _change(view, self._frame)
            self._is_calm = _change(view, unit(self._background)) < np.minimum(jitter + DRIFT, MOST_NOISE)
            if self._is_calm[is_lively].mean() < CALM_SHARE:
                self._lifetimes.append(self._age)
                self._age = self._quiet_frames = 0
            self._quiet_frames += self._is_calm[is_lively].mean() > QUIET_SHARE
        self._age, self._frame = self._age + 1, view
        rates = np.where((jitter < MOST_NOISE) | (self._age == 1), np.float32(1 / self._age), 0)
        self._background = self._background + (view - self._background) * rates[:, None]
        return bool(is_lively.any()) and self._age > max(SHORTEST_STOP, 2 * median(self._lifetimes or [0]))


def liveliness_of(centred: Floats) -> Floats:
    """From a stack of views with their mean taken out, as if from a long drive."""
    energies = np.square(centred).sum(axis=(0, 2, 4)).ravel()
    return np.asarray(1000 * (energies > energies.max() / 8))


def _whole(cells: Floats) -> Floats:
    flat = cells.reshape(len(cells), -1, cells.shape[-1])
    return unit(np.ravel(flat - np.einsum("cik->ck", flat)[:, None] / flat.shape[1]))


def _strips(cells: Floats) -> Floats:
    strips = (cells - cells.sum(axis=1, keepdims=True) / cells.shape[1]).transpose(0, 2, 1, 3)
    return unit(np.reshape(strips, (-1, strips[0, 0].size)))


def _change(first: Floats, second: Floats) -> Floats:
    return np.asarray(1 - np.einsum("...i,...i", first, second))
