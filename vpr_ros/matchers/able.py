"""ABLE-M (Arroyo and others): the descriptors of the last views, strung together, against every such run of the map.

Its distance is the sum of the single views' distances, so any descriptor will do. A run of one is nearest neighbour.
"""

from __future__ import annotations

from collections import deque

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.matchers.contract import Guess
from vpr_ros.matchers.merits import delayed, stands_out

LENGTH = 3


class Able:
    def __init__(self, length: int = LENGTH) -> None:
        self._recent: deque[Floats] = deque(maxlen=length)

    def guess(self, similarities: Floats) -> Guess:
        self._recent.appendleft(similarities)
        merits = np.mean([delayed(column, age) for age, column in enumerate(self._recent)], axis=0)
        best = int(merits.argmax())
        return Guess(best, (1 + float(merits[best])) / 2, stands_out(merits, best))

    def reset(self) -> None:
        self._recent.clear()
