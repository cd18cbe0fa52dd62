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

SEARCH_PERIOD, CONVINCING, MARGIN = 16, 4.5, 3
# One view cannot undo a lock this sure, so while the route goes on as expected, only some are checked in full.
BEYOND_DOUBT, CHECK_PERIOD = 0.998, 4
NO_KEYFRAMES = np.empty(0, np.intp)


class Tracker:
    def __init__(self, route_map: RouteMap, allow_reverse: bool, start: Ints) -> None:
        self.conditions, self.dtw = Conditions(route_map), OnlineDtw(route_map.graph, start)
        self._motion, self._search = Motion(route_map, allow_reverse), Search(route_map)
        self._verdict, self._map = Verdict(route_map, start), route_map
        self._graph, self._views = route_map.graph, 0
        self.match = Match(State.SEARCHING, Reason.STARTING)

    def step(self, grids: Grids, elapsed: float, unseen: float, driven: float | None) -> View:
        """Take a new view, `elapsed` seconds after the last one and `unseen` seconds after the last frame."""
        self._views += 1
        is_routine = self.match.confidence > BEYOND_DOUBT and self._views % CHECK_PERIOD > 0
        view = self.conditions.remove(grids, with_chance=not is_routine)
        steps = self._motion.steps(view.familiarity, unseen, driven)
        is_expected = self._goes_on_as_expected(view, steps)
        if is_routine and not is_expected:
            view.measure_chance(self.conditions.probes)
        # Now and then even so, in case somewhere else fits better still.
        is_searched = not is_expected or self._views % SEARCH_PERIOD == 0
        candidates = self._search.candidates(view) if is_searched else NO_KEYFRAMES
        column = self.dtw.extend(steps, evidence.weigh(view), candidates)
        self.match = self._verdict.judge(view, column, steps, is_routine and is_expected)
        if self._verdict.step is not None:
            self._motion.learn(self._verdict.step, elapsed)
        return view

    def _goes_on_as_expected(self, view: View, steps: Steps) -> bool:
        if self.match.index is None or not self.match.is_tracking:
            return False
        # Those to either side will be asked for too, and one product is quicker than two.
        around = np.arange(steps.offsets[0] - MARGIN, steps.offsets[-1] + MARGIN + 1)
        keyframes = self._graph.ahead(np.array([self.match.index]), around)[0]
        view.scores(keyframes[keyframes != NOWHERE])
        ahead = keyframes[MARGIN:-MARGIN]
        return bool(view.scores(ahead[ahead != NOWHERE]).max() >= max(CONVINCING, 0.7 * self._verdict.usual_score))

    def still_fits(self, cells: Grids) -> bool:
        """Whether the calm part of a view bears out the match. It does not if it is dirt on the lens."""
        if not self.match.is_tracking:
            return True
        cosine = self.conditions.peek(cells).cosine(self._map.grids(self._verdict.closest)["hog"][0])
        return bool(self._map.model.above_chance("hog", np.array(cosine)) > evidence.NEUTRAL)
