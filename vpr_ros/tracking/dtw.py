"""Online dynamic time warping.

Paths are summed, not minimized, which makes this the forward pass of a hidden Markov model: a column of the table is a
belief over the keyframes and one off-route state. From that state, and by a rare jump, a path may begin anywhere.
Only a beam of the likeliest keyframes is carried from column to column.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.route.graph import NOWHERE, Graph
from vpr_ros.tracking import tuning

WINDOW = 24
PROMISING = 3.0
RIVALLING = 0.01
HISTORY, HISTORY_REACH = 3, 8  # The views that are aligned, and with how many keyframes behind.

# For any keyframes, how much likelier a view is there than off the route.
LikelihoodRatios = Callable[[Ints], Floats]
# For any keyframes, how much likelier than on average a path is to begin there.
Prior = Callable[[Ints], Floats]


class Transitions(NamedTuple):
    """How many keyframes the robot may have advanced, and for keyframes and their targets, each step's probability."""

    offsets: Ints
    probabilities: Callable[[Ints, Ints], Floats]


class Belief(NamedTuple):
    keyframes: Ints  # In rising order.
    probabilities: Floats
    off_route: float


class Column(NamedTuple):
    """A column of the window, and what it takes to compute more of it later."""

    belief: Belief
    transitions: Transitions
    likelihood_ratios: LikelihoodRatios
    prior: Prior
    entering: float  # The probability of the paths that begin at any one keyframe.
    total: float  # What the column was divided by.


def best_path(graph: Graph, window: Sequence[Column]) -> list[int]:
    """The likeliest way to the best keyframe: one keyframe for each of the window's last views."""
    path = [int(last.belief.keyframes[last.belief.probabilities.argmax()]) for last in list(window)[-1:]]
    for after, (before, *_) in pairwise(reversed(window)):
        targets = graph.ahead(before.keyframes, after.transitions.offsets)
        flows = before.probabilities * (
            after.transitions.probabilities(before.keyframes, targets) * (targets == path[0])
        ).sum(1)
        if flows.max() <= after.entering:  # The path began here.
            break
        path.insert(0, int(before.keyframes[flows.argmax()]))
    return path


class OnlineDtw:
    def __init__(self, graph: Graph, start: Ints) -> None:
        """`start` holds the keyframes among which the robot is said to be, if any."""
        self._graph = graph
        share = tuning.HINT_TRUST if len(start) else 0.0
        self._start = Belief(start, np.full(len(start), share / max(1, len(start))), 1 - share)
        self.window: deque[Column] = deque(maxlen=WINDOW)

    def extend(
        self,
        transitions: Transitions,
        likelihood_ratios: LikelihoodRatios,
        candidates: Ints,
        prior: Prior = np.ones_like,
    ) -> Belief:
        """Add one column, for the keyframes that live hypotheses reach and for the candidates."""
        live = _pruned(self.window[-1]) if self.window else self._start
        on_route, returning = (
            live.probabilities.sum(),
            live.off_route * (tuning.RETURN if self.window else tuning.START_ON_ROUTE),
        )
        entering = (returning + tuning.JUMP * on_route) / len(self._graph)
        targets, flows = self._advance(live.keyframes, live.probabilities, transitions)
        off_route = live.off_route - returning + (1 - tuning.JUMP) * on_route - flows.sum()

        keyframes = np.union1d(targets, candidates)
        arriving, ratios = _gathered(targets, flows, keyframes), likelihood_ratios(keyframes)
        newcomer = np.argmax(ratios * (arriving == 0))
        if self.window and not arriving[newcomer] and ratios[newcomer] > max(PROMISING, RIVALLING * ratios.max()):
            arriving[newcomer] = self._history(keyframes[[newcomer]], transitions)

        probabilities = (arriving + entering * prior(keyframes)) * ratios
        total = probabilities.sum() + off_route
        belief = Belief(keyframes, probabilities / total, off_route / total)
        self.window.append(Column(belief, transitions, likelihood_ratios, prior, entering, total))
        return belief

    def _history(self, newcomer: Ints, transitions: Transitions) -> float:
        """Align the last views to the keyframes behind the best new candidate, which so enters with its past."""
        behind = np.arange(-HISTORY_REACH, 1 + HISTORY_REACH * int(transitions.offsets[0] < 0))
        band = np.unique(self._graph.ahead(newcomer, behind))
        band = band[band != NOWHERE]
        probabilities = np.zeros(len(band))
        for past in list(self.window)[-HISTORY:]:
            arriving = _gathered(*self._advance(band, probabilities, past.transitions), band)
            probabilities = (arriving + past.entering * past.prior(band)) * past.likelihood_ratios(band) / past.total
        return float(_gathered(*self._advance(band, probabilities, transitions), newcomer)[0])

    def _advance(self, keyframes: Ints, probabilities: Floats, transitions: Transitions) -> tuple[Ints, Floats]:
        """Where the probability flows, and how much. What runs off a route's end or into a gap is left out."""
        keyframes, probabilities = self._graph.shared_out(keyframes, probabilities, transitions.offsets)
        targets, stretches = self._graph.ahead(keyframes, transitions.offsets), self._graph.stretches
        flows = (
            (1 - tuning.JUMP - tuning.LEAVE) * probabilities[:, None] * transitions.probabilities(keyframes, targets)
        )
        flows[stretches[targets] != stretches[keyframes][:, None]] *= tuning.CROSS_GAP
        return targets[targets != NOWHERE], flows[targets != NOWHERE]


def _gathered(targets: Ints, flows: Floats, keyframes: Ints) -> Floats:
    """The sum of the flows into each of the keyframes, which are in rising order."""
    slots = np.searchsorted(keyframes, targets)
    hits = keyframes.take(slots, mode="clip") == targets
    return np.bincount(slots[hits], flows[hits], len(keyframes)).astype(float)


def _pruned(last: Column) -> Belief:
    """In a large map every path starts faint, so none that has gained on a new one is negligible."""
    belief = last.belief
    kept = belief.probabilities.argsort()[-tuning.BEAM :]
    kept = kept[belief.probabilities[kept] > min(tuning.NEGLIGIBLE, last.entering)]
    return Belief(belief.keyframes[kept], belief.probabilities[kept], belief.off_route)
