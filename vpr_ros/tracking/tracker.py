"""One drive against one map, view by view."""

from __future__ import annotations

from vpr_ros.arrays import Ints
from vpr_ros.descriptors.contract import Grids
from vpr_ros.match import Match, Reason, State
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import evidence
from vpr_ros.tracking.dtw import OnlineDtw
from vpr_ros.tracking.motion import Motion
from vpr_ros.tracking.search import Search
from vpr_ros.tracking.similarity import Conditions, View
from vpr_ros.tracking.verdict import Verdict

STILL_FITS = 0.25  # Of the likeness that the last view had to its keyframe.


class Tracker:
    def __init__(self, route_map: RouteMap, allow_reverse: bool, start: Ints) -> None:
        self.conditions, self.dtw = Conditions(route_map), OnlineDtw(route_map.graph, start)
        self._motion, self._search = Motion(route_map, allow_reverse), Search(route_map)
        self._verdict = Verdict(route_map, start)
        self.match = Match(State.SEARCHING, Reason.STARTING)

    def step(self, grids: Grids, elapsed: float, unseen: float, driven: float | None) -> View:
        """Take a new view, `elapsed` seconds after the last one and `unseen` seconds after the last frame."""
        view = self.conditions.remove(grids)
        steps = self._motion.steps(view.familiarity, unseen, driven)
        candidates = self._search.candidates(view)
        column = self.dtw.extend(steps, evidence.weigh(view, self._verdict.usual_score), candidates)
        self.match = self._verdict.judge(view, column, steps)
        if self._verdict.step is not None:
            self._motion.learn(self._verdict.step, elapsed)
        return view

    def still_fits(self, cells: Grids) -> bool:
        """Whether the calm part of a view bears out the match. It does not if it is dirt on the lens."""
        if self.conditions.previous is None or not self.match.is_tracking:
            return True
        keyframe = self._verdict.cells
        return self.conditions.peek(cells).cosine(keyframe) > STILL_FITS * self.conditions.previous.cosine(keyframe)
