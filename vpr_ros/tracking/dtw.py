"""Online dynamic time warping over live hypotheses.

A column is one frame's slice of the DTW table. Paths are summed, not minimized, so that a column is a
probability distribution. Beside the keyframes stands one off-route state; from it, and by a rare jump,
a path may begin anywhere.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.route.graph import NOWHERE, Graph

JUMP, LEAVE, RETURN = 0.015, 0.003, 0.02  # Chances at each view.
START_ON_ROUTE, HINT_TRUST = 0.5, 0.98
CROSS_GAP = 0.35
WINDOW = 24
LIVE, NEGLIGIBLE = 32, 5e-5
PROMISING, RIVALLING = 3.0, 0.01  # The evidence that earns a new candidate its history, and its share of the best.
HISTORY, HISTORY_REACH = 3, 8  # The views that are aligned, and with how many keyframes behind.

# For any keyframes, how much likelier a view is there than off the route.
Evidence = Callable[[Ints], Floats]
# For any keyframes, how much likelier than on average a path is to begin there.
Prior = Callable[[Ints], Floats | float]


class Steps(NamedTuple):
    """How many keyframes the robot may have advanced, and for keyframes and their targets, the chance of each step."""

    offsets: Ints
    chances: Callable[[Ints, Ints], Floats]


class Column(NamedTuple):
    keyframes: Ints  # In rising order.
    masses: Floats
    off_route: float


class Slice(NamedTuple):
    """A column of the window, and what it takes to compute more of it later."""

    column: Column
    steps: Steps
    evidence: Evidence
    entering: float  # The mass of the paths that begin at any one keyframe.
    total: float  # What the column was divided by.


class OnlineDtw:
    def __init__(self, graph: Graph, start: Ints, prior: Prior = lambda _keyframes: 1.0) -> None:
        """`start` holds the keyframes among which the robot is said to be, if any."""
        self._graph, self._prior = graph, prior
        share = HINT_TRUST if len(start) else 0.0
        self._start = Column(start, np.full(len(start), share / max(1, len(start))), 1 - share)
        self.window: deque[Slice] = deque(maxlen=WINDOW)

    def extend(self, steps: Steps, evidence: Evidence, candidates: Ints) -> Column:
        """Add one column, for the keyframes that live hypotheses reach and for the candidates."""
        live = _pruned(self.window[-1]) if self.window else self._start
        on_route, returning = live.masses.sum(), live.off_route * (RETURN if self.window else START_ON_ROUTE)
        entering = (returning + JUMP * on_route) / len(self._graph)
        targets, flows = self._advance(live.keyframes, live.masses, steps)
        off_route = live.off_route - returning + (1 - JUMP) * on_route - flows.sum()

        keyframes = np.union1d(targets, candidates)
        arriving, ratios = _gathered(targets, flows, keyframes), evidence(keyframes)
        newcomer = np.argmax(ratios * (arriving == 0))
        if self.window and not arriving[newcomer] and ratios[newcomer] > max(PROMISING, RIVALLING * ratios.max()):
            arriving[newcomer] = self._history(keyframes[[newcomer]], steps)

        masses = (arriving + entering * self._prior(keyframes)) * ratios
        total = masses.sum() + off_route
        column = Column(keyframes, masses / total, off_route / total)
        self.window.append(Slice(column, steps, evidence, entering, total))
        return column

    def path(self) -> list[int]:
        """The likeliest way to the best keyframe: one keyframe for each of the window's last views."""
        columns = [each.column for each in self.window]
        path = [int(columns[-1].keyframes[columns[-1].masses.argmax()])] if columns else []
        for before, after in zip(columns[-2::-1], reversed(self.window), strict=False):
            targets = self._graph.ahead(before.keyframes, after.steps.offsets)
            flows = before.masses * (after.steps.chances(before.keyframes, targets) * (targets == path[0])).sum(axis=1)
            if flows.max() <= after.entering:  # The path began here.
                break
            path.insert(0, int(before.keyframes[flows.argmax()]))
        return path

    def _history(self, newcomer: Ints, steps: Steps) -> float:
        """Align the last views to the keyframes behind the best new candidate, which so enters with its past."""
        behind = np.arange(-HISTORY_REACH, 1 + HISTORY_REACH * int(steps.offsets[0] < 0))
        band = np.unique(self._graph.ahead(newcomer, behind))
        band = band[band != NOWHERE]
        masses = np.zeros(len(band))
        for past in list(self.window)[-HISTORY:]:
            arriving = _gathered(*self._advance(band, masses, past.steps), band)
            masses = (arriving + past.entering * self._prior(band)) * past.evidence(band) / past.total
        return float(_gathered(*self._advance(band, masses, steps), newcomer)[0])

    def _advance(self, keyframes: Ints, masses: Floats, steps: Steps) -> tuple[Ints, Floats]:
        """Where the masses go, and how much of them. What runs off a route's end or into a gap is left out."""
        keyframes, masses = self._graph.shared_out(keyframes, masses, steps.offsets)
        targets, stretches = self._graph.ahead(keyframes, steps.offsets), self._graph.stretches
        flows = (1 - JUMP - LEAVE) * masses[:, None] * steps.chances(keyframes, targets)
        flows[stretches[targets] != stretches[keyframes][:, None]] *= CROSS_GAP
        return targets[targets != NOWHERE], flows[targets != NOWHERE]


def _gathered(targets: Ints, flows: Floats, keyframes: Ints) -> Floats:
    """The sum of the flows into each of the keyframes, which are in rising order."""
    slots = np.searchsorted(keyframes, targets)
    hits = keyframes.take(slots, mode="clip") == targets
    return np.bincount(slots[hits], flows[hits], len(keyframes)).astype(float)


def _pruned(last: Slice) -> Column:
    """In a large map every path starts faint, so none that has gained on a new one is negligible."""
    column = last.column
    kept = column.masses.argsort()[-LIVE:]
    kept = kept[column.masses[kept] > min(NEGLIGIBLE, last.entering)]
    return Column(column.keyframes[kept], column.masses[kept], column.off_route)
