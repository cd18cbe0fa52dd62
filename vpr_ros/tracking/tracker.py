"""One drive against one map, view by view."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Ints
from vpr_ros.descriptors.contract import Grids
from vpr_ros.match import Match, Reason, State
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import evidence
from vpr_ros.tracking.dtw import OnlineDtw, Steps
from vpr_ros.tracking.motion import Motion
from vpr_ros.tracking.search import Search
from vpr_ros.tracking.similarity import Conditions, View
from vpr_ros.tracking.verdict import Verdict

SEARCH_PERIOD, CONVINCING = 8, 4.5
NO_KEYFRAMES = np.empty(0, np.intp)


class Tracker:
    def __init__(self, route_map: RouteMap, allow_reverse: bool, start: Ints) -> None:
        self.conditions, self.dtw = Conditions(route_map), OnlineDtw(route_map.graph, start)
        self._motion, self._search = Motion(route_map, allow_reverse), Search(route_map)
        self._verdict, self._model = Verdict(route_map, start), route_map.model
        self._graph, self._views = route_map.graph, 0
        self.match = Match(State.SEARCHING, Reason.STARTING)

    def step(self, grids: Grids, elapsed: float, unseen: float, driven: float | None) -> View:
        """Take a new view, `elapsed` seconds after the last one and `unseen` seconds after the last frame."""
        view = self.conditions.remove(grids)
        steps = self._motion.steps(view.familiarity, unseen, driven)
        candidates = self._search.candidates(view) if self._is_worth_searching(view, steps) else NO_KEYFRAMES
        column = self.dtw.extend(steps, evidence.weigh(view), candidates)
        self.match = self._verdict.judge(view, column, steps)
        if self._verdict.step is not None:
            self._motion.learn(self._verdict.step, elapsed)
        return view

    def _is_worth_searching(self, view: View, steps: Steps) -> bool:
        """Not while the route goes on as expected, except now and then, in case somewhere else fits better still."""
        self._views += 1
        if self.match.index is None or not self.match.is_tracking or self._views % SEARCH_PERIOD == 0:
            return True
        ahead = self._graph.ahead(np.array([self.match.index]), steps.offsets)
        return bool(view.scores(ahead[ahead != NOWHERE]).max() < max(CONVINCING, 0.7 * self._verdict.usual_score))

    def still_fits(self, cells: Grids) -> bool:
        """Whether the calm part of a view bears out the match. It does not if it is dirt on the lens."""
        if not self.match.is_tracking:
            return True
        cosine = self.conditions.peek(cells).cosine(self._verdict.cells)
        return bool(self._model.above_chance("hog", np.array(cosine)) > evidence.NEUTRAL)
