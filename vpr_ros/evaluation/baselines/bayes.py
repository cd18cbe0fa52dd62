"""The topological Bayes filter of Xu, Sünderhauf and Milford, with a chance of starting anew."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.evaluation.baselines.contract import Guess

CONTRAST = 50.0  # How much likelier the first view is at its nearest 2.5% of keyframes than at its farthest.
LONGEST_STEP = 3  # All up to it are equally likely.
RESTART = 0.03
CONVERGED = 0.95
AROUND = 6  # Keyframes to either side whose belief makes up the confidence.


class Bayes:
    def __init__(self) -> None:
        self.belief: Floats = np.empty(0)

    def guess(self, similarities: Floats) -> Guess:
        distances = np.sqrt(2 - 2 * similarities)
        if not self.belief.size:
            self._sharpness = np.log(CONTRAST) / (np.ptp(np.quantile(distances, (0.025, 0.975))) + 1e-6)
            self.belief = np.ones(len(distances))
        moved = np.convolve(self.belief, np.ones(LONGEST_STEP + 1))[: len(distances)]
        prior = (1 - RESTART) * moved / (moved.sum() + 1e-300) + RESTART / len(moved)
        self.belief = prior * np.exp(-self._sharpness * (distances - distances.min()))
        self.belief /= self.belief.sum()

        best = int(self.belief.argmax())
        near = np.arange(max(0, best - AROUND), min(len(distances), best + AROUND + 1))
        place = round(float(np.average(near, weights=self.belief[near])))
        confidence = min(1.0, float(self.belief[near].sum()))
        return Guess(place, confidence, confidence > CONVERGED)

    def reset(self) -> None:
        self.belief = np.empty(0)
