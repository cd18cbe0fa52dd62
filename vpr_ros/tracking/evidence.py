"""From a view's scores to how much likelier it is at a keyframe than off the route."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.tracking.dtw import Evidence
from vpr_ros.tracking.similarity import View

SLOPE = 1.75
NEUTRAL = 2.5  # The score that speaks neither for a place nor against it.
# Between two look-alike places, noise must not decide by making one of two fine scores finer.
MOST_AGAINST, MOST_FOR = -4.0, 7.5
ALL_NEW = 0.85
# Where streets are all of one style, strangers fit each other for many views on end, and a place must fit better.
USUAL_STRANGERS, WARINESS, MOST_WARINESS = 2.0, 4.0, 2.75


def novelty(view: View) -> float:
    """From 0 to 1. Neighbouring views are not independent witnesses, so each counts by what is new in it."""
    return min(1.0, max(0.01, (1 - view.familiarity) / ALL_NEW))


def weigh(view: View, scores: Callable[[Ints], Floats]) -> Evidence:
    weight, wariness = novelty(view), min(max(0.0, WARINESS * (view.map.strangers - USUAL_STRANGERS)), MOST_WARINESS)

    def ratios(keyframes: Ints) -> Floats:
        neutral = NEUTRAL + wariness * view.map.is_in_focus(keyframes) if wariness else NEUTRAL
        excess = np.clip(scores(keyframes) - neutral, MOST_AGAINST, MOST_FOR)
        # A chance likeness lasts for several views and must not add up. A mismatch needs less repeating.
        return np.asarray(np.exp(SLOPE * excess * np.where(excess > 0, weight, weight**0.5)))

    return ratios
