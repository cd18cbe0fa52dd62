"""From a view's z-scores to likelihood ratios: how much likelier it is at a keyframe than off the route."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.tracking.dtw import LikelihoodRatios
from vpr_ros.tracking.normalization import View

SLOPE = 1.75
NEUTRAL = 2.5  # The z-score that speaks neither for a place nor against it.
# Between two look-alike places, noise must not decide by making one of two fine scores finer.
MOST_AGAINST, MOST_FOR = -4.0, 7.5
ALL_NEW = 0.85
# Where streets are all of one style, unrelated places fit for many views on end, so a place must fit better.
USUAL_ALIASING, ALIASING_PENALTY, MOST_PENALTY = 2.0, 4.0, 2.75


def novelty(view: View) -> float:
    """From 0 to 1. Neighbouring views are not independent measurements, so each counts by what is new in it."""
    return min(1.0, max(0.01, (1 - view.overlap) / ALL_NEW))


def likelihood_ratios(view: View, scores: Callable[[Ints], Floats]) -> LikelihoodRatios:
    weight = novelty(view)
    penalty = min(max(0.0, ALIASING_PENALTY * (view.submap.aliasing - USUAL_ALIASING)), MOST_PENALTY)

    def ratios(keyframes: Ints) -> Floats:
        neutral = NEUTRAL + penalty * view.submap.contains(keyframes) if penalty else NEUTRAL
        excess = np.clip(scores(keyframes) - neutral, MOST_AGAINST, MOST_FOR)
        # An accidental similarity lasts for several views and must not add up. A mismatch needs less repeating.
        return np.asarray(np.exp(SLOPE * excess * np.where(excess > 0, weight, weight**0.5)))

    return ratios
