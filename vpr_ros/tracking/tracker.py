"""One drive against one map, view by view."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Ints
from vpr_ros.descriptors.contract import Grids
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.route_map import RouteMap
from vpr_ros.route.submap import Submap
from vpr_ros.tracking.dtw import Column, OnlineDtw, Transitions
from vpr_ros.tracking.motion_model import MotionModel
from vpr_ros.tracking.normalization import Normalizer, View
from vpr_ros.tracking.observation_model import NEUTRAL, likelihood_ratios
from vpr_ros.tracking.retrieval import Retriever
from vpr_ros.tracking.scores import Scores, Trust, background_of
from vpr_ros.tracking.submap_selection import SubmapSelector
from vpr_ros.tracking.teach_run_filter import TeachRunFilter
from vpr_ros.tracking.verification import Verification, Verifier

RETRIEVAL_PERIOD, CONVINCING, MARGIN = 16, 4.5, 3  # Views, a z-score, and keyframes.
# One view cannot undo a lock this sure, so while the route goes on as expected, only some are verified in full.
BEYOND_DOUBT, CHECK_PERIOD = 0.998, 8
REPLAYED = 16  # Views that are tracked again in a submap that the robot seems to have been put down in.
NO_KEYFRAMES = np.empty(0, np.intp)


class Measurement(NamedTuple):
    grids: Grids
    elapsed: float  # Seconds since the last view.
    unseen: float  # Seconds since the last frame.
    driven: float | None  # Metres since the last view.


class Tracked(NamedTuple):
    scores: Scores
    verification: Verification
    window: tuple[Column, ...]  # The DTW's newest columns.


class Tracker:
    def __init__(self, route_map: RouteMap, allow_reverse: bool, start: Ints) -> None:
        self._map, self._submaps = route_map, SubmapSelector(route_map, start)
        self._motion_model, self._retriever = MotionModel(route_map, allow_reverse), Retriever(route_map)
        self._recent: deque[Measurement] = deque(maxlen=REPLAYED)
        self._begin(start)

    @property
    def submap(self) -> Submap:
        return self._submaps.current

    def update(self, measurement: Measurement) -> Tracked:
        self._recent.append(measurement)
        tracked = self._track(measurement)
        match = tracked.verification.match
        if self._submaps.moves_on(match, tracked.window[-1].belief) and not match.is_tracking:
            self._begin(NO_KEYFRAMES)
            *_, tracked = map(self._track, self._recent)
        return tracked

    def still_fits(self, cells: Grids) -> bool:
        """Whether the static part of a view bears out the match. It does not if it is dirt on the lens."""
        if not self._last or not self._last.verification.match.is_tracking:
            return True
        cosine = self._normalizer.normalized(self.submap, cells).cosine(self._last.verification.closest()["hog"][0])
        return bool(self.submap.model.z_scores("hog", np.array(cosine)) > NEUTRAL)

    def _begin(self, start: Ints) -> None:
        self._normalizer, self._verifier = Normalizer(self.submap), Verifier(self._map, self._retriever, start)
        self._dtw = OnlineDtw(self._map.graph, start, self._submaps.prior)
        self._teach_run, self._views = TeachRunFilter(self._map.graph, start, self._submaps.prior), 0
        self._trust: Trust = np.ones_like
        self._last: Tracked | None = None

    def _track(self, measurement: Measurement) -> Tracked:
        self._views += 1
        view = self._normalizer.update(self.submap, measurement.grids)
        transitions = self._motion_model.transitions(view.overlap, measurement.unseen, measurement.driven)
        scores, is_expected, is_routine = self._scored(view, transitions)
        is_due = not is_expected or self._views % RETRIEVAL_PERIOD == 0  # Somewhere else may fit better still.
        candidates = self._retriever.candidates(view, self._submaps.scanned()) if is_due else NO_KEYFRAMES
        belief = self._dtw.extend(transitions, likelihood_ratios(view, scores.at), candidates)
        if len(view.submap.appearances.learned):
            self._trust = self._teach_run.update(scores, transitions, belief.keyframes)
        verification = self._verifier.verify(scores, belief, transitions, is_routine)
        if verification.step is not None:
            self._motion_model.learn(verification.step, measurement.elapsed)
        self._last = Tracked(scores, verification, tuple(self._dtw.window))
        return self._last

    def _scored(self, view: View, transitions: Transitions) -> tuple[Scores, bool, bool]:
        """Also whether the route goes on as expected, and whether the last view's background could stand in."""
        if (last := self._last) and last.verification.match.confidence > BEYOND_DOUBT and self._views % CHECK_PERIOD:
            scores = Scores(view, last.scores.background, self._trust)
            if self._is_expected(scores, transitions):
                return scores, True, True
            return Scores(view, background_of(view), self._trust), False, False
        scores = Scores(view, background_of(view), self._trust)
        return scores, self._is_expected(scores, transitions), False

    def _is_expected(self, scores: Scores, transitions: Transitions) -> bool:
        if not self._last or not (last := self._last.verification).match.is_tracking:
            return False
        # Those to either side will be asked for too, and one product is quicker than two.
        around = np.arange(transitions.offsets[0] - MARGIN, transitions.offsets[-1] + MARGIN + 1)
        keyframes = self._map.graph.ahead(np.array([last.match.index]), around)[0]
        scores.at(keyframes[keyframes != NOWHERE])
        ahead = keyframes[MARGIN:-MARGIN]
        return bool(scores.at(ahead[ahead != NOWHERE]).max() >= max(CONVINCING, 0.7 * last.usual_score))
