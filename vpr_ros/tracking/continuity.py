"""Robots do not teleport: remember the last lock, how well the views fitted there, and how far the robot has come."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import tuning
from vpr_ros.tracking.dtw import Prior, Transitions
from vpr_ros.tracking.normalization import View
from vpr_ros.tracking.observation_model import novelty
from vpr_ros.tracking.running_mean import RunningMean


class Lock(NamedTuple):
    keyframe: int
    fit: RunningMean  # Of its views.


class Expectation(NamedTuple):
    """What the past says of the next view."""

    lock: Lock | None  # The last one.
    reachable: Ints  # From there or, before the first lock, where the robot is said to be. In rising order.
    doubt: float  # Novel views since then.
    cut: float  # The share of the usual overlap that the last views lack.
    has_cause: bool  # For a jump since the last lock.
    prior: Prior

    @property
    def is_locked(self) -> bool:
        """Whether the lock is so recent that it still holds within reach."""
        return self.lock is not None and self.doubt <= tuning.LONGEST_DOUBT

    @property
    def is_calm(self) -> bool:
        return not self.doubt and not self.has_cause and self.cut < tuning.CUT / 2

    def is_broken_by(self, fit: float) -> bool:
        """Whether a place that fits so must be proven anew, as when a lift opens on another floor."""
        return self.has_cause and self.shortfall(fit) > tuning.CLEAR_SHORTFALL

    def shortfall(self, fit: float) -> float:
        """The share of inliers that a place lacks against the last lock, as another floor with the same plan does."""
        lacking = math.exp(self.lock.fit.mean) - math.exp(fit) if self.lock else 0.0
        return max(0.0, lacking - tuning.USUAL_SHORTFALL) * math.pow(0.5, self.doubt / tuning.LOCK_MEMORY)


class Continuity:
    def __init__(self, route_map: RouteMap, start: Ints) -> None:
        self._map, self._start = route_map, start
        self._lock: Lock | None = None
        self._overlap = RunningMean(tuning.HALF_LIFE)
        self._reach = self._doubt = self._novelty = self._cut = 0.0
        self._has_cause = True  # For a jump.

    def predict(self, view: View, transitions: Transitions, was_blind: bool) -> Expectation:
        self._novelty, slack = novelty(view), self._map.slack
        self._cut = max(self._missing_overlap(view), tuning.CUT_FADING * self._cut)
        self._has_cause |= self._cut > tuning.CUT or was_blind
        grown = self._reach + tuning.PACE * self._novelty * slack
        self._reach = min(max(grown, transitions.offsets[-1]), tuning.FARTHEST_REACH)

        freshness, reach = max(0.0, 1 - self._doubt / tuning.LONGEST_DOUBT), int(self._reach)
        if self._lock is None:
            reachable = self._start if freshness else self._start[:0]
        else:
            behind = reach if transitions.offsets[0] < 0 else 0
            reachable = self._map.graph.reachable(self._lock.keyframe, behind + slack, reach + slack)
        near = 1 + tuning.NEARBY_SHARE * len(self._map) / max(1, len(reachable)) * (self._doubt > 0)
        far = 1.0 if self._has_cause else tuning.TELEPORT**freshness

        def prior(keyframes: Ints) -> Floats:
            is_near = np.searchsorted(reachable, keyframes, "right") > np.searchsorted(reachable, keyframes)
            return np.where(is_near, near, far)

        return Expectation(self._lock, reachable, self._doubt, self._cut, self._has_cause, prior)

    def update(self, lock: Lock | None) -> None:
        self._doubt += self._novelty
        if lock:
            self._lock, self._doubt, self._reach, self._has_cause = lock, 0.0, 0.0, False

    def _missing_overlap(self, view: View) -> float:
        """From 0 for the usual overlap to 1 for that of unrelated views."""
        if not view.overlap:  # The first view has none.
            return 0.0
        usual, self._overlap = self._overlap.mean, self._overlap.added(view.overlap, 1.0)
        chance = view.submap.model.background["hog"]
        return min(max((usual - view.overlap) / max(usual - chance.median, chance.spread), 0.0), 1.0)
