"""A recorded map, opened for reading."""

from __future__ import annotations

from os import PathLike

import numpy as np

from vpr_ros.arrays import Floats, Image, Ints
from vpr_ros.descriptors.contract import KINDS, PRESETS, Grids
from vpr_ros.descriptors.grids import shifted, similarities
from vpr_ros.errors import MapError
from vpr_ros.match import Match, Reason, State
from vpr_ros.paths import expanded
from vpr_ros.route.course import Course
from vpr_ros.route.derived import Derived
from vpr_ros.route.file import MapFile, damage_reported
from vpr_ros.route.graph import Graph

CACHED = 2048
GAP_BELOW, CONTINUOUS_ABOVE = 2.5, 4.0  # In spreads above chance.


class RouteMap:
    """Holds a short sketch of every keyframe, and reads the rest from the file as it is needed."""

    def __init__(self, file: MapFile) -> None:
        self.file, self.path, self.header = file, file.path, file.header
        self.kinds = PRESETS[self.header.recipe.preset]
        if not file.count():
            raise MapError(f"the map {self.path} has no keyframes")
        derived = Derived(file)
        self.model, self.codebook = derived.model, derived.codebook
        self.sketches = derived.per_keyframe()
        steps = self.sketches.pop("step")

        rows = file.db.execute("SELECT route, frame, stamp FROM keyframes ORDER BY id")
        table = np.fromiter(rows, [("route", np.intp), ("frame", np.intp), ("stamp", float)], derived.count)
        self.ref_frames, self.stamps = table["frame"], table["stamp"]
        self.routes, self.waypoints = file.routes(), file.waypoints()
        # Where keyframes are so sparse that neighbours seldom look alike, gaps cannot be told.
        self.is_continuous = bool(np.median(steps) > CONTINUOUS_ABOVE)
        self.graph = Graph(table["route"].copy(), (steps < GAP_BELOW) & self.is_continuous)
        self.course = Course(self.graph, self.routes, np.array(file.db.execute("SELECT * FROM poses").fetchall()))
        links = file.links()
        self.graph.link(links[self.course.may_coincide(*self.graph.places[links].T)])
        self._cache: dict[int, Grids] = {}

    @classmethod
    def open(cls, path: str | PathLike[str]) -> RouteMap:
        """Open a map without changing it. Raises MapError with the cause."""
        file = MapFile.open(expanded(path))
        with damage_reported(file.path):
            file.db.execute("BEGIN")  # A recorder may be adding to it.
            route_map = cls(file)
            file.db.rollback()
            return route_map

    def close(self) -> None:
        self.file.db.close()

    def __len__(self) -> int:
        return len(self.ref_frames)

    def grids(self, keyframes: Ints) -> Grids:
        """For each kind, the keyframes' whitened grids in one stack."""
        wanted = keyframes.tolist()
        if len(self._cache) > CACHED:
            self._cache = {}
        if missing := [keyframe for keyframe in wanted if keyframe not in self._cache]:
            stacks = self.model.whitened(self.file.grids(missing))
            for at, keyframe in enumerate(missing):
                self._cache[keyframe] = {kind: stack[at] for kind, stack in stacks.items()}
        return {kind: np.array([self._cache[keyframe][kind] for keyframe in wanted]) for kind in self.model.spaces}

    def likeness(self, keyframe: int, others: Ints) -> Floats:
        """How much other keyframes resemble one, in spreads above chance."""
        stacks = self.grids(np.append(keyframe, others))
        each = [
            self.model.above_chance(kind, similarities(shifted(stacks[kind][0], KINDS[kind].reach), stacks[kind][1:]))
            for kind in self.kinds
        ]
        return np.asarray(np.dot(list(self.kinds.values()), each))

    def pictures(self, keyframe: int) -> list[Image]:
        return self.file.pictures(keyframe)

    def match(self, state: State, reason: Reason, keyframe: int, confidence: float) -> Match:
        route = self.routes[self.graph.routes[keyframe]].name
        return Match(state, reason, keyframe, int(self.ref_frames[keyframe]), confidence, route)
