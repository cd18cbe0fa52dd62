"""The published methods that match a short sequence of the latest views."""

from __future__ import annotations

from collections import deque

import numpy as np
from scipy.ndimage import uniform_filter1d

from vpr_ros.arrays import Floats
from vpr_ros.evaluation.baselines.contract import Guess, runner_up, stands_out

ABLE_LENGTH, SEQSLAM_LENGTH = 3, 5  # Views.
WINDOW = 101  # Keyframes.
SPEEDS = (0.4, 0.7, 1.0, 1.5, 2.0, 3.0)


class Able:
    """ABLE-M (Arroyo and others): the last views, strung together, against every such run of the map.

    Its distance is the sum of the views' distances, so any descriptor will do. A run of one is nearest neighbour.
    """

    def __init__(self, length: int = ABLE_LENGTH) -> None:
        self._recent: deque[Floats] = deque(maxlen=length)

    def guess(self, similarities: Floats) -> Guess:
        self._recent.appendleft(similarities)
        scores = np.mean([delayed(column, age) for age, column in enumerate(self._recent)], axis=0)
        best = int(scores.argmax())
        return Guess(best, (1 + float(scores[best])) / 2, stands_out(scores, best))

    def reset(self) -> None:
        self._recent.clear()


class SeqSlam:
    """SeqSLAM (Milford and Wyeth): the most similar straight line through the last views, after local contrast."""

    def __init__(self, length: int = SEQSLAM_LENGTH) -> None:
        self._recent: deque[Floats] = deque(maxlen=length)

    def guess(self, similarities: Floats) -> Guess:
        self._recent.appendleft(self._enhanced(similarities))
        lines = [
            np.mean([delayed(column, round(speed * age)) for age, column in enumerate(self._recent)], axis=0)
            for speed in SPEEDS
        ]
        scores = np.max(lines, axis=0)
        best = int(scores.argmax())
        # The authors' measure is the ratio of the two best differences. None can lie further below its window's mean.
        lowest = np.sqrt(WINDOW)
        ratio = (lowest - scores[best]) / (lowest - runner_up(scores, best))
        return Guess(best, 1 - float(ratio), stands_out(scores, best))

    def reset(self) -> None:
        self._recent.clear()

    def _enhanced(self, values: Floats) -> Floats:
        mean, square = (uniform_filter1d(each, WINDOW) for each in (values, np.square(values)))
        return np.asarray((values - mean) / np.sqrt(np.maximum(square - np.square(mean), 1e-12)))


def delayed(values: Floats, places: int) -> Floats:
    """What each place's predecessor so many places back holds; before the route's start, the mean."""
    places = min(places, len(values))
    return np.append(np.full(places, values.mean()), values[: len(values) - places])
