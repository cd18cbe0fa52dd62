"""Gather what speaks for the DTW's best keyframe and against it, as the features of the calibration."""

from __future__ import annotations

import math
from typing import NamedTuple

from vpr_ros.route.aliasing import USUAL_IMITATION
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import tuning
from vpr_ros.tracking.calibration import Features
from vpr_ros.tracking.continuity import Expectation, Lock
from vpr_ros.tracking.dtw import Column
from vpr_ros.tracking.hypothesis import Hypothesis, best_of, followed
from vpr_ros.tracking.observation_model import novelty
from vpr_ros.tracking.running_mean import RunningMean
from vpr_ros.tracking.scores import Scores
from vpr_ros.tracking.verification import Inliers, Verification, Verifier


class Recent(NamedTuple):
    """The drive's last few views, whatever its hypotheses were."""

    fit: RunningMean = RunningMean(tuning.RECENT)
    advantage: RunningMean = RunningMean(tuning.RECENT)

    def added(self, patches: Inliers, new: float) -> Recent:
        advantage = patches.advantage(tuning.CLEAR_ADVANTAGE)
        return Recent(self.fit.added(patches.fit, new), self.advantage.added(advantage, new))


class Evidence(NamedTuple):
    hypothesis: Hypothesis
    verification: Verification
    recent: Recent
    features: Features
    lock: Lock  # What continuity goes on from, if the hypothesis is accepted.
    is_held: bool  # Whether it lies within reach of a recent lock.
    is_eligible: bool  # Whether a confidence means anything for it.
    is_steady: bool  # Whether it goes on so clearly that the next view may be routine.
    is_routine: bool  # Whether the last view's verification stands in.


class Gatherer(NamedTuple):
    """For one view."""

    route_map: RouteMap
    scores: Scores
    column: Column
    expected: Expectation
    verifier: Verifier
    last: Evidence | None

    def gather(self, may_lock: bool, may_skip: bool = False, is_thorough: bool = False) -> Evidence:
        graph, view, expected, last = self.route_map.graph, self.scores.view, self.expected, self.last
        belief, steps, new = self.column.belief, self.column.transitions.offsets, novelty(view)
        best = best_of(graph, belief, self.scores)
        past = followed(self.route_map, last and last.hypothesis, best.keyframe, steps, expected)

        is_near = best.keyframe in expected.reachable
        may_hold, is_told = is_near and expected.is_locked, is_near and not expected.lock
        # Beside another submap's places, all of a corridor looks like one. So only its own can make a lock.
        is_likely = best.odds > 0 and any(each in view.submap.keyframes for each in graph.links.copies(best.keyframe))
        is_steady = may_hold and expected.is_calm and past.is_borne_out(best.score)

        routine = last.verification if may_skip and is_steady and last and last.is_steady else None
        with_rarity = is_likely and (expected.has_cause or not may_hold)
        verification = routine or self.verifier.by_patches(best.nearest, belief.keyframes, with_rarity, is_thorough)
        if is_told and verification.patches.are_twins:  # Only a hint can decide between them.
            verification = verification._replace(rival=None, patches=Inliers(verification.fit.inliers, USUAL_IMITATION))
        patches = verification.patches
        is_held = may_hold and not expected.is_broken_by(patches.fit)
        is_candidate = is_likely and not is_held
        recent = (last.recent if last else Recent()).added(patches, new)
        is_promising = is_candidate and recent.advantage.total > tuning.PROMISING_ADVANTAGE
        points = self.verifier.by_points(verification) if is_promising else None
        hypothesis = past.advanced(new, may_reverse=steps[0] < 0).measured(new, best.score, verification, points)

        held, is_end = expected.lock if is_held else None, graph.is_edge(best.keyframe, 1)
        # Poorer light lowers the rival's fit too, whereas other goods on the same racks lower only the place's own.
        unclear = min(1.0, tuning.CLEAR_POINT_ADVANTAGE - hypothesis.advantage.mean)
        features = Features(
            odds=best.odds,
            score=best.score,
            inliers=patches.own,
            fit=patches.fit,
            advantage=patches.advantage(tuning.CLEAR_ADVANTAGE),
            recent_advantage=recent.advantage.total,
            sudden_drop=expected.cut * min(0.0, patches.fit - held.fit.mean) if held else 0.0,
            recent_drop=min(0.0, recent.fit.mean - held.fit.mean) if held else 0.0,
            shortfall=expected.shortfall(hypothesis.fit.mean) * unclear,
            mean_advantage=hypothesis.advantage.mean,
            mean_rival_fit=hypothesis.rival_fit.mean,
            least_rival_fit=min(hypothesis.rival_fit.mean, hypothesis.rival_point_fit.mean),
            mean_rarity=hypothesis.rarity.mean,
            mean_outliers=hypothesis.outliers.mean,
            run=math.log1p(hypothesis.run),
            searched=0.0 if is_near else math.log1p(hypothesis.searched / tuning.LONGEST_DOUBT),
            stall=hypothesis.stall,
            overrun=hypothesis.stall * is_end,
            doubt=math.log1p(expected.doubt),
            is_continuous=is_near and not expected.has_cause,
            is_told=is_told,
            is_isolated=is_end and graph.is_edge(best.keyframe, -1),
        )
        is_eligible = may_lock and (is_candidate or (is_held and (best.odds > 0 or patches.own > tuning.LEAST_INLIERS)))
        lock = Lock(best.keyframe, held.fit.added(patches.fit, new) if held else hypothesis.fit)
        return Evidence(
            hypothesis, verification, recent, features, lock, is_held, is_eligible, is_steady, bool(routine)
        )
