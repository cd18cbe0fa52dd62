"""Tell a new view from one that has been seen: the mapper's keyframes and the tracker's steps."""

from __future__ import annotations

from collections import deque
from enum import Enum, auto
from statistics import median

import numpy as np

from vpr_ros.arrays import Floats

NEW_VIEW = 0.07  # One minus the cosine. Shake and noise stay below it.
CALM_SHARE = 0.4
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
        self._view: Floats | None = None
        # How much each upright strip changes on the move. One that shows the robot itself never does.
        self._liveliness = np.zeros(1) if liveliness is None else liveliness
        self._background: Floats = np.zeros(1, np.float32)
        self._age = 0
        self._lifetimes: deque[int] = deque(maxlen=5)

    def compare(self, cells: Floats) -> Change:
        view = _strips(cells)
        is_standing = self._is_standing(view)
        if self._view is not None and _change(view.ravel(), self._view.ravel()) < NEW_VIEW:
            return Change.NONE
        return Change.PASSING if is_standing else Change.NEW

    def count(self, cells: Floats) -> None:
        """Take this view as the one to compare with."""
        view = _strips(cells)
        if self._view is not None:
            self._liveliness = self._liveliness + (_change(view, self._view) > NEW_VIEW)
        self._view = view

    def _is_standing(self, view: Floats) -> bool:
        if self._age and self._liveliness.any():
            weights = np.square(self._background).sum(axis=1) * self._liveliness.clip(0, self._liveliness.max() / 4)
            if weights[_change(view, self._background) < NEW_VIEW].sum() < CALM_SHARE * weights.sum():
                self._lifetimes.append(self._age)
                self._age = 0
        self._age += 1
        self._background = self._background + (view - self._background) / self._age
        return bool(self._liveliness.any()) and self._age > max(SHORTEST_STOP, 2 * median(self._lifetimes or [0]))


def liveliness_of(centred: Floats) -> Floats:
    """From a stack of views with their mean taken out, as if from a long drive."""
    energies = np.square(centred).sum(axis=(0, 2, 4)).ravel()
    return np.asarray(100 * energies / (energies.max() + 1e-9))


def _strips(cells: Floats) -> Floats:
    _, rows, columns, channels = cells.shape
    centred = cells - np.einsum("crwk->ck", cells)[:, None, None] / np.float32(rows * columns)
    return np.asarray(centred.transpose(0, 2, 1, 3).reshape(-1, rows * channels))


def _change(first: Floats, second: Floats) -> Floats:
    across, *own = (np.einsum("...i,...i", *pair) for pair in ((first, second), (first, first), (second, second)))
    return np.asarray(1 - across / np.sqrt(own[0] * own[1] + 1e-9))
