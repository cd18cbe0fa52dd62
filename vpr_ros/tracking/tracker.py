"""One drive against one map, view by view."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Ints
from vpr_ros.descriptors.contract import Grids
from vpr_ros.match import Match, Reason, State
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import evidence
from vpr_ros.tracking.districts import Districts
from vpr_ros.tracking.dtw import OnlineDtw, Steps
from vpr_ros.tracking.motion import Motion
from vpr_ros.tracking.precedence import Precedence
from vpr_ros.tracking.search import Search
from vpr_ros.tracking.similarity import Conditions, View
from vpr_ros.tracking.verdict import Verdict

SEARCH_PERIOD, CONVINCING, MARGIN = 16, 4.5, 3
# One view cannot undo a lock this sure, so while the route goes on as expected, only some are checked in full.
BEYOND_DOUBT, CHECK_PERIOD = 0.998, 8
REPLAYED = 16  # Views that are judged again in a district that the robot seems to have been put down in.
NO_KEYFRAMES = np.empty(0, np.intp)


class Observation(NamedTuple):
    grids: Grids
    elapsed: float  # Seconds since the last view.
    unseen: float  # Seconds since the last frame.
    driven: float | None  # Metres since the last view.


class Tracker:
    def __init__(self, route_map: RouteMap, allow_reverse: bool, start: Ints) -> None:
        self._graph, self._districts = route_map.graph, Districts(route_map, start)
        self._motion, self._search = Motion(route_map, allow_reverse), Search(route_map)
        self._recent: deque[Observation] = deque(maxlen=REPLAYED)
        self._begin(start)

    def step(self, observation: Observation) -> View:
        self._recent.append(observation)
        view = self._judge(observation)
        if self._districts.moves_on(self.match, self.dtw.window[-1].column):
            self.conditions.move_to(self._districts.current)
            if not self.match.is_tracking:
                self._begin(NO_KEYFRAMES)
                *_, view = map(self._judge, self._recent)
        return view

    def still_fits(self, cells: Grids) -> bool:
        """Whether the calm part of a view bears out the match. It does not if it is dirt on the lens."""
        if not self.match.is_tracking:
            return True
        view = self.conditions.peek(cells)
        cosine = view.cosine(self._verdict.closest()["hog"][0])
        return bool(view.map.model.above_chance("hog", np.array(cosine)) > evidence.NEUTRAL)

    def _begin(self, start: Ints) -> None:
        self.conditions, self.dtw = (
            Conditions(self._districts.current),
            OnlineDtw(self._graph, start, self._districts.prior),
        )
        self._verdict, self._views = Verdict(self._districts.current, start), 0
        self._precedence = Precedence(self._graph, start, self._districts.prior)
        self.match = Match(State.SEARCHING, Reason.STARTING)

    def _judge(self, observation: Observation) -> View:
        self._views += 1
        is_routine = self.match.confidence > BEYOND_DOUBT and self._views % CHECK_PERIOD > 0
        view = self.conditions.remove(observation.grids, with_chance=not is_routine)
        view.trust = self._precedence.trust
        steps = self._motion.steps(view.familiarity, observation.unseen, observation.driven)
        candidates, is_expected = NO_KEYFRAMES, self._goes_on_as_expected(view, steps)
        if is_routine and not is_expected:
            view.measure_chance(self.conditions.probes)
        if not is_expected or self._views % SEARCH_PERIOD == 0:  # Somewhere else may fit better still.
            candidates = self._search.candidates(view, self._districts.scanned())
        column = self.dtw.extend(steps, evidence.weigh(view, view.scores), candidates)
        if len(view.map.appearances.learned):
            self._precedence.follow(view, steps, column.keyframes)
        self.match = self._verdict.judge(view, column, steps, is_routine and is_expected)
        if self._verdict.step is not None:
            self._motion.learn(self._verdict.step, observation.elapsed)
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
