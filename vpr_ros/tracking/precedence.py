"""The recording decides between places while it can.

A drive teaches only where it was tracked. Its appearances then fit the next drive like it better than any recorded one,
also at a look-alike of a place that it left out. So the recording is followed alone too, and where that points to
one place, what was learned elsewhere does not count.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.route.graph import Graph
from vpr_ros.tracking import evidence
from vpr_ros.tracking.dtw import OnlineDtw, Prior, Steps
from vpr_ros.tracking.similarity import View

AROUND = 8  # Keyframes.


class Precedence:
    def __init__(self, graph: Graph, start: Ints, prior: Prior) -> None:
        self._graph, self._dtw = graph, OnlineDtw(graph, start, prior)
        self.trust: Callable[[Ints], Floats] = np.ones_like  # For the next view.

    def follow(self, view: View, steps: Steps, candidates: Ints) -> None:
        keyframes, masses, _ = self._dtw.extend(steps, evidence.weigh(view, view.recorded_scores), candidates)
        best = int(keyframes[masses.argmax()])
        mass = float(masses[self._graph.apart(best, keyframes) <= AROUND].sum())
        self.trust = lambda others: np.where(self._graph.apart(best, others) <= AROUND, 1.0, 1 - mass)
