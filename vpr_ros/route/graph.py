"""Which keyframe follows which."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Bools, Ints

NOWHERE = -1


class Graph:
    """Keyframes in driving order, route by route. A gap is a step at which the view changes completely."""

    def __init__(self, routes: Ints, follows_gap: Bools) -> None:
        self.routes = routes
        # A continued route's keyframes are not numbered in one run, so each has a place in the driving order.
        self.order = np.argsort(routes, kind="stable")
        self.places = np.argsort(self.order)
        self._firsts = np.append(0, np.cumsum(np.bincount(routes)))
        starts = follows_gap[self.order] | (np.diff(routes[self.order], prepend=routes.min()) != 0)
        self.stretches = np.cumsum(starts)[self.places]  # A number for each run of keyframes without a gap.

    def __len__(self) -> int:
        return len(self.routes)

    def span(self, route: int) -> slice:
        """The places of a route."""
        return slice(int(self._firsts[route]), int(self._firsts[route + 1]))

    def ahead(self, keyframes: Ints, steps: Ints) -> Ints:
        """For each keyframe and step, where it leads; NOWHERE beyond either end of the keyframe's route."""
        places = self.places[keyframes][:, None] + steps
        targets = self.order.take(places, mode="clip")
        exists = (self.places[targets] == places) & (self.routes[targets] == self.routes[keyframes][:, None])
        return np.where(exists, targets, NOWHERE)

    def is_edge(self, keyframe: int, direction: int) -> bool:
        """Whether the recording ends, at a route's end or a gap, one step ahead (1) or behind (-1)."""
        place = self.places[keyframe] + direction
        return bool(not 0 <= place < len(self) or self.stretches[self.order[place]] != self.stretches[keyframe])

    def steps_between(self, start: int, end: int) -> int | None:
        """Negative if `end` lies behind, and None if it lies on another route."""
        return int(self.places[end] - self.places[start]) if self.routes[start] == self.routes[end] else None

    def are_near(self, keyframe: int, others: Ints, reach: int) -> Bools:
        close = np.abs(self.places[others] - self.places[keyframe]) <= reach
        return np.asarray(close & (self.stretches[others] == self.stretches[keyframe]))
