"""The teach run decides between places while it can.

A drive teaches only where it was tracked. Its appearances then fit the next drive like it better than any recorded one,
also at a look-alike of a place that it left out. So the teach run is followed alone too, and where that points to
one place, what was learned elsewhere does not count.
"""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Ints
from vpr_ros.route.graph import Graph
from vpr_ros.tracking import tuning
from vpr_ros.tracking.dtw import OnlineDtw, Transitions
from vpr_ros.tracking.observation_model import likelihood_ratios
from vpr_ros.tracking.scores import Scores, Trust

AROUND = 8  # Keyframes.


class TeachRunFilter:
    def __init__(self, graph: Graph, start: Ints) -> None:
        self._graph, self._dtw = graph, OnlineDtw(graph, start)

    def update(self, scores: Scores, transitions: Transitions, candidates: Ints) -> Trust:
        """Returns the trust in learned appearances, for the next view."""
        ratios = likelihood_ratios(scores.view, scores.recorded_at, tuning.UNVERIFIED_NEUTRAL)
        keyframes, probabilities, _ = self._dtw.extend(transitions, ratios, candidates)
        best = int(keyframes[probabilities.argmax()])
        probability = float(probabilities[self._graph.apart(best, keyframes) <= AROUND].sum())
        return lambda others: np.where(self._graph.apart(best, others) <= AROUND, 1.0, 1 - probability)
