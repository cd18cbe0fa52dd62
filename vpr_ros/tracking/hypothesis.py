"""The DTW's best keyframe, followed from view to view for as long as it goes on as a robot can."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Ints
from vpr_ros.route.graph import Graph
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import tuning
from vpr_ros.tracking.continuity import Expectation
from vpr_ros.tracking.dtw import Belief
from vpr_ros.tracking.running_mean import RunningMean
from vpr_ros.tracking.scores import Scores
from vpr_ros.tracking.verification import Inliers, Verification

EMPTY = RunningMean(tuning.HALF_LIFE)


class Best(NamedTuple):
    keyframe: int  # The likeliest.
    nearest: int  # Of it and its two neighbours, the one that scores best.
    score: float  # That one's.
    odds: float  # Logarithmic, of the place.


class Hypothesis(NamedTuple):
    """Lengths are in novel views."""

    keyframe: int
    searched: float  # Without a lock, before it began.
    step: int | None = None  # Keyframes since the last view. None if it is new.
    behind: int = 0  # Keyframes behind the farthest that it has reached.
    run: float = 0.0  # For which it has advanced.
    stall: float = 0.0  # Since it last did.
    score: RunningMean = EMPTY
    advantage: RunningMean = EMPTY  # By patches or by points, whichever is clearer.
    # Of patches.
    fit: RunningMean = EMPTY
    rival_fit: RunningMean = EMPTY
    rarity: RunningMean = EMPTY
    # Of points.
    outliers: RunningMean = EMPTY
    rival_point_fit: RunningMean = EMPTY

    def is_borne_out(self, score: float) -> bool:
        """Whether a view with this score is a convincing next one."""
        return self.step is not None and score > max(tuning.CONVINCING, tuning.STEADY * self.score.mean)

    def advanced(self, novelty: float, may_reverse: bool) -> Hypothesis:
        step = self.step or 0
        has_advanced = step > self.behind or (step < 0 and may_reverse)
        return self._replace(
            behind=0 if may_reverse else max(0, self.behind - step),
            run=min(self.run + novelty * has_advanced, tuning.LONGEST_RUN),
            stall=0.0 if has_advanced or self.step is None else min(self.stall + novelty, tuning.LONGEST_STALL),
        )

    def measured(self, novelty: float, score: float, verification: Verification, points: Inliers | None) -> Hypothesis:
        patches = verification.patches
        advantage = patches.advantage(tuning.CLEAR_ADVANTAGE)
        values = {"score": score, "fit": patches.fit, "rival_fit": patches.rival_fit, "rarity": verification.fit.rarity}
        if points:
            advantage = max(advantage, points.advantage(tuning.CLEAR_POINT_ADVANTAGE))
            values |= {"outliers": 1 - points.own, "rival_point_fit": points.rival_fit}
        means = {name: getattr(self, name).faded(novelty) for name in ("outliers", "rival_point_fit")}
        means |= {name: getattr(self, name).added(value, novelty) for name, value in values.items()}
        return self._replace(advantage=self.advantage.added(advantage, novelty), **means)


def best_of(graph: Graph, belief: Belief, scores: Scores) -> Best:
    """Where scores are too high for the DTW to tell apart, the highest decides."""
    keyframes, probabilities, highest = belief.keyframes, belief.probabilities, tuning.NEUTRAL + tuning.MOST_FOR
    best = int(keyframes[probabilities.argmax()])
    apart = graph.apart(best, keyframes)
    probability, around = probabilities[apart <= tuning.SAME_PLACE].sum(), keyframes[apart <= 2]
    odds = math.log((probability + 1e-4) / (1 - probability + 1e-4))
    if (found := scores.at(around)).max() > highest:
        return Best(best := int(around[found.argmax()]), best, highest, odds)
    found = np.where(apart[apart <= 2] <= 1, found, -np.inf)
    return Best(best, int(around[found.argmax()]), float(found.max()), odds)


def followed(route_map: RouteMap, last: Hypothesis | None, best: int, steps: Ints, expected: Expectation) -> Hypothesis:
    """The last hypothesis, if one of these steps takes it near the best keyframe, and else a new one."""
    step, slack = route_map.graph.steps_between(last.keyframe, best) if last else None, route_map.slack
    searched = min(expected.doubt, tuning.LONGEST_SEARCH)
    if not last or step is None or not steps[0] - slack <= step <= steps[-1] + slack:
        return Hypothesis(best, searched)
    return last._replace(
        keyframe=best, searched=min(last.searched, searched), step=step, behind=min(last.behind, slack)
    )
