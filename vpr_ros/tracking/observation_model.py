"""From a view's z-scores to likelihood ratios: how much likelier it is at a keyframe than off the route."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.tracking import tuning
from vpr_ros.tracking.dtw import LikelihoodRatios
from vpr_ros.tracking.normalization import View


def novelty(view: View) -> float:
    """From 0 to 1. Neighbouring views are not independent measurements, so each counts by what is new in it."""
    return min(1.0, max(0.01, (1 - view.overlap) / tuning.ALL_NEW))


def likelihood_ratios(view: View, scores: Callable[[Ints], Floats], neutral: float) -> LikelihoodRatios:
    weight = novelty(view)

    def ratios(keyframes: Ints) -> Floats:
        excess = np.clip(scores(keyframes) - neutral, tuning.MOST_AGAINST, tuning.MOST_FOR)
        # An accidental similarity lasts for several views and must not add up. A mismatch needs less repeating.
        return np.asarray(np.exp(tuning.SLOPE * excess * np.where(excess > 0, weight, weight**0.5)))

    return ratios
