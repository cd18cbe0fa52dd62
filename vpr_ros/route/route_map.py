"""A recorded map, opened for reading."""

from __future__ import annotations

from os import PathLike

import numpy as np

from vpr_ros.arrays import Bools, Floats, Image, Ints
from vpr_ros.descriptors.contract import KINDS, PRESETS, Grids
from vpr_ros.descriptors.grids import shifted, similarities
from vpr_ros.errors import MapError
from vpr_ros.match import Match, Reason, State
from vpr_ros.paths import expanded
from vpr_ros.route.access import damage_reported
from vpr_ros.route.appearances import Appearances
from vpr_ros.route.course import Course
from vpr_ros.route.derived import LARGE, Derived
from vpr_ros.route.file import MapFile
from vpr_ros.route.graph import Graph
from vpr_ros.route.model import evenly
from vpr_ros.route.strangers import lasting_likeness

GAP_BELOW, CONTINUOUS_ABOVE = 2.5, 4.0  # In spreads above chance.


class RouteMap:
    """Holds a short sketch of every keyframe, and reads the rest from the file as it is needed."""

    def __init__(self, file: MapFile) -> None:
        self.file, self.path, self.header = file, file.path, file.header
        self.kinds = PRESETS[self.header.recipe.preset]
        if not file.count():
            raise MapError(f"the map {self.path} has no keyframes")
        derived = Derived(file)
        self.model = self.codebook = derived.model  # Sketches are made with the latter, in every district.
        columns = derived.per_keyframe()
        self.sketches = {kind: columns[kind] for kind in self.kinds}
        self.ref_frames, self.stamps, self._steps = columns["frame"], columns["stamp"], columns["step"]
        self.appearances = Appearances(file, self.model, len(self), derived.learned())
        self.routes, self.waypoints = file.routes(), file.waypoints()
        # Where keyframes are so sparse that neighbours seldom look alike, gaps cannot be told.
        self.is_continuous = bool(np.median(self._steps) > CONTINUOUS_ABOVE)
        self.graph = Graph(columns["route"], (self._steps < GAP_BELOW) & self.is_continuous)
        self.course = Course(self.graph, self.routes, derived.poses())
        self.focus = range(len(self))  # The places that the model is for.
        self.strangers = self._strangers()
        links = file.links()
        self.graph.link(links[self.course.may_coincide(*self.graph.places[links].T)])

    @classmethod
    def open(cls, path: str | PathLike[str]) -> RouteMap:
        """Open a map without changing it. Raises MapError with the cause."""
        file = MapFile.open(expanded(path))
        with damage_reported(file.path):
            file.db.execute("BEGIN")  # A recorder may be adding to it.
            route_map = cls(file)
            file.db.rollback()
            return route_map

    def catch_up(self) -> None:
        """Take in what the file at this path has learned since it was opened."""
        file = MapFile.open(self.path)
        if file.identity() != self.file.identity():
            raise MapError(f"{self.path} has been recorded anew or continued since it was opened")
        with damage_reported(file.path):
            self.file, self.appearances = file, Appearances(file, self.model, len(self), Derived(file).learned())

    def sample(self, most: int) -> Ints:
        """Keyframes from all over the focus, or the map."""
        return self.graph.order.take(self.focus.start + evenly(len(self.focus) or len(self), most))

    def is_in_focus(self, keyframes: Ints) -> Bools:
        places = self.graph.places[keyframes]
        return np.asarray((places >= self.focus.start) & (places < self.focus.stop))

    def close(self) -> None:
        self.file.db.close()

    def __len__(self) -> int:
        return len(self.ref_frames)

    def grids(self, keyframes: Ints) -> Grids:
        """For each kind, the keyframes' whitened grids in one stack."""
        return self.appearances.grids(keyframes)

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

    def _strangers(self) -> float:
        """How well unrelated stretches of the focus fit each other. In a sparse map no likeness lasts."""
        keyframes = self.graph.order[self.focus.start : min(self.focus.stop, self.focus.start + LARGE)]
        is_continuous = np.median(self._steps[keyframes]) > CONTINUOUS_ABOVE
        return lasting_likeness(np.hstack([each[keyframes] for each in self.sketches.values()])) * float(is_continuous)
