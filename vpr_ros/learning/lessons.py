"""Choose the views of a drive that a map may learn from."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors import keypoints
from vpr_ros.learning.look_alikes import LookAlikes
from vpr_ros.localizer import Located
from vpr_ros.route.route_map import RouteMap

SURE = 0.97
WITNESSES = 2  # Sure views that must come before a view and after it. False locks are short, or lie at a lock's ends.
BACKING, LONGEST_STEP = 3, 6  # Keyframes from view to view.
FARTHEST = 1.5  # From a keyframe to the view that it learns.
UNRECOGNIZED_PACE = 3  # The factor by which a lost robot's pace may differ from the recording's.


class Lesson(NamedTuple):
    """Where the drive passed without a lock, there is only the fit of 0. Look-alikes have no grids."""

    keyframe: int
    fit: float = 0.0  # The score of the recorded appearance, as a share of what is usual on this drive.
    turn: float = 0.0
    grids: bytes = b""
    thumbnail: Image | None = None


class Lessons:
    def __init__(self, route_map: RouteMap) -> None:
        self._map, self._graph = route_map, route_map.graph
        self._run: deque[tuple[float, Located]] = deque(maxlen=2 * WITNESSES + 2)
        self._scores: deque[float] = deque(maxlen=200)
        self._look_alikes, self._waiting = LookAlikes(route_map.graph), deque[tuple[int, Lesson]]()
        self._newest: Located | None = None
        self._last_place: float | None = None
        self._lost_views = 0

    def after(self, located: Located | None) -> Iterator[Lesson]:
        """Those that a localizer's newest view makes certain."""
        if located is not None and located is not self._newest:
            self._newest = located
            self._look_alikes.add(located)
            self._waiting.extend(self._chosen(located))
            while self._waiting and self._look_alikes.is_settled(self._waiting[0][0]):
                yield self._released()

    def rest(self) -> Iterator[Lesson]:
        """Those that still wait when the drive is over."""
        while self._waiting:
            yield self._released()

    def _released(self) -> Lesson:
        number, lesson = self._waiting.popleft()
        return lesson._replace(grids=b"") if self._look_alikes.has_one(number) else lesson

    def _chosen(self, located: Located) -> Iterator[tuple[int, Lesson]]:
        """Each with the number of its view."""
        place, number = located.place, self._look_alikes.count - 1
        if place is not None:
            yield from ((number, lesson) for lesson in self._unrecognized(place))
        self._last_place = self._last_place if place is None else place
        self._lost_views = self._lost_views + 1 if place is None else 0
        if place is None or located.match.confidence < SURE:
            self._run.clear()
            return
        if self._run and not -BACKING < self._advance(self._run[-1][0], place) <= LONGEST_STEP:
            self._run.clear()
        self._run.append((place, located))
        if len(self._run) == self._run.maxlen:
            yield from self._between(number - WITNESSES - 1, self._run[WITNESSES], self._run[WITNESSES + 1])

    def _between(self, number: int, *ends: tuple[float, Located]) -> Iterator[tuple[int, Lesson]]:
        """Each keyframe from the view of this number to the next learns the nearer of the two."""
        for place in range(math.ceil(ends[0][0]), math.ceil(ends[1][0])):
            nearer = int(abs(ends[1][0] - place) < abs(ends[0][0] - place))
            if abs(ends[nearer][0] - place) <= FARTHEST:
                yield number + nearer, self._lesson(int(self._graph.order[place]), ends[nearer][1])

    def _lesson(self, keyframe: int, located: Located) -> Lesson:
        view, spaces = located.view, located.view.map.model.spaces
        self._scores.append(max(0.0, float(view.scores_of(view.map.grids(np.array([keyframe])))[0])))
        # As if in the recording's light, so that it is whitened as the recorded appearances are.
        grids = self._map.header.packed({kind: grid + spaces[kind].mean for kind, grid in view.centred.items()})
        fit = self._scores[-1] / max(1.0, median(self._scores))
        return Lesson(keyframe, fit, located.heading, grids, keypoints.thumbnail(located.image))

    def _unrecognized(self, place: float) -> Iterator[Lesson]:
        """The keyframes between two locks, if the robot took about as many views as it takes to drive past them."""
        if self._last_place is not None:
            keyframes = self._advance(self._last_place, place)
            if self._lost_views / UNRECOGNIZED_PACE < keyframes < self._lost_views * UNRECOGNIZED_PACE:
                yield from map(Lesson, self._graph.order[round(self._last_place) + 1 : round(place)].tolist())

    def _advance(self, start: float, end: float) -> float:
        return end - start if self._map.course.route_at(start) == self._map.course.route_at(end) else math.inf
