"""How far along the route the robot may have come since the last view."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import tuning
from vpr_ros.tracking.dtw import Transitions


class MotionModel:
    def __init__(self, route_map: RouteMap, allow_reverse: bool) -> None:
        self._trajectory, self._allow_reverse = route_map.trajectory, allow_reverse
        period = float(np.median(np.diff(route_map.stamps))) if len(route_map) > 1 else 0.0
        # Keyframes a second; the recording's until the drive's is known.
        self._pace = 1 / period if period > 0 else 0.0
        self._backwards = 0.5 if allow_reverse else 0.0  # The probability that the robot is backing up.

    def transitions(self, overlap: float, unseen: float, driven: float | None) -> Transitions:
        """By the metres driven where they are known, and otherwise by the view and the unseen seconds."""
        spacing = self._trajectory.spacing
        expected = self._pace * unseen if driven is None or spacing is None else 1.5 * abs(driven) / spacing
        offsets, probabilities = self._without_odometry(overlap, min(max(1.0, expected), tuning.LONGEST_REACH / 2))
        if driven is None or spacing is None:
            return Transitions(offsets, lambda _keyframes, _targets: probabilities)

        def by_distance(keyframes: Ints, targets: Ints) -> Floats:
            metres = self._trajectory.metres_between(keyframes[:, None], targets)
            # Past a route's end the keyframes go on as usual, so that paths do run off it.
            metres = np.where(targets == NOWHERE, offsets * spacing, metres)
            errors = np.square((metres - driven) / (0.6 * spacing + tuning.ODOMETRY_ERROR * abs(driven)))
            fits = np.exp(-0.5 * (errors - errors.min(axis=1, keepdims=True)))
            fits /= fits.sum(axis=1, keepdims=True)
            return np.where(
                np.isnan(fits),
                probabilities,
                tuning.ODOMETRY_SHARE * fits + (1 - tuning.ODOMETRY_SHARE) * probabilities,
            )

        return Transitions(offsets, by_distance)

    def learn(self, keyframes: int, seconds: float) -> None:
        if self._allow_reverse and keyframes:
            self._backwards = 1 - tuning.TURN_BACK if keyframes < 0 else tuning.TURN_BACK
        if seconds > 0:
            advance = abs(keyframes) if self._allow_reverse else max(0, keyframes)
            self._pace += tuning.PACE_LEARNING * (advance / seconds - self._pace)

    def _without_odometry(self, overlap: float, expected: float) -> tuple[Ints, Floats]:
        """Partly a short step, shorter still if the view overlaps the last, and partly the expected one."""
        offsets = np.arange(max(tuning.USUAL_REACH, int(2 * expected)) + 1)
        short = tuning.FALLOFF ** (offsets - 1.0)
        short[0] = tuning.STAY * np.exp(tuning.STAY_GROWTH * (overlap - 0.5))
        paced = np.exp(-0.5 * np.square((offsets - expected) / (0.25 * expected + 0.2)))
        probabilities = (1 - tuning.PACE_SHARE) * short / short.sum() + tuning.PACE_SHARE * paced / paced.sum()
        if not self._allow_reverse:
            return offsets, probabilities
        both_ways = [
            self._backwards * probabilities[:0:-1],
            probabilities[:1],
            (1 - self._backwards) * probabilities[1:],
        ]
        return np.arange(-offsets[-1], len(offsets)), np.concatenate(both_ways)
