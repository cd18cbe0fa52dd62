"""Keyframes that show one place: a stretch that was recorded more than once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Ints

SAME_PASS = 10  # Keyframes of one route that are closer than this are neighbours, not copies.
MOST_COPIES = 8


class Circuit(NamedTuple):
    """In places of the driving order."""

    start: int
    length: int


class Links:
    def __init__(self, pairs: Ints, routes: Ints, places: Ints) -> None:
        """`pairs` has a keyframe and an earlier one in each row."""
        self.pairs, self._routes, self._places = pairs, routes, places
        both_ways = np.concatenate([pairs, pairs[:, ::-1]])
        self._from, self._to = both_ways[np.argsort(both_ways[:, 0], kind="stable")].T.copy()
        self.is_linked = np.zeros(len(routes), bool)
        self.is_linked[self._from] = True
        self._copies: dict[int, list[int]] = {}

    def __len__(self) -> int:
        return len(self.pairs)

    def copies(self, keyframe: int) -> list[int]:
        """The keyframe, and one from each other pass through its place."""
        if not self.is_linked[keyframe]:
            return [keyframe]
        if keyframe not in self._copies:
            found = self._copies[keyframe] = [keyframe]
            for known in found:  # It grows, so a third pass that is linked only with the second is found too.
                for other in self._to[slice(*np.searchsorted(self._from, (known, known + 1)))].tolist():
                    if len(found) < MOST_COPIES and not any(self._is_same_pass(other, each) for each in found):
                        found.append(other)
        return self._copies[keyframe]

    def circuit(self, route: int) -> Circuit | None:
        """The loop by which a route last comes back to itself, going the same way."""
        later, earlier = self._places[self.pairs[(self._routes[self.pairs] == route).all(axis=1)]].T
        if not len(later):
            return None
        lengths = later - earlier
        length = lengths[later >= later.max() - SAME_PASS].min()
        is_lap = np.abs(lengths - length) < length / 4
        first, last = later[is_lap].argmin(), later[is_lap].argmax()
        return (
            Circuit(int(earlier[is_lap][first]), int(lengths[is_lap][first]))
            if earlier[is_lap][last] > earlier[is_lap][first]
            else None
        )

    def _is_same_pass(self, first: int, second: int) -> bool:
        return bool(
            self._routes[first] == self._routes[second] and abs(self._places[first] - self._places[second]) <= SAME_PASS
        )
