"""A large map, as it looks from one part of it."""

from __future__ import annotations

from vpr_ros.route.appearances import Appearances
from vpr_ros.route.model import Model
from vpr_ros.route.route_map import RouteMap

SIZE, SAMPLE, PROBES = 2048, 160, 24  # Keyframes.


class District(RouteMap):
    """Every keyframe, but with what places have in common, and with chance, as they are around one of them.

    Around none, its focus is empty: the whole map's model is good enough to search by, and not to lock by.
    """

    def __init__(self, whole: RouteMap, keyframe: int | None) -> None:
        vars(self).update(vars(whole), focus=range(0), strangers=0.0)
        if keyframe is None:
            return
        route, place = self.graph.span(self.graph.routes[keyframe]), int(self.graph.places[keyframe])
        start = max(route.start, min(place - SIZE // 2, route.stop - SIZE))
        self.focus = range(start, min(start + SIZE, route.stop))
        sample = self.sample(SAMPLE)
        self.model = Model.fit(sample, self.file.grids(sample.tolist()), PROBES)
        self.appearances = Appearances(self.file, self.model, len(self), self.appearances.learned)
        self.strangers = self._strangers()
