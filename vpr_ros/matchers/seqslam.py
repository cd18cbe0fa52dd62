"""SeqSLAM (Milford and Wyeth): the straight line through the last views that is most similar, after local contrast."""

from __future__ import annotations

from collections import deque

import numpy as np
from scipy.ndimage import uniform_filter1d

from vpr_ros.arrays import Floats
from vpr_ros.matchers.contract import Guess
from vpr_ros.matchers.merits import delayed, runner_up, stands_out

LENGTH, WINDOW = 5, 101  # In views, and in keyframes.
SPEEDS = (0.4, 0.7, 1.0, 1.5, 2.0, 3.0)


class SeqSlam:
    def __init__(self, length: int = LENGTH) -> None:
        self._recent: deque[Floats] = deque(maxlen=length)

    def guess(self, similarities: Floats) -> Guess:
        self._recent.appendleft(self._enhanced(similarities))
        lines = [
            np.mean([delayed(column, round(speed * age)) for age, column in enumerate(self._recent)], axis=0)
            for speed in SPEEDS
        ]
        merits = np.max(lines, axis=0)
        best = int(merits.argmax())
        # The authors' measure is the ratio of the two best differences. None can lie further below its window's mean.
        lowest = np.sqrt(WINDOW)
        ratio = (lowest - merits[best]) / (lowest - runner_up(merits, best))
        return Guess(best, 1 - float(ratio), stands_out(merits, best))

    def reset(self) -> None:
        self._recent.clear()

    def _enhanced(self, values: Floats) -> Floats:
        mean, square = (uniform_filter1d(each, WINDOW) for each in (values, np.square(values)))
        return np.asarray((values - mean) / np.sqrt(np.maximum(square - np.square(mean), 1e-12)))
