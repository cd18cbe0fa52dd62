"""From the evidence for a hypothesis to an answer that a robot may act on."""

from __future__ import annotations

from typing import NamedTuple

from vpr_ros.arrays import Ints
from vpr_ros.match import Match, Reason, State
from vpr_ros.route.graph import EXCLUSION_RADIUS
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import tuning
from vpr_ros.tracking.calibration import Calibration
from vpr_ros.tracking.continuity import Expectation, Lock
from vpr_ros.tracking.evidence import Evidence


class Decision(NamedTuple):
    match: Match
    lock: Lock | None = None


class StateMachine:
    def __init__(self, route_map: RouteMap, start: Ints) -> None:
        self._map, self._calibration = route_map, Calibration.of(route_map.header.shapes)
        self._came_from, self._is_tracking = start.tolist(), False

    def confidence(self, evidence: Evidence) -> float:
        return evidence.is_eligible * self._calibration.confidence(evidence.features, evidence.is_held)

    def update(self, evidence: Evidence, expected: Expectation) -> Decision:
        confidence, keyframe = self.confidence(evidence), self._copy_to_name(evidence.hypothesis.keyframe)
        self._came_from = [keyframe]
        self._is_tracking = confidence > (tuning.HOLD if evidence.is_held and self._is_tracking else tuning.LOCK)
        if self._is_tracking:
            state, reason = State.TRACKING, Reason.NONE
        elif evidence.verification.patches.are_twins:
            state, reason = State.SEARCHING, Reason.AMBIGUOUS
        elif confidence >= tuning.GUESS:
            state, reason = State.LOST if expected.lock else State.SEARCHING, Reason.UNVERIFIED
        elif not expected.lock and expected.doubt < tuning.STARTING:
            state, reason = State.SEARCHING, Reason.STARTING
        else:
            state, reason = State.LOST, Reason.OFF_ROUTE
        if confidence < tuning.GUESS:
            return Decision(Match(state, reason))
        is_lock = confidence > (tuning.REMEMBER if evidence.is_held else tuning.LOCK)
        return Decision(self._map.match(state, reason, keyframe, confidence), evidence.lock if is_lock else None)

    def _copy_to_name(self, best: int) -> int:
        """Of a place that the map holds several times: the pass that the robot came in on, or else the first."""
        graph, copies = self._map.graph, self._map.graph.links.copies(best)
        steps = ((graph.steps_along(last, copy), copy) for copy in copies for last in self._came_from)
        return next((copy for step, copy in steps if step is not None and abs(step) <= EXCLUSION_RADIUS), min(copies))
