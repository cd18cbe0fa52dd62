"""A linear support vector machine for each keyframe, against the other places that resemble it most."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.svm import SVC

from vpr_ros.arrays import Floats
from vpr_ros.errors import VprError
from vpr_ros.evaluation.baselines.contract import Guess, stands_out
from vpr_ros.route.graph import EXCLUSION_RADIUS

NEGATIVES = 100
PENALTY = 100.0
MOST_KEYFRAMES = 20_000


class Svm:
    """Each machine is a weighted sum of keyframes, so it needs only a view's similarities with those."""

    def __init__(self, count: int, kernel_of: Callable[[], Floats]) -> None:
        if not 2 * EXCLUSION_RADIUS + 2 <= count <= MOST_KEYFRAMES:
            raise VprError(
                f"svm needs a map of {2 * EXCLUSION_RADIUS + 2} to {MOST_KEYFRAMES:,} keyframes, not {count:,}"
            )
        kernel, places = kernel_of(), np.arange(count)
        weights, supports, self._biases = [], [], np.zeros(count)
        for place in places:
            others = places[np.abs(places - place) > EXCLUSION_RADIUS]
            hardest = others[np.argsort(-kernel[place, others])[:NEGATIVES]]
            samples = np.append(place, hardest)
            part = kernel[np.ix_(samples, samples)]
            machine = SVC(C=PENALTY, kernel="precomputed", class_weight="balanced")
            machine.fit(part, samples == place)
            support, coefficients = machine.support_, machine.dual_coef_[0]
            # As distances from their hyperplanes, different machines' scores can be compared.
            length = np.sqrt(max(1e-12, coefficients @ part[np.ix_(support, support)] @ coefficients))
            weights.append(coefficients / length)
            supports.append(samples[support])
            self._biases[place] = machine.intercept_[0] / length
        starts = np.cumsum([0, *map(len, supports)])
        self._weights = csr_matrix((np.concatenate(weights), np.concatenate(supports), starts), (count, count))

    def guess(self, similarities: Floats) -> Guess:
        margins = self._weights @ similarities + self._biases
        best = int(margins.argmax())
        return Guess(best, float(1 + np.tanh(margins[best])) / 2, stands_out(margins, best))

    def reset(self) -> None:
        """It remembers nothing of a drive."""
