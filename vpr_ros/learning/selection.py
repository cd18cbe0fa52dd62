"""Choose the views of a drive that a map may learn from."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors import grids, keypoints
from vpr_ros.localizer import NewView
from vpr_ros.match import Match
from vpr_ros.route.graph import NOWHERE, Graph
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.normalization import View

SURE = 0.97
CONFIRMING_VIEWS = (
    2  # Sure views that must come before a view and after it. False locks are short, or lie at a lock's ends.
)
BACKING, LONGEST_STEP = 3, 6  # Keyframes from view to view.
FARTHEST = 1.5  # From a keyframe to the view that it learns.
UNRECOGNIZED_PACE = 3  # The factor by which a lost robot's pace may differ from the recording's.
MEMORY, NEIGHBOURS = 64, 8  # In views, and the latter in keyframes too.
ALIKE = 6.0  # A z-score.
SPREAD = 2  # Views to either side that share a look-alike's fate.


class MapUpdate(NamedTuple):
    """Where the drive passed without a lock, there is only the fit of 0. Look-alikes have no grids."""

    keyframe: int
    fit: float = 0.0  # The score of the recorded appearance, as a share of what is usual on this drive.
    turn: float = 0.0
    grids: bytes = b""
    thumbnail: Image | None = None


class UpdateSelector:
    def __init__(self, route_map: RouteMap) -> None:
        self._map, self._graph = route_map, route_map.graph
        self._run: deque[tuple[float, NewView]] = deque(maxlen=2 * CONFIRMING_VIEWS + 2)
        self._scores: deque[float] = deque(maxlen=200)
        self._aliasing, self._waiting = DriveAliasing(route_map.graph), deque[tuple[int, MapUpdate]]()
        self._last_place: float | None = None
        self._lost_views = 0

    def after(self, view: NewView | None) -> Iterator[MapUpdate]:
        """Those that a new view makes certain."""
        if view:
            self._aliasing.add(view.tracked.scores.view, view.estimate.match)
            self._waiting.extend(self._chosen(view))
            while self._waiting and self._aliasing.is_settled(self._waiting[0][0]):
                yield self._released()

    def rest(self) -> Iterator[MapUpdate]:
        """Those that still wait when the drive is over."""
        while self._waiting:
            yield self._released()

    def _released(self) -> MapUpdate:
        number, update = self._waiting.popleft()
        return update._replace(grids=b"") if self._aliasing.is_aliased(number) else update

    def _chosen(self, seen: NewView) -> Iterator[tuple[int, MapUpdate]]:
        """Each with the number of its view."""
        place, number = seen.estimate.place, self._aliasing.count - 1
        if place is not None:
            yield from ((number, update) for update in self._unrecognized(place))
        self._last_place = self._last_place if place is None else place
        self._lost_views = self._lost_views + 1 if place is None else 0
        if place is None or seen.estimate.match.confidence < SURE:
            self._run.clear()
            return
        if self._run and not -BACKING < self._advance(self._run[-1][0], place) <= LONGEST_STEP:
            self._run.clear()
        self._run.append((place, seen))
        if len(self._run) == self._run.maxlen:
            yield from self._between(
                number - CONFIRMING_VIEWS - 1, self._run[CONFIRMING_VIEWS], self._run[CONFIRMING_VIEWS + 1]
            )

    def _between(self, number: int, *ends: tuple[float, NewView]) -> Iterator[tuple[int, MapUpdate]]:
        """Each keyframe from the view of this number to the next learns the nearer of the two."""
        for place in range(math.ceil(ends[0][0]), math.ceil(ends[1][0])):
            nearer = int(abs(ends[1][0] - place) < abs(ends[0][0] - place))
            if abs(ends[nearer][0] - place) <= FARTHEST:
                yield number + nearer, self._update(int(self._graph.order[place]), ends[nearer][1])

    def _update(self, keyframe: int, seen: NewView) -> MapUpdate:
        scores, view = seen.tracked.scores, seen.tracked.scores.view
        self._scores.append(max(0.0, float(scores.against(view.submap.grids(np.array([keyframe])))[0])))
        # As if in the teach run's light, so that it is whitened as the recorded appearances are.
        whitening = view.submap.model.whitening
        packed = self._map.header.packed({name: grid + whitening[name].mean for name, grid in view.centred.items()})
        fit = self._scores[-1] / max(1.0, median(self._scores))
        return MapUpdate(keyframe, fit, seen.estimate.heading, packed, keypoints.thumbnail(seen.frame.images[0]))

    def _unrecognized(self, place: float) -> Iterator[MapUpdate]:
        """The keyframes between two locks, if the robot took about as many views as it takes to drive past them."""
        if self._last_place is not None:
            keyframes = self._advance(self._last_place, place)
            if self._lost_views / UNRECOGNIZED_PACE < keyframes < self._lost_views * UNRECOGNIZED_PACE:
                yield from map(MapUpdate, self._graph.order[round(self._last_place) + 1 : round(place)].tolist())

    def _advance(self, start: float, end: float) -> float:
        return end - start if self._map.trajectory.route_at(start) == self._map.trajectory.route_at(end) else math.inf


class DriveAliasing:
    """Which views of a drive resemble other places of that drive. Learned, they would draw the next drive there."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self.count = graph, 0
        self._cells, self._keyframes = np.empty(0, np.float32), np.full(MEMORY, NOWHERE)
        self._alike: set[int] = set()

    def add(self, view: View, match: Match) -> None:
        """Views are numbered as they come."""
        keyframe = match.index if match.is_tracking else None
        if not self.count:
            self._cells = np.zeros((MEMORY, *view.grids["hog"].shape), np.float32)
        earlier = np.arange(max(0, self.count - MEMORY), max(0, self.count - NEIGHBOURS))
        similarity = view.submap.model.z_scores("hog", grids.similarities(view.shifts["hog"], self._cells))
        alike = earlier[similarity[earlier % MEMORY] > ALIKE]
        if keyframe is not None:  # The robot may really have been here before.
            theirs = self._keyframes[alike % MEMORY]
            alike = alike[(theirs == NOWHERE) | (self._graph.apart(keyframe, theirs) > NEIGHBOURS)]
        if len(alike):
            recent = {each for each in self._alike if each > self.count - 2 * MEMORY}
            self._alike = {*recent, self.count, *alike.tolist()}
        self._cells[self.count % MEMORY] = view.grids["hog"]
        self._keyframes[self.count % MEMORY] = NOWHERE if keyframe is None else keyframe
        self.count += 1

    def is_settled(self, number: int) -> bool:
        return self.count > number + MEMORY

    def is_aliased(self, number: int) -> bool:
        return not self._alike.isdisjoint(range(number - SPREAD, number + SPREAD + 1))
