"""Measure what speaks for the best keyframe: above all, that the view fits it better than it fits any other place."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Ints
from vpr_ros.descriptors.patches import Fit, patches_of, verify
from vpr_ros.route.aliasing import USUAL_ALIASING, aliases_of
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import tuning
from vpr_ros.tracking.calibration import Features
from vpr_ros.tracking.continuity import Expectation
from vpr_ros.tracking.dtw import Column
from vpr_ros.tracking.hypothesis import Hypothesis, Measures, followed
from vpr_ros.tracking.observation_model import novelty
from vpr_ros.tracking.scores import Scores


class Verification(NamedTuple):
    hypothesis: Hypothesis
    features: Features
    is_held: bool  # Whether it lies within reach of a recent lock.
    is_eligible: bool  # Whether a confidence means anything for it.
    is_steady: bool  # Whether it goes on so clearly that the next view may be routine.
    fits: tuple[Fit, Fit]  # With the keyframe, and with its rival.
    is_fresh: bool  # Whether those are this view's own.


class Verifier(NamedTuple):
    """For one view."""

    route_map: RouteMap
    scores: Scores
    column: Column
    expected: Expectation
    last: Verification | None

    def verify(self, alias_among: range, may_skip: bool) -> Verification:
        """The rival is another place of the belief, or an alias among these keyframes."""
        graph, (belief, transitions, *_), view = self.route_map.graph, self.column, self.scores.view
        best, apart = self._best()
        probability = float(belief.probabilities[apart <= tuning.SAME_PLACE].sum())
        runner_up = float(belief.probabilities[apart > 2 * tuning.SAME_PLACE].max(initial=0))
        around = belief.keyframes[apart <= 1]
        nearest = int(around[self.scores.at(around).argmax()])
        score, odds = float(self.scores.at(around).max()), math.log((probability + 1e-4) / (1 - probability + 1e-4))

        # What a hypothesis has earned under a lock must not vouch for wherever it wanders once the route is left.
        last = self.last if self.last and (self.last.is_eligible or not self.last.is_held) else None
        past = followed(self.route_map, last and last.hypothesis, best, transitions.offsets, self.expected)
        is_near, usual_score = best in self.expected.reachable, past.means.score if past.weight else score
        is_held, is_end = is_near and self.expected.is_locked, graph.is_edge(best, 1)
        is_told = is_near and not self.expected.has_locked
        is_convincing = (
            score > max(tuning.CONVINCING, tuning.STEADY * usual_score) and self.expected.cut < tuning.CUT / 2
        )
        is_steady = is_held and is_convincing and past.step is not None and not self.expected.doubt
        if is_routine := bool(may_skip and is_steady and self.last and self.last.is_steady):
            (own, rival), margin = self.last.fits if self.last else (Fit(), Fit()), 1.0
        else:
            own, rival, margin = self._compared(nearest, alias_among)
            if is_told and are_twins(own, rival):  # Only a hint can decide between them.
                rival, margin = Fit(USUAL_ALIASING), 1.0

        now = Measures(
            odds, min(score, tuning.NEUTRAL + tuning.MOST_FOR), own.inliers, _log(own.inliers), _log(rival.inliers)
        )
        hypothesis = past.extended(now, novelty(view), margin, may_reverse=transitions.offsets[0] < 0)
        means = hypothesis.means
        features = Features(
            odds=odds,
            lead=math.log((probability + 1e-3) / (runner_up + 1e-3)),
            score_drop=min(0.0, math.log(max(score, 0.5) / max(usual_score, 0.5))),
            inliers=now.inliers,
            fit=now.fit,
            rival_fit=now.rival_fit,
            advantage=min(now.fit - now.rival_fit, 1.0),
            aliasing=_log(view.submap.aliasing),
            fit_drop=min(0.0, now.fit - _log(means.inliers)),
            mean_odds=means.odds,
            mean_inliers=means.inliers,
            mean_rival_fit=means.rival_fit,
            total_advantage=hypothesis.totals.fit - hypothesis.totals.rival_fit,
            run=math.log1p(hypothesis.run),
            searched=0.0 if is_near else math.log1p(hypothesis.searched / 2),
            stall=hypothesis.stall,
            overrun=hypothesis.stall * is_end,
            leap=min(max(0, abs(abs(hypothesis.step or 0) - 1) - 1) / self.route_map.slack, 3.0),
            cut=self.expected.cut,
            doubt=math.log1p(self.expected.doubt),
            is_new=hypothesis.step is None,
            is_told=is_told,
            is_end=is_end,
            is_isolated=is_end and graph.is_edge(best, -1),
        )
        # Beside another submap's places, all of a corridor looks like one. So only its own can make a lock.
        is_in_submap = any(copy in view.submap.keyframes for copy in graph.links.copies(best))
        is_believed = odds > tuning.LEAST_ODDS
        is_eligible = (is_believed or own.inliers > tuning.LEAST_INLIERS) if is_held else is_believed and is_in_submap
        return Verification(hypothesis, features, is_held, is_eligible, is_steady, (own, rival), not is_routine)

    def _best(self) -> tuple[int, Ints]:
        """The likeliest keyframe, and how far the belief's others are from it.

        Where scores are too high for the DTW to tell apart, it is the closest of its neighbours.
        """
        graph, (keyframes, probabilities, _) = self.route_map.graph, self.column.belief
        best = int(keyframes[probabilities.argmax()])
        apart = graph.apart(best, keyframes)
        scores = self.scores.at(around := keyframes[apart <= 2])
        if (closest := int(around[scores.argmax()])) != best and scores.max() > tuning.NEUTRAL + tuning.MOST_FOR:
            return closest, graph.apart(closest, keyframes)
        return best, apart

    def _compared(self, keyframe: int, alias_among: range) -> tuple[Fit, Fit, float]:
        """The view's fits with the keyframe and with its rival, and its margin over the rival's score."""
        graph, believed, view = self.route_map.graph, self.column.belief.keyframes, self.scores.view
        aliases = aliases_of(graph, self.route_map.codes, keyframe, alias_among)
        others, patches = np.append(aliases, believed[graph.is_elsewhere(keyframe, believed)]), patches_of(view.grids)
        compared = np.append(keyframe, others[np.argsort(self.scores.at(others))[-1:]])
        stacks, (score, *rival_score) = (
            view.submap.grids(self.scores.best_appearances(compared)),
            self.scores.at(compared),
        )
        own, *rival = (
            verify({name: each[at] for name, each in stacks.items()}, patches) for at in range(len(compared))
        )
        margin = (score - sum(rival_score)) / (tuning.CLEAR_MARGIN * max(score, 1))
        return own, rival[0] if rival else Fit(view.submap.aliasing), min(max(float(margin), -1.0), 1.0)


def are_twins(own: Fit, rival: Fit) -> bool:
    """Whether the view fits two places well, and equally well."""
    return min(own.inliers, rival.inliers) > tuning.TWINS * max(own.inliers, rival.inliers, 0.5)


def _log(inliers: float) -> float:
    return math.log(inliers + tuning.CHANCE_INLIERS)
