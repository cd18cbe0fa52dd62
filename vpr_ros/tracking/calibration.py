"""From the features of a hypothesis to its confidence.

An answer can be wrong in several ways, and evidence against one says little against another. So each way has a logistic
regression of its own, and the confidence is the probability that none applies: a noisy-OR model.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from operator import mul
from pathlib import Path
from typing import NamedTuple

WEIGHTS = Path(__file__).with_suffix(".json")  # Written by tools/fit_confidence.py.


class Features(NamedTuple):
    """What speaks for the best keyframe and against it. A fit is the logarithm of a share of inliers."""

    # From the DTW and the scores.
    odds: float = 0.0  # Logarithmic.
    score: float = 0.0
    # From geometry: with the keyframe, and with its rival, the other place that scores best.
    inliers: float = 0.0
    fit: float = 0.0
    advantage: float = 0.0  # The fit less the rival's, up to a limit.
    recent_advantage: float = 0.0
    recent_drop: float = 0.0  # How far the recent fit falls short of the last lock's.
    sudden_drop: float = 0.0  # The same for this view's, times the share of the usual overlap that the views lack.
    # From the hypothesis's past.
    shortfall: float = (
        0.0  # The share of inliers that it has lacked against the last lock. A clear advantage lessens it.
    )
    mean_advantage: float = 0.0
    mean_rival_fit: float = 0.0  # By patches.
    least_rival_fit: float = 0.0  # By patches or by points, whichever is poorer.
    mean_outliers: float = 0.0  # The share of its keyframes' points. It is 0 in a map without pictures.
    mean_rarity: float = 0.0  # Above 0 if its inliers are the patches that its aliases lack.
    run: float = 0.0  # Logarithmic: the novel views for which it has advanced.
    searched: float = 0.0  # Logarithmic: the novel views without a lock before it began. Each was a chance to err.
    stall: float = 0.0  # The novel views since it last advanced.
    overrun: float = 0.0  # The same, where the teach run ends.
    # From continuity and the map's graph. Those that begin with "is" are 0 or 1.
    doubt: float = 0.0  # Logarithmic.
    is_continuous: float = 0.0  # It lies within reach of the last lock, with no cut or blind spell since.
    is_told: float = 0.0  # The robot was said to be here.
    is_isolated: float = 0.0  # It has a gap on both sides, as a test card does.
    bias: float = 1.0


class Calibration(NamedTuple):
    """For each way to be wrong, the weights of the evidence against it."""

    chance: Features  # A new lock may rest on an accidental similarity,
    alias: Features  # on a look-alike,
    replica: Features  # or on a place with the very same plan and other contents, such as another floor.
    jump: Features  # Under a lock that is held, the robot may have been moved,
    departure: Features  # or have driven off the route.

    @classmethod
    def of(cls, descriptors: Iterable[str]) -> Calibration:
        weights = json.loads(WEIGHTS.read_text())["fused" if "dino" in descriptors else "hog"]
        return cls(*(Features(**weights[each]) for each in cls._fields))

    def confidence(self, features: Features, is_held: bool) -> float:
        ways = (self.jump, self.departure) if is_held else (self.chance, self.alias, self.replica)
        return math.prod(1 / (1 + math.exp(-sum(map(mul, weights, features)))) for weights in ways)
