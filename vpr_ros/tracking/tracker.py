"""One drive against one map, view by view."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Image, Ints
from vpr_ros.descriptors.contract import Grids
from vpr_ros.match import Match
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import tuning
from vpr_ros.tracking.continuity import Continuity, Expectation
from vpr_ros.tracking.dtw import Column, OnlineDtw
from vpr_ros.tracking.evidence import Evidence, Gatherer
from vpr_ros.tracking.motion_model import MotionModel
from vpr_ros.tracking.normalization import Normalizer, View
from vpr_ros.tracking.observation_model import likelihood_ratios
from vpr_ros.tracking.retrieval import Retriever
from vpr_ros.tracking.scores import Scores, Trust, background_of
from vpr_ros.tracking.state import StateMachine
from vpr_ros.tracking.teach_run_filter import TeachRunFilter
from vpr_ros.tracking.verification import Verifier

NEARBY_CANDIDATES = 24  # Of the keyframes within reach of a lock that is in doubt.


class Measurement(NamedTuple):
    grids: Grids  # With NaN in the cells that show no place.
    thumbnail: Image  # The first camera's.
    elapsed: float  # Seconds since the last view.
    unseen: float  # Seconds since the last frame.
    was_blind: bool  # Since the last view.
    driven: float | None  # Metres since the last view.
    may_lock: bool


class Tracked(NamedTuple):
    scores: Scores
    verifier: Verifier
    evidence: Evidence
    match: Match
    window: tuple[Column, ...]  # The DTW's newest columns.


class Tracker:
    def __init__(self, route_map: RouteMap, allow_reverse: bool, start: Ints) -> None:
        self._map, self._normalizer, self._retriever = route_map, Normalizer(), Retriever(route_map)
        self._motion_model, self._continuity = MotionModel(route_map, allow_reverse), Continuity(route_map, start)
        self._dtw, self._state = OnlineDtw(route_map.graph, start), StateMachine(route_map, start)
        self._teach_run, self._views = TeachRunFilter(route_map.graph, start), 0
        self._trust: Trust = np.ones_like
        self._last: Tracked | None = None
        self._likeliest = int(start[0]) if len(start) else 0  # The keyframe whose submap is in use.
        route_map.submap_of(self._likeliest)  # So that the first view does not wait for it.

    def update(self, measurement: Measurement) -> Tracked:
        self._views += 1
        view = self._normalizer.update(self._map.submap_of(self._likeliest), measurement.grids)
        transitions = self._motion_model.transitions(view.overlap, measurement.unseen, measurement.driven)
        expected = self._continuity.predict(view, transitions, measurement.was_blind)
        scores, candidates = self._scores(view), self._candidates(view, expected)
        ratios = likelihood_ratios(view, scores.at, tuning.NEUTRAL)
        belief = self._dtw.extend(transitions, ratios, candidates, expected.prior)
        if len(view.submap.appearances.learned):
            self._trust = self._teach_run.update(scores, transitions, belief.keyframes)
        verifier = Verifier(self._map, scores, measurement.thumbnail, np.isnan(measurement.grids["hog"][0, ..., 0]))
        evidence = self._evidence(scores, verifier, expected, measurement.may_lock)
        match, lock = self._state.update(evidence, expected)
        self._continuity.update(lock)
        if evidence.features.odds > 0:
            self._likeliest = evidence.hypothesis.keyframe
            if evidence.hypothesis.step is not None and self._last and self._last.evidence.features.odds > 0:
                self._motion_model.learn(evidence.hypothesis.step, measurement.elapsed)
        self._last = Tracked(scores, verifier, evidence, match, tuple(self._dtw.window))
        return self._last

    def _is_due(self, period: int) -> bool:
        """Work that may be left out while the lock is steady."""
        return not (self._last and self._last.evidence.is_steady and self._views % period)

    def _scores(self, view: View) -> Scores:
        last = self._last and self._last.scores
        if last and last.view.submap is view.submap and not self._is_due(tuning.CHECK_PERIOD):
            return Scores(view, last.background, self._trust)
        return Scores(view, background_of(view), self._trust)

    def _candidates(self, view: View, expected: Expectation) -> Ints:
        nearby = expected.reachable[:: 1 + len(expected.reachable) // NEARBY_CANDIDATES]
        if self._is_due(tuning.RETRIEVAL_PERIOD) or expected.cut > tuning.CUT / 2:
            return np.append(nearby, self._retriever.candidates(view, expected.doubt, expected.is_locked))
        return nearby[:0]

    def _evidence(self, scores: Scores, verifier: Verifier, expected: Expectation, may_lock: bool) -> Evidence:
        """A thorough search for a rival takes time that grows with the map, so it is left until a lock is near."""
        gatherer = Gatherer(
            self._map, scores, self._dtw.window[-1], expected, verifier, self._last and self._last.evidence
        )
        evidence = gatherer.gather(may_lock, may_skip=not self._is_due(tuning.CHECK_PERIOD))
        is_locking = not evidence.is_held and self._state.confidence(evidence) > tuning.LOCK
        return gatherer.gather(may_lock, is_thorough=True) if is_locking else evidence
