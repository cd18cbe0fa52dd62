"""A recorded map, opened for reading."""

from __future__ import annotations

from dataclasses import replace
from os import PathLike

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors.registry import PRESETS
from vpr_ros.errors import MapError
from vpr_ros.match import Match, Reason, State
from vpr_ros.paths import expanded
from vpr_ros.route.aliasing import sequence_aliasing
from vpr_ros.route.appearance_model import AppearanceModel
from vpr_ros.route.appearances import Appearances
from vpr_ros.route.derived import LARGE, Derived
from vpr_ros.route.graph import Graph
from vpr_ros.route.submap import Submap
from vpr_ros.route.trajectory import Trajectory
from vpr_ros.storage.file import MapFile

GAP_BELOW, CONTINUOUS_ABOVE = 2.5, 4.0  # Z-scores of neighbouring keyframes.
SUBMAP_SIZE, SUBMAP_SAMPLE, SUBMAP_PROBES = 2048, 160, 24  # Keyframes.


class RouteMap:
    """Holds a compact code of every keyframe, and reads the rest from the file as it is needed."""

    def __init__(self, file: MapFile) -> None:
        self.file, self.path, self.header = file, file.path, file.header
        if not file.count():
            raise MapError(f"the map {self.path} has no keyframes")
        derived, weights = Derived(file), PRESETS[self.header.descriptor.preset]
        columns = derived.per_keyframe()
        self.codes = {name: columns[name] for name in weights}
        self.ref_frames, self.stamps, self._steps = columns["frame"], columns["stamp"], columns["step"]
        self.routes, self.waypoints = file.routes(), file.waypoints()
        # Where keyframes are so sparse that neighbours seldom look alike, gaps cannot be told.
        self.is_continuous = bool(np.median(self._steps) > CONTINUOUS_ABOVE)
        self.graph = Graph(columns["route"], (self._steps < GAP_BELOW) & self.is_continuous)
        self.trajectory = Trajectory(self.graph, self.routes, derived.poses())
        links = file.links()
        self.graph.link(links[self.trajectory.may_coincide(*self.graph.places[links].T)])
        places, appearances = range(len(self)), Appearances(file, derived.model, len(self), derived.learned())
        # The whole map's model made the codes, so every submap retrieves with that one.
        self.whole = Submap(self.graph, places, weights, derived.model, appearances, self._aliasing(places))

    @classmethod
    def open(cls, path: str | PathLike[str]) -> RouteMap:
        """Open a map without changing it. Raises MapError with the cause."""
        file = MapFile.open(expanded(path))
        with file.snapshot():
            return cls(file)

    def catch_up(self) -> None:
        """Take in what the file at this path has learned since it was opened."""
        file = MapFile.reopen(self.path, self.file.identity())
        with file.snapshot():
            appearances = Appearances(file, self.whole.model, len(self), Derived(file).learned())
        self.file, self.whole = file, replace(self.whole, appearances=appearances)

    def submap_around(self, keyframe: int) -> Submap:
        route, place = self.graph.span(self.graph.routes[keyframe]), int(self.graph.places[keyframe])
        start = max(route.start, min(place - SUBMAP_SIZE // 2, route.stop - SUBMAP_SIZE))
        places = range(start, min(start + SUBMAP_SIZE, route.stop))
        sample = self.graph.sample(places, SUBMAP_SAMPLE)
        model = AppearanceModel.fit(sample, self.file.grids(sample.tolist()), SUBMAP_PROBES)
        appearances = Appearances(self.file, model, len(self), self.whole.appearances.learned)
        return replace(self.whole, places=places, model=model, appearances=appearances, aliasing=self._aliasing(places))

    def close(self) -> None:
        self.file.close()

    def __len__(self) -> int:
        return len(self.ref_frames)

    def pictures(self, keyframe: int) -> list[Image]:
        return self.file.pictures(keyframe)

    def match(self, state: State, reason: Reason, keyframe: int, confidence: float) -> Match:
        route = self.routes[self.graph.routes[keyframe]].name
        return Match(state, reason, keyframe, int(self.ref_frames[keyframe]), confidence, route)

    def _aliasing(self, places: range) -> float:
        """In a sparse map no resemblance lasts."""
        keyframes = self.graph.order[places.start : min(places.stop, places.start + LARGE)]
        is_continuous = np.median(self._steps[keyframes]) > CONTINUOUS_ABOVE
        return sequence_aliasing(np.hstack([each[keyframes] for each in self.codes.values()])) * float(is_continuous)
