"""Robots do not teleport: remember where the last lock was, and how far the robot can have come since."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import tuning
from vpr_ros.tracking.dtw import Prior, Transitions
from vpr_ros.tracking.normalization import View
from vpr_ros.tracking.observation_model import novelty


class Expectation(NamedTuple):
    """What the past says of the next view."""

    reachable: Ints  # From the last lock or, before the first, where the robot is said to be. In rising order.
    doubt: float  # Novel views since then.
    has_locked: bool
    cut: float  # By how much less than usual the last views overlap.
    prior: Prior

    @property
    def is_locked(self) -> bool:
        """Whether the lock is so recent that it still holds within reach."""
        return self.has_locked and self.doubt <= tuning.LONGEST_DOUBT


class Continuity:
    def __init__(self, route_map: RouteMap, start: Ints) -> None:
        self._map, self._start = route_map, start
        self._lock: int | None = None
        self._reach = self._views = 0
        self._doubt = self._novelty = self._usual_overlap = self._cut = 0.0
        self._has_cause = True  # For a jump.

    def predict(self, view: View, transitions: Transitions, was_blind: bool) -> Expectation:
        self._views, self._novelty = self._views + 1, novelty(view)
        self._cut = max(self._usual_overlap - view.overlap, tuning.CUT_FADING * self._cut)
        self._usual_overlap += (view.overlap - self._usual_overlap) * (tuning.OVERLAP_RATE if self._views > 2 else 1)
        self._has_cause |= self._cut > tuning.CUT or was_blind
        self._reach = min(max(self._reach + tuning.PACE, int(transitions.offsets[-1])), tuning.FARTHEST_REACH)

        freshness, slack = max(0.0, 1 - self._doubt / tuning.LONGEST_DOUBT), self._map.slack
        if self._lock is None:
            reachable = self._start if freshness else self._start[:0]
        else:
            behind = self._reach if transitions.offsets[0] < 0 else 0
            reachable = self._map.graph.reachable(self._lock, behind + slack, self._reach + slack)
        near = 1 + tuning.NEARBY_SHARE * len(self._map) / max(1, len(reachable)) * (self._doubt > 0)
        far = 1.0 if self._has_cause else tuning.TELEPORT**freshness

        def prior(keyframes: Ints) -> Floats:
            is_near = np.searchsorted(reachable, keyframes, "right") > np.searchsorted(reachable, keyframes)
            return np.where(is_near, near, far)

        return Expectation(reachable, self._doubt, self._lock is not None, self._cut, prior)

    def update(self, lock: int | None) -> None:
        self._doubt += self._novelty
        if lock is not None:
            self._lock, self._doubt, self._reach, self._has_cause = lock, 0.0, 0, False
