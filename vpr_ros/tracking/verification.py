"""Measure what speaks for the best keyframe: above all, that the view fits it better than it fits any other place."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from vpr_ros.descriptors.patches import Fit, patches_of, verify
from vpr_ros.route.aliasing import USUAL_IMITATION, aliases_of, rarity_of
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import tuning
from vpr_ros.tracking.calibration import Features
from vpr_ros.tracking.continuity import Expectation, Lock
from vpr_ros.tracking.dtw import Column
from vpr_ros.tracking.hypothesis import Hypothesis, followed
from vpr_ros.tracking.observation_model import novelty
from vpr_ros.tracking.running_mean import RunningMean
from vpr_ros.tracking.scores import Scores


class Verification(NamedTuple):
    hypothesis: Hypothesis
    features: Features
    lock: Lock  # What continuity goes on from, if the hypothesis is accepted.
    is_held: bool  # Whether it lies within reach of a recent lock.
    is_eligible: bool  # Whether a confidence means anything for it.
    is_steady: bool  # Whether it goes on so clearly that the next view may be routine.
    fits: tuple[Fit, Fit]  # With the keyframe, and with its rival.
    is_fresh: bool  # Whether those are this view's own.
    recent: tuple[RunningMean, RunningMean]  # The drive's fit and advantage, whatever its hypotheses were.


class Verifier(NamedTuple):
    """For one view."""

    route_map: RouteMap
    scores: Scores
    column: Column
    expected: Expectation
    last: Verification | None
    may_lock: bool

    def verify(self, alias_among: range, may_skip: bool) -> Verification:
        """The rival is another place of the belief, or an alias among these keyframes."""
        graph, view, expected, last = self.route_map.graph, self.scores.view, self.expected, self.last
        (best, nearest, odds), steps, new = self._best(), self.column.transitions.offsets, novelty(view)
        score = min(float(self.scores.at(np.array([nearest]))[0]), tuning.NEUTRAL + tuning.MOST_FOR)
        past, is_near = (
            followed(self.route_map, last and last.hypothesis, best, steps, expected),
            best in expected.reachable,
        )
        is_held, is_told = is_near and expected.is_locked, is_near and not expected.lock
        # Beside another submap's places, all of a corridor looks like one. So only its own can make a lock.
        is_candidate = (
            odds > 0 and not is_held and any(each in view.submap.keyframes for each in graph.links.copies(best))
        )
        is_convincing = (
            score > max(tuning.CONVINCING, tuning.STEADY * past.score.mean) and expected.cut < tuning.CUT / 2
        )
        is_steady = is_held and is_convincing and past.step is not None and not expected.doubt

        routine = last if may_skip and is_steady and last and last.is_steady else None
        own, rival = routine.fits if routine else self._fits(nearest, alias_among, is_candidate)
        if is_told and are_twins(own, rival):  # Only a hint can decide between them.
            rival = Fit(USUAL_IMITATION)
        fit, rival_fit = (math.log(each.inliers + tuning.CHANCE_INLIERS) for each in (own, rival))
        advantage = min(fit - rival_fit, tuning.CLEAR_ADVANTAGE)
        hypothesis = past.extended(new, steps[0] < 0, score=score, fit=fit, rival_fit=rival_fit, rarity=own.rarity)
        recent_fit, recent_advantage = last.recent if last else (RunningMean(tuning.RECENT),) * 2
        recent = recent_fit.added(fit, new), recent_advantage.added(advantage, new)

        is_end, lock = graph.is_edge(best, 1), expected.lock if is_held else None
        features = Features(
            odds=odds,
            score=score,
            inliers=own.inliers,
            fit=fit,
            advantage=advantage,
            recent_advantage=recent[1].total,
            recent_drop=min(0.0, recent[0].mean - lock.fit.mean) if lock else 0.0,
            shortfall=expected.shortfall(hypothesis.fit.mean),
            mean_rival_fit=hypothesis.rival_fit.mean,
            mean_rarity=hypothesis.rarity.mean,
            run=math.log1p(hypothesis.run),
            searched=0.0 if is_near else math.log1p(hypothesis.searched / tuning.LONGEST_DOUBT),
            stall=hypothesis.stall,
            overrun=hypothesis.stall * is_end,
            cut=expected.cut,
            doubt=math.log1p(expected.doubt),
            is_told=is_told,
            is_isolated=is_end and graph.is_edge(best, -1),
        )
        is_eligible = self.may_lock and (is_candidate or (is_held and (odds > 0 or own.inliers > tuning.LEAST_INLIERS)))
        lock = Lock(best, lock.fit.added(fit, new) if lock else hypothesis.fit)
        return Verification(
            hypothesis, features, lock, is_held, is_eligible, is_steady, (own, rival), not routine, recent
        )

    def _best(self) -> tuple[int, int, float]:
        """The likeliest keyframe, the one that scores best of it and its neighbours, and the log odds of its place.

        Where scores are too high for the DTW to tell apart, the highest decides.
        """
        graph, (keyframes, probabilities, _) = self.route_map.graph, self.column.belief
        best = int(keyframes[probabilities.argmax()])
        apart = graph.apart(best, keyframes)
        if (scores := self.scores.at(around := keyframes[apart <= 2])).max() > tuning.NEUTRAL + tuning.MOST_FOR:
            best = int(around[scores.argmax()])
        around, probability = (
            keyframes[graph.apart(best, keyframes) <= 1],
            probabilities[apart <= tuning.SAME_PLACE].sum(),
        )
        nearest = int(around[self.scores.at(around).argmax()])
        return best, nearest, math.log((probability + 1e-4) / (1 - probability + 1e-4))

    def _fits(self, keyframe: int, alias_among: range, with_rarity: bool) -> tuple[Fit, Fit]:
        """The view's, with the keyframe and with its rival."""
        graph, believed, view = self.route_map.graph, self.column.belief.keyframes, self.scores.view
        aliases = aliases_of(graph, self.route_map.codes, keyframe, alias_among)
        others, patches = np.append(aliases, believed[graph.is_elsewhere(keyframe, believed)]), patches_of(view.grids)
        compared = np.append(keyframe, others[np.argsort(self.scores.at(others))[-1:]])
        own, *rival = view.submap.appearances.each(self.scores.best_appearances(compared))
        with_rarity &= self.route_map.is_continuous  # Sparse keyframes cannot tell a rare patch from noise.
        rarity = rarity_of(graph, view.submap.appearances, keyframe, aliases) if with_rarity else {}
        return verify(own, patches, rarity), verify(rival[0], patches) if rival else Fit(USUAL_IMITATION)


def are_twins(own: Fit, rival: Fit) -> bool:
    """Whether the view fits two places well, and equally well."""
    return min(own.inliers, rival.inliers) > tuning.TWINS * max(own.inliers, rival.inliers, tuning.GOOD_FIT)
