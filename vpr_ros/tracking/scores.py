"""How much a view resembles each keyframe, as a z-score against the background of unrelated places."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from vpr_ros.arrays import Floats, Ints, median_and_spread
from vpr_ros.descriptors import grids
from vpr_ros.descriptors.contract import Grids
from vpr_ros.tracking.normalization import View

# The teach run keeps a say in a learned appearance's score, against luck and against a wrong update.
LEARNED_SHARE, LEAST_TRUST = 0.6, 0.5

# For each scored descriptor, the median and the standard deviation of a view's cosines with unrelated places.
ViewBackground = dict[str, tuple[float, float]]
# For any keyframes, how far their learned appearances may be believed, from 0 to 1.
Trust = Callable[[Ints], Floats]


def background_of(view: View) -> ViewBackground:
    """Some views resemble every place a little, so the background is measured for the view as well as for the map."""
    background = {}
    for name in view.submap.score_weights:
        median, spread = median_and_spread(grids.similarities(view.shifts[name], view.submap.probes[name]))
        usual = view.submap.model.background[name].spread
        background[name] = median, math.sqrt(usual * min(max(spread, usual / 2), usual * 2))
    return background


class Scores:
    """One view's z-scores. Each is worked out when it is first asked for, and never changes."""

    def __init__(self, view: View, background: ViewBackground, trust: Trust = np.ones_like) -> None:
        self.view, self.background, self._trust = view, background, trust
        self._best: dict[int, float] = {}
        self._recorded: dict[int, float] = {}
        self._appearances: dict[int, int] = {}
        self._correlations: dict[int, Floats] = {}

    def at(self, keyframes: Ints) -> Floats:
        """Each keyframe's best, of all its appearances."""
        wanted = keyframes.tolist()
        if missing := [keyframe for keyframe in wanted if keyframe not in self._best]:
            self._score(missing)
        return np.array([self._best[keyframe] for keyframe in wanted])

    def recorded_at(self, keyframes: Ints) -> Floats:
        self.at(keyframes)
        return np.array([self._recorded[keyframe] for keyframe in keyframes.tolist()])

    def best_appearances(self, keyframes: Ints) -> Ints:
        self.at(keyframes)
        return np.array([self._appearances.get(keyframe, keyframe) for keyframe in keyframes.tolist()])

    def against(self, stacks: Grids, appearances: Sequence[int] = ()) -> Floats:
        """For any whitened grids. If their appearances are named, `correlations` need not work them out again."""
        each: list[Floats] = []
        for name, (median, spread) in self.background.items():
            table = grids.correlations(self.view.shifts[name], stacks[name])
            each.append((table.max(axis=2).sum(axis=0) - median) * (self.view.submap.score_weights[name] / spread))
            self._correlations.update(zip(appearances if name == "hog" else (), table[0], strict=False))
        return sum(each[1:], each[0])

    def correlations(self, appearances: Ints) -> Floats:
        """Of the first camera's HOG, for each appearance and shift."""
        if missing := [each for each in appearances.tolist() if each not in self._correlations]:
            table = grids.correlations(self.view.shifts["hog"], self.view.submap.grids(np.array(missing))["hog"])
            self._correlations.update(zip(missing, table[0], strict=True))
        return np.array([self._correlations[each] for each in appearances.tolist()])

    def _score(self, keyframes: list[int]) -> None:
        added = self.view.submap.appearances.added_to(keyframes)
        appearances = keyframes + [each for _, each in added]
        scores = self.against(self.view.submap.grids(np.array(appearances)), appearances).tolist()
        for known in (self._best, self._recorded):
            known.update(zip(keyframes, scores, strict=False))
        trusts = self._trust(np.array([keyframe for keyframe, _ in added])).tolist() if added else []
        for (keyframe, appearance), own, trust in zip(added, scores[len(keyframes) :], trusts, strict=True):
            score = self._recorded[keyframe] + LEARNED_SHARE * trust * (own - self._recorded[keyframe])
            if score > self._best[keyframe] and trust > LEAST_TRUST:
                self._best[keyframe], self._appearances[keyframe] = score, appearance
