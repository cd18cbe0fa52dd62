"""From the features of a hypothesis to its confidence, by logistic regression."""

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
    odds: float = 0.0  # Logarithmic, as are the next two.
    lead: float = 0.0  # Over the likeliest other place.
    score_drop: float = 0.0  # How far the z-score falls short of the hypothesis's usual one.
    # From geometry: with the keyframe, and with the other place that scores best.
    inliers: float = 0.0
    fit: float = 0.0
    rival_fit: float = 0.0
    advantage: float = 0.0  # The first fit less the second, up to a limit.
    aliasing: float = 0.0  # The fit of the submap's usual keyframe with its best alias.
    # From the hypothesis's past.
    fit_drop: float = 0.0  # How far the fit falls short of the hypothesis's usual one.
    mean_odds: float = 0.0
    mean_inliers: float = 0.0
    mean_rival_fit: float = 0.0
    total_advantage: float = 0.0  # Grows towards the mean advantage as views come in.
    run: float = 0.0  # Logarithmic: the novel views for which it has advanced and beaten its rival.
    searched: float = 0.0  # Logarithmic: the novel views without a lock before it began. Each was a chance to err.
    stall: float = 0.0  # The novel views since it last advanced.
    overrun: float = 0.0  # The same, where the teach run ends.
    leap: float = 0.0  # How unusual its last step was.
    # From continuity and the map's graph. Those that begin with "is" are 0 or 1.
    cut: float = 0.0
    doubt: float = 0.0  # Logarithmic.
    is_new: float = 0.0
    is_told: float = 0.0  # The robot was said to be here.
    is_end: float = 0.0  # The teach run ends here, or has a gap.
    is_isolated: float = 0.0  # It has one on both sides, as a test card does.
    bias: float = 1.0


class Calibration(NamedTuple):
    """The weights for making a lock, and for holding one."""

    locking: Features
    holding: Features

    @classmethod
    def of(cls, descriptors: Iterable[str]) -> Calibration:
        weights = json.loads(WEIGHTS.read_text())["fused" if "dino" in descriptors else "hog"]
        return cls(*(Features(**weights[each]) for each in cls._fields))

    def confidence(self, features: Features, is_held: bool) -> float:
        return 1 / (1 + math.exp(-sum(map(mul, self.holding if is_held else self.locking, features))))
