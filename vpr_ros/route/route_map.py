"""A recorded map, opened for reading."""

from __future__ import annotations

from bisect import bisect_right
from functools import lru_cache, partial
from os import PathLike

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors.registry import PRESETS
from vpr_ros.errors import MapError
from vpr_ros.match import Match, Reason, State
from vpr_ros.paths import expanded
from vpr_ros.route.appearances import Appearances
from vpr_ros.route.derived import Derived, submaps_of
from vpr_ros.route.graph import Graph
from vpr_ros.route.structure import Structure
from vpr_ros.route.submap import Submap
from vpr_ros.route.trajectory import Trajectory
from vpr_ros.storage.access import damage_reported
from vpr_ros.storage.file import MapFile

GAP_BELOW, CONTINUOUS_ABOVE = 2.5, 4.0  # Z-scores of neighbouring keyframes.
SLACK, MOST_SLACK = 2.5, 12  # In wholly new views, and in keyframes.
OPEN_SUBMAPS = 6


class RouteMap:
    """Holds a compact code of every keyframe, and reads the rest from the file as it is needed."""

    def __init__(self, file: MapFile) -> None:
        self.file, self.path, self.header = file, file.path, file.header
        if not file.count():
            raise MapError(f"the map {self.path} has no keyframes")
        derived, self.score_weights = Derived(file), PRESETS[self.header.descriptor.preset]
        columns = derived.per_keyframe()
        self.codes = {name: columns[name] for name in self.score_weights}
        self.ref_frames, self.stamps, self._steps = columns["frame"], columns["stamp"], columns["step"]
        self.routes, self.waypoints = file.routes(), file.waypoints()
        # Where keyframes are so sparse that neighbours seldom look alike, gaps cannot be told.
        self.is_continuous = bool(np.median(self._steps) > CONTINUOUS_ABOVE)
        median, spread = derived.model.background["hog"]
        # The keyframes by which a match may jitter: the more neighbours overlap, the more.
        self.slack = round(min(SLACK / max(1e-3, 1 - median - spread * float(np.median(self._steps))), MOST_SLACK))
        self.graph = Graph(columns["route"], (self._steps < GAP_BELOW) & self.is_continuous)
        self.trajectory = Trajectory(self.graph, self.routes, derived.poses())
        links = file.links()
        self.graph.link(links[self.trajectory.may_coincide(*self.graph.places[links].T)])
        starts = np.flatnonzero(np.diff(columns["route"], prepend=-1)).tolist()
        self.submaps = submaps_of(starts, len(self))
        self.structure = Structure(file, self.graph)
        self._take_learned(derived)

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
            self._take_learned(Derived(file))
        self.file = file

    def submap_of(self, keyframe: int) -> Submap:
        return self._submap(self.submaps[bisect_right(self.submaps, keyframe, key=lambda each: each.start) - 1])

    def close(self) -> None:
        self.file.close()

    def __len__(self) -> int:
        return len(self.ref_frames)

    def pictures(self, keyframe: int) -> list[Image]:
        return self.file.pictures(keyframe)

    def match(self, state: State, reason: Reason, keyframe: int, confidence: float) -> Match:
        route = self.routes[self.graph.routes[keyframe]].name
        return Match(state, reason, keyframe, int(self.ref_frames[keyframe]), confidence, route)

    def _take_learned(self, derived: Derived) -> None:
        self.codebook, self.learned = derived.model, derived.learned()  # That model made the codes of all submaps.
        self._submap = lru_cache(OPEN_SUBMAPS)(partial(self._loaded, derived))

    def _loaded(self, derived: Derived, keyframes: range) -> Submap:
        with damage_reported(self.path):
            model = derived.submap_model(keyframes)
        return Submap(keyframes, self.score_weights, model, Appearances(self.file, model, len(self), self.learned))
