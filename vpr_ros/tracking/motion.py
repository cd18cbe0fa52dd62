"""How far along the route the robot may have come since the last view."""

from __future__ import annotations

import numpy as np

from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.dtw import Steps

USUAL_REACH, LONGEST_REACH = 5, 64
STAY, STAY_GROWTH, FALLOFF = 0.33, 5.4, 0.26
PACE_SHARE = 0.45
PACE_LEARNING = 0.4


class Motion:
    def __init__(self, route_map: RouteMap) -> None:
        period = float(np.median(np.diff(route_map.stamps))) if len(route_map) > 1 else 0.0
        self._pace = (
            1 / period if period > 0 else 0.0
        )  # Keyframes a second; the recording's until the drive's is known.

    def steps(self, familiarity: float, unseen: float) -> Steps:
        """Partly a short step, shorter still if the view is familiar, and partly the pace times the unseen seconds."""
        expected = min(max(1.0, self._pace * unseen), LONGEST_REACH / 2)
        offsets = np.arange(max(USUAL_REACH, int(2 * expected)) + 1)
        short = FALLOFF ** (offsets - 1.0)
        short[0] = STAY * np.exp(STAY_GROWTH * (familiarity - 0.5))
        paced = np.exp(-0.5 * np.square((offsets - expected) / (0.25 * expected + 0.2)))
        return Steps(offsets, (1 - PACE_SHARE) * short / short.sum() + PACE_SHARE * paced / paced.sum())

    def learn(self, keyframes: int, seconds: float) -> None:
        if seconds > 0:
            self._pace += PACE_LEARNING * (max(0, keyframes) / seconds - self._pace)
