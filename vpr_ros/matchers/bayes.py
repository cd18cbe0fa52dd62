"""The topological Bayes filter of Xu, Sünderhauf and Milford, with a chance of starting anew."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.matchers.contract import Guess
from vpr_ros.matchers.merits import stands_out

CONTRAST = 5.0  # How much likelier the first view is at its nearest 2.5% of keyframes than at its farthest.
STEPS = (-2, 10)  # From and to, all equally likely.
RESTART = 0.001
AROUND = 6  # Keyframes to either side whose belief makes up the confidence.


class Bayes:
    def __init__(self, contrast: float = CONTRAST, steps: tuple[int, int] = STEPS, restart: float = RESTART) -> None:
        self._contrast, self._steps, self._restart = contrast, steps, restart
        self.belief: Floats = np.empty(0)

    def guess(self, similarities: Floats) -> Guess:
        distances = np.sqrt(2 - 2 * similarities)
        if not self.belief.size:
            self._sharpness = np.log(self._contrast) / (np.ptp(np.quantile(distances, (0.025, 0.975))) + 1e-6)
            self.belief = np.ones(len(distances))
        first, last = self._steps
        moved = np.convolve(self.belief, np.ones(last - first + 1))[-first:][: len(distances)]
        prior = (1 - self._restart) * moved / (moved.sum() + 1e-300) + self._restart / len(moved)
        self.belief = prior * np.exp(-self._sharpness * (distances - distances.min()))
        self.belief /= self.belief.sum()

        best = int(self.belief.argmax())
        near = np.arange(max(0, best - AROUND), min(len(distances), best + AROUND + 1))
        place = round(float(np.average(near, weights=self.belief[near])))
        return Guess(place, min(1.0, float(self.belief[near].sum())), stands_out(np.log(self.belief + 1e-300), best))

    def reset(self) -> None:
        self.belief = np.empty(0)
