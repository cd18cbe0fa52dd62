"""From the DTW's belief to an answer that a robot may act on."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Ints
from vpr_ros.descriptors.contract import Grids, descriptor
from vpr_ros.match import Match, Reason, State
from vpr_ros.route.aliasing import ALIAS_BEYOND, ALIAS_FROM, ALIAS_SHARE
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import calibration, observation_model
from vpr_ros.tracking.calibration import Features
from vpr_ros.tracking.dtw import Belief, Transitions
from vpr_ros.tracking.normalization import View
from vpr_ros.tracking.retrieval import Retriever
from vpr_ros.tracking.scores import Scores

SAME_PLACE = 4  # Keyframes to either side whose probability counts for the best one.
LONGEST_STEP = 12
LOCK, GUESS, SURE = 0.96, 0.5, 0.8
STARTING_VIEWS = 10
LONGEST_STAY, FADED = 2, 0.65
HOPELESS = 0.01  # A probability that is not worth verifying.
ALIAS_STANDS = 32  # Views.
MOST_AGREEMENT, MOST_PROGRESS = 0.3, 8.0


class Verification(NamedTuple):
    match: Match
    features: Features | None = None
    step: int | None = None  # The keyframes advanced since the last view, if both were sure.
    usual_score: float = 0.0  # Of the drive's recent true matches.
    closest: Callable[[], Grids] = dict  # Gives the one appearance that fitted the view best.


class Verifier:
    """Follows the best hypothesis from view to view, and verifies it."""

    def __init__(self, route_map: RouteMap, retriever: Retriever, start: Ints) -> None:
        self._map, self._graph, self._retriever, self._start = route_map, route_map.graph, retriever, start
        self._calibration = calibration.WITH_TOKENS if "dino" in route_map.header.shapes else calibration.WITH_HOG
        self._agreements: dict[str, float] = {}
        self._best: int | None = None
        self._named: int | None = None
        self._probability = self._lasting_agreement = self._progress = self._peak = self._usual_score = 0.0
        self._views = self._stays = self._alias_until = 0
        self._is_tracking = self._has_tracked = self._is_disambiguated = False

    def verify(self, scores: Scores, belief: Belief, transitions: Transitions, is_routine: bool) -> Verification:
        """A routine view's local structure is taken to agree as well as the last one's."""
        submap, keep = scores.view.submap, self._calibration.keep
        best, apart = self._best_of(scores, belief)
        probability = float(belief.probabilities[apart <= SAME_PLACE].sum())
        was_sure, step = self._probability > SURE, self._follow(best, probability, transitions)
        sure_step = step if was_sure and probability > SURE else None
        around = belief.keyframes[apart <= 1]
        nearest = around[scores.at(around).argmax(), None]
        closest = partial(submap.grids, scores.best_appearances(nearest))
        if not is_routine or sure_step is None:
            self._agreements = _agreements(scores.view, closest() if probability > HOPELESS else {})
        features = self._features(scores.view, float(scores.at(nearest)[0]), probability, step)
        confidence = self._calibration.confidence(features) * (not self._has_overrun(scores, best, step))
        self._views += 1

        # However good a match is, a second one as good halves it.
        rival = float(belief.probabilities[apart > 2 * SAME_PLACE].max(initial=0))
        share = probability / (probability + rival)
        may_have_alias = confidence > GUESS and not self._is_disambiguated
        has_alias = may_have_alias and self._has_alias(scores, best, belief.keyframes[apart > ALIAS_BEYOND])
        is_held = self._is_tracking and step is not None
        if not is_held and not submap.contains(np.array(self._graph.links.copies(best))).any():
            confidence = min(confidence, GUESS)  # It has not been scored in its own submap.
        if may_have_alias and not has_alias and confidence * share > LOCK and len(submap.places) < len(self._map):
            has_alias = self._has_distant_alias(scores, best)
        share = min(0.5 if has_alias else 1, share)
        is_ambiguous = has_alias or (confidence > LOCK and share < keep)
        confidence *= share
        self._is_tracking = confidence > (keep if is_held else LOCK)
        self._has_tracked |= self._is_tracking
        self._is_disambiguated |= self._is_tracking
        state, reason = self._state(confidence, is_ambiguous)
        self._named = self._copy_to_name(best)
        match = Match(state, reason) if confidence < GUESS else self._map.match(state, reason, self._named, confidence)
        return Verification(match, features, sure_step, self._usual_score, closest)

    def _copy_to_name(self, best: int) -> int:
        """Of a place that the map holds several times: the pass that the robot came in on, or else the first."""
        copies = self._graph.links.copies(best)
        came_from = self._start.tolist() if self._named is None else [self._named]
        steps = ((self._graph.steps_along(last, copy), copy) for copy in copies for last in came_from)
        return next((copy for step, copy in steps if step is not None and abs(step) <= LONGEST_STEP), min(copies))

    def _best_of(self, scores: Scores, belief: Belief) -> tuple[int, Ints]:
        """The likeliest keyframe, and how far the belief's others are from it.

        Where scores are too high for the DTW to tell apart, it is the closest of its neighbours.
        """
        best = int(belief.keyframes[belief.probabilities.argmax()])
        apart = self._graph.apart(best, belief.keyframes)
        own = scores.at(around := belief.keyframes[apart <= 2])
        if (
            closest := int(around[own.argmax()])
        ) != best and own.max() > observation_model.NEUTRAL + observation_model.MOST_FOR:
            return closest, self._graph.apart(closest, belief.keyframes)
        return best, apart

    def _follow(self, best: int, probability: float, transitions: Transitions) -> int | None:
        """The step from the last best keyframe to this one, or None if it is another hypothesis."""
        step = None if self._best is None else self._graph.steps_between(self._best, best)
        reach = range(min(-2, transitions.offsets[0]), max(LONGEST_STEP, transitions.offsets[-1]) + 1)
        if step not in reach:
            step, self._lasting_agreement, self._progress = None, 0.0, 0.0
        # Of two look-alike stretches, the right one is known by having come in tracking, or by being told.
        self._is_disambiguated &= step is not None and probability > 0.5
        self._is_disambiguated |= not self._views and bool((self._graph.apart(best, self._start) <= SAME_PLACE).any())
        self._best, self._probability = best, probability
        return step

    def _features(self, view: View, score: float, probability: float, step: int | None) -> Features:
        self._usual_score += 0.1 * (min(score, 9) * (probability > 0.9) - self._usual_score)
        agreement, novelty = min(self._agreements.get("hog", 0.0), MOST_AGREEMENT), observation_model.novelty(view)
        self._lasting_agreement += 0.6 * novelty * (agreement - self._lasting_agreement)
        self._progress += novelty if step else 0
        return Features(
            log_odds=math.log((probability + 1e-4) / (1 - probability + 1e-4)),
            agreement=agreement,
            lasting_agreement=self._lasting_agreement,
            token_agreement=self._agreements.get("dino", 0.0),
            progress=math.log1p(min(self._progress, MOST_PROGRESS)),
            shortfall=min(0.0, score - 0.6 * self._usual_score),
        )

    def _has_overrun(self, scores: Scores, best: int, step: int | None) -> bool:
        """Beyond its end, the recording's last keyframe stays the best for long, but fades from view to view."""
        score = float(scores.at(np.array([best]))[0])
        self._stays, self._peak = (self._stays + 1, max(self._peak, score)) if step == 0 else (0, score)
        return self._stays >= LONGEST_STAY and score < FADED * self._peak and self._graph.is_edge(best, 1)

    def _has_alias(self, scores: Scores, best: int, others: Ints) -> bool:
        """Whether another place resembles the best one about as much as the view does. Only noise would choose."""
        theirs, enough = scores.at(others), ALIAS_SHARE * float(scores.at(np.array([best]))[0])
        if not len(others) or theirs.max() < enough:
            return False
        return bool(scores.view.submap.z_scores(best, others[[theirs.argmax()]])[0] > max(ALIAS_FROM, enough))

    def _has_distant_alias(self, scores: Scores, best: int) -> bool:
        """The usual retrieval in a large map is only a sample. A whole one is slow, so its alias stands a while."""
        if self._views >= self._alias_until:
            others = self._retriever.anywhere(scores.view, best)
            if self._has_alias(scores, best, others[self._graph.apart(best, others) > ALIAS_BEYOND]):
                self._alias_until = self._views + ALIAS_STANDS
        return self._views < self._alias_until

    def _state(self, confidence: float, is_ambiguous: bool) -> tuple[State, Reason]:
        if self._is_tracking:
            return State.TRACKING, Reason.NONE
        if is_ambiguous:
            return State.SEARCHING, Reason.AMBIGUOUS
        if not self._has_tracked and confidence >= GUESS:
            return State.SEARCHING, Reason.UNVERIFIED
        if not self._has_tracked and self._views <= STARTING_VIEWS:
            return State.SEARCHING, Reason.STARTING
        return State.LOST, Reason.UNVERIFIED if confidence >= GUESS else Reason.OFF_ROUTE


def _agreements(view: View, closest: Grids) -> dict[str, float]:
    verified = (name for name in closest if descriptor(name).patch)
    return {name: view.submap.model.agreement(name, view.grids[name], closest[name][0]) for name in verified}
