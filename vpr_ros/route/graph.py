"""Which keyframe follows which, and which ones show the same place."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Bools, Floats, Ints

MOST_COPIES = 8
NOWHERE = -1
EXCLUSION_RADIUS = 10  # Keyframes of one route that are further apart than this show different places.
FARTHEST_APART = 17  # Keyframes. Nobody needs to tell greater distances from it.
JUNCTION = 8  # Keyframes from a link within which a path may have taken it.


class Circuit(NamedTuple):
    """In places of the driving order."""

    start: int
    length: int


class Links:
    """Keyframes that show one place: a stretch that was recorded more than once."""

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
        length = lengths[later >= later.max() - EXCLUSION_RADIUS].min()
        is_lap = np.abs(lengths - length) < length / 4
        first, last = later[is_lap].argmin(), later[is_lap].argmax()
        return (
            Circuit(int(earlier[is_lap][first]), int(lengths[is_lap][first]))
            if earlier[is_lap][last] > earlier[is_lap][first]
            else None
        )

    def _is_same_pass(self, first: int, second: int) -> bool:
        return bool(
            self._routes[first] == self._routes[second]
            and abs(self._places[first] - self._places[second]) <= EXCLUSION_RADIUS
        )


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
        self.link(np.empty((0, 2), np.intp))

    def link(self, pairs: Ints) -> None:
        self.links = Links(pairs, self.routes, self.places)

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
        return np.asarray(np.where(exists, targets, NOWHERE))

    def shared_out(self, keyframes: Ints, probabilities: Floats, steps: Ints) -> tuple[Ints, Floats]:
        """Each keyframe's probability, divided among those copies of its place from which the most steps lead on."""
        if not self.links.is_linked[keyframes].any():
            return keyframes, probabilities
        groups = [self.links.copies(keyframe) for keyframe in keyframes.tolist()]
        copies, owners = np.concatenate(groups), np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        ways_on = (self.ahead(copies, steps) != NOWHERE).sum(axis=1)
        is_open = ways_on == np.maximum.reduceat(ways_on, np.searchsorted(owners, np.arange(len(groups))))[owners]
        return copies[is_open], (probabilities / np.bincount(owners[is_open]))[owners[is_open]]

    def is_edge(self, keyframe: int, direction: int) -> bool:
        """Whether every recording of the place ends, at a route's end or a gap, one step ahead (1) or behind (-1)."""
        return not any(self.is_joined(copy, direction) for copy in self.links.copies(keyframe))

    def is_joined(self, keyframe: int, direction: int) -> bool:
        """Whether its own recording goes on there without a gap."""
        place = self.places[keyframe] + direction
        return bool(0 <= place < len(self) and self.stretches[self.order[place]] == self.stretches[keyframe])

    def steps_along(self, start: int, end: int) -> int | None:
        """On one route, whatever its links. Negative if `end` lies behind, and None if it lies on another route."""
        return int(self.places[end] - self.places[start]) if self.routes[start] == self.routes[end] else None

    def steps_between(self, start: int, end: int) -> int | None:
        """The same by the shortest way, which may take a link near `start`."""
        ways = [(0, start), *self._crossings(start, JUNCTION)]
        steps = (offset + along for offset, copy in ways if (along := self.steps_along(copy, end)) is not None)
        return min(steps, key=abs, default=None)

    def apart(self, keyframe: int, others: Ints) -> Ints:
        """By how many keyframes, on any pass through the place. Across a gap it is FARTHEST_APART."""
        apart = self._apart_on_its_pass(keyframe, others)
        for offset, copy in self._crossings(keyframe, FARTHEST_APART):
            apart = np.minimum(apart, self._apart_on_its_pass(copy, others) + abs(offset))
        return apart

    def is_elsewhere(self, keyframe: int, others: Ints) -> Bools:
        """Whether they are neither its neighbours, even across a gap, nor those of a linked copy."""
        is_neighbour = np.abs(self.places[others] - self.places[keyframe]) <= EXCLUSION_RADIUS
        return np.asarray(
            (self.apart(keyframe, others) > EXCLUSION_RADIUS)
            & ~(is_neighbour & (self.routes[others] == self.routes[keyframe]))
        )

    def reachable(self, keyframe: int, behind: int, ahead: int) -> Ints:
        """The keyframes within so many steps, on any pass through its place or through a linked one on the way."""
        steps = np.arange(-behind, ahead + 1)
        ways = [(0, keyframe), *self._crossings(keyframe, max(behind, ahead))]
        found = np.unique([self.ahead(np.array([copy]), steps - offset) for offset, copy in ways])
        return np.asarray(found[found != NOWHERE])

    def _apart_on_its_pass(self, keyframe: int, others: Ints) -> Ints:
        steps = np.abs(self.places[others] - self.places[keyframe])
        return np.asarray(np.where(self.stretches[others] == self.stretches[keyframe], steps, FARTHEST_APART))

    def _crossings(self, keyframe: int, reach: int) -> list[tuple[int, int]]:
        """The nearest linked keyframe within reach: how far ahead it lies, with each of its other copies."""
        if not self.links:
            return []
        offsets = np.arange(-reach, reach + 1)
        around = self.ahead(np.array([keyframe]), offsets)[0]
        linked = np.flatnonzero(self.links.is_linked[around] & (around != NOWHERE))
        if not len(linked):
            return []
        nearest = linked[np.abs(offsets[linked]).argmin()]
        return [(int(offsets[nearest]), copy) for copy in self.links.copies(int(around[nearest]))[1:]]
