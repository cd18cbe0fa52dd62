"""From the DTW's column to an answer that a robot may act on."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from operator import mul
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Ints
from vpr_ros.descriptors.contract import KINDS, Grids
from vpr_ros.match import Match, Reason, State
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import evidence, search
from vpr_ros.tracking.dtw import Column, Steps
from vpr_ros.tracking.similarity import View

SAME_PLACE = 4  # Keyframes to either side whose mass counts for the best one.
LONGEST_STEP = 12
LOCK, GUESS = 0.96, 0.5
STARTING_VIEWS = 10
LONGEST_STAY, FADED = 2, 0.65
HOPELESS = 0.01  # A mass that is not worth verifying.
TWINS_FROM, TWIN_SHARE, TWIN_FARTHER = 6.0, 0.75, 16  # In spreads, of the view's own score, and in keyframes.
TWIN_STANDS = 32  # Views.
MOST_AGREEMENT, MOST_PROGRESS = 0.3, 8.0


class Signs(NamedTuple):
    """What speaks for the best keyframe. The confidence is a logistic function of these."""

    odds: float  # Logarithmic, from the DTW.
    agreement: float  # Of local structure, above the map's chance level.
    lasting_agreement: float
    token_agreement: float  # The same for the network's patches, where the map has them.
    progress: float  # Logarithmic: how much new ground the hypothesis has covered.
    shortfall: float  # Negative where the score drops far below the drive's usual one.


class Rule(NamedTuple):
    """A logistic regression, fitted on the drives of docs/accuracy.md, and the confidence that keeps a lock."""

    weights: Signs
    bias: float
    keep: float


WITH_HOG = Rule(Signs(0.33, 14.0, 17.1, 0.0, 1.5, 0.8), bias=-2.4, keep=0.94)
WITH_TOKENS = Rule(Signs(0.37, 5.0, 0.0, 11.3, 1.58, 0.0), bias=-2.9, keep=0.87)


class Verdict:
    """Follows the best hypothesis from view to view, and verifies it."""

    def __init__(self, route_map: RouteMap, start: Ints) -> None:
        self._map, self._graph, self._start = route_map, route_map.graph, start
        self.usual_score = 0.0
        self.step: int | None = None  # The keyframes advanced since the last view, if both were sure.
        self.closest: Callable[[], Grids] = dict  # Gives the one appearance that fitted the last view best.
        self._agreements: dict[str, float] = {}
        self._best: int | None = None
        self._named: int | None = None
        self._mass = self._lasting_agreement = self._progress = self._peak = 0.0
        self._views = self._stays = self._twin_until = 0
        self._is_tracking = self._has_tracked = self._knows_its_twin = False

    def judge(self, view: View, column: Column, steps: Steps, is_routine: bool) -> Match:
        """A routine view's local structure is taken to agree as well as the last one's."""
        best, apart = self._best_of(view, column)
        mass = float(column.masses[apart <= SAME_PLACE].sum())
        step = self._follow(best, mass, steps)
        signs = self._signs(view, column.keyframes[apart <= 1], mass, step, is_routine and self.step is not None)
        weights, bias, keep = WITH_TOKENS if "dino" in view.grids else WITH_HOG
        confidence = 1 / (1 + math.exp(-sum(map(mul, weights, signs)) - bias))
        confidence *= not self._has_overrun(view, best, step)
        self._views += 1

        # However good a match is, a second one as good halves it.
        rival = float(column.masses[apart > 2 * SAME_PLACE].max(initial=0))
        share = mass / (mass + rival)
        may_have_twin = confidence > GUESS and not self._knows_its_twin
        has_twin = may_have_twin and self._has_twin(view, best, column.keyframes[apart > TWIN_FARTHER])
        is_held = self._is_tracking and step is not None
        if not is_held and not view.map.is_in_focus(np.array(self._graph.links.copies(best))).any():
            confidence = min(confidence, GUESS)  # Its district has not been heard.
        if may_have_twin and not has_twin and confidence * share > LOCK and len(view.map.focus) < len(view.map):
            has_twin = self._has_distant_twin(view, best)
        share = min(0.5 if has_twin else 1, share)
        is_ambiguous = has_twin or (confidence > LOCK and share < keep)
        confidence *= share
        self._is_tracking = confidence > (keep if is_held else LOCK)
        self._has_tracked |= self._is_tracking
        self._knows_its_twin |= self._is_tracking
        state, reason = self._state(confidence, is_ambiguous)
        self._named = self._copy_to_name(best)
        return Match(state, reason) if confidence < GUESS else self._map.match(state, reason, self._named, confidence)

    def _copy_to_name(self, best: int) -> int:
        """Of a place that the map holds several times: the pass that the robot came in on, or else the first."""
        copies, came_from = (
            self._graph.links.copies(best),
            self._start.tolist() if self._named is None else [self._named],
        )
        steps = ((self._graph.steps_along(last, copy), copy) for copy in copies for last in came_from)
        return next((copy for step, copy in steps if step is not None and abs(step) <= LONGEST_STEP), min(copies))

    def _best_of(self, view: View, column: Column) -> tuple[int, Ints]:
        """The likeliest keyframe, and how far the column's others are from it.

        Where scores are too high for the DTW to tell apart, it is the closest of its neighbours.
        """
        best = int(column.keyframes[column.masses.argmax()])
        apart = self._graph.apart(best, column.keyframes)
        scores = view.scores(around := column.keyframes[apart <= 2])
        if (closest := int(around[scores.argmax()])) != best and scores.max() > evidence.NEUTRAL + evidence.MOST_FOR:
            return closest, self._graph.apart(closest, column.keyframes)
        return best, apart

    def _follow(self, best: int, mass: float, steps: Steps) -> int | None:
        """The step from the last best keyframe to this one, or None if it is another hypothesis."""
        step = None if self._best is None else self._graph.steps_between(self._best, best)
        reach = range(min(-2, steps.offsets[0]), max(LONGEST_STEP, steps.offsets[-1]) + 1)
        if step not in reach:
            step, self._lasting_agreement, self._progress = None, 0.0, 0.0
        # Of two look-alike stretches, the right one is known by having come in tracking, or by being told.
        self._knows_its_twin &= step is not None and mass > 0.5
        self._knows_its_twin |= not self._views and bool((self._graph.apart(best, self._start) <= SAME_PLACE).any())
        self.step = step if min(mass, self._mass) > 0.8 else None
        self._best, self._mass = best, mass
        return step

    def _signs(self, view: View, around: Ints, mass: float, step: int | None, is_routine: bool) -> Signs:
        scores = view.scores(around)
        score, fitting = float(scores.max()), view.fitting(around[scores.argmax(), None])
        self.closest = partial(view.map.appearances.grids, fitting)
        self.usual_score += 0.1 * (min(score, 9) * (mass > 0.9) - self.usual_score)
        if not is_routine:
            closest, model = self.closest() if mass > HOPELESS else {}, view.map.model
            verified = [kind for kind in closest if KINDS[kind].patch]
            self._agreements = {kind: model.agreement(kind, view.grids[kind], closest[kind][0]) for kind in verified}
        agreement, novelty = min(self._agreements.get("hog", 0.0), MOST_AGREEMENT), evidence.novelty(view)
        self._lasting_agreement += 0.6 * novelty * (agreement - self._lasting_agreement)
        self._progress += novelty if step else 0
        return Signs(
            odds=math.log((mass + 1e-4) / (1 - mass + 1e-4)),
            agreement=agreement,
            lasting_agreement=self._lasting_agreement,
            token_agreement=self._agreements.get("dino", 0.0),
            progress=math.log1p(min(self._progress, MOST_PROGRESS)),
            shortfall=min(0.0, score - 0.6 * self.usual_score),
        )

    def _has_overrun(self, view: View, best: int, step: int | None) -> bool:
        """Beyond its end, the recording's last keyframe stays the best for long, but fades from view to view."""
        score = float(view.scores(np.array([best]))[0])
        self._stays, self._peak = (self._stays + 1, max(self._peak, score)) if step == 0 else (0, score)
        return self._stays >= LONGEST_STAY and score < FADED * self._peak and self._graph.is_edge(best, 1)

    def _has_twin(self, view: View, best: int, others: Ints) -> bool:
        """Whether another place resembles the best one about as much as the view does. Only noise would choose."""
        scores, enough = view.scores(others), TWIN_SHARE * float(view.scores(np.array([best]))[0])
        if not len(others) or scores.max() < enough:
            return False
        return bool(view.map.likeness(best, others[[scores.argmax()]])[0] > max(TWINS_FROM, enough))

    def _has_distant_twin(self, view: View, best: int) -> bool:
        """The usual search of a large map is only a sample. A whole one is slow, so its twin stands a while."""
        if self._views >= self._twin_until:
            others = search.anywhere(view, best)
            if self._has_twin(view, best, others[self._graph.apart(best, others) > TWIN_FARTHER]):
                self._twin_until = self._views + TWIN_STANDS
        return self._views < self._twin_until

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
