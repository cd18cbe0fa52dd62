"""From the features of a match to its confidence. `tools/fit_confidence.py` fits the numbers."""

from __future__ import annotations

import math
from operator import mul
from typing import NamedTuple


class Features(NamedTuple):
    """What speaks for the best keyframe."""

    log_odds: float  # From the DTW.
    agreement: float  # Of local structure, above the map's background.
    lasting_agreement: float
    token_agreement: float  # The same for the network's patches, where the map has them.
    progress: float  # Logarithmic: how much new ground the hypothesis has covered.
    shortfall: float  # Negative where the score drops far below the drive's usual one.


class Calibration(NamedTuple):
    """A logistic regression, and the confidence that keeps a lock."""

    weights: Features
    bias: float
    keep: float

    def confidence(self, features: Features) -> float:
        return 1 / (1 + math.exp(-sum(map(mul, self.weights, features)) - self.bias))


WITH_HOG = Calibration(Features(0.33, 14.0, 17.1, 0.0, 1.5, 0.8), bias=-2.4, keep=0.94)
WITH_TOKENS = Calibration(Features(0.37, 5.0, 0.0, 11.3, 1.58, 0.0), bias=-2.9, keep=0.87)
