"""How much a view resembles each keyframe, in spreads above what chance gives."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors import grids
from vpr_ros.descriptors.contract import KINDS, Grids
from vpr_ros.route.model import median_and_spread
from vpr_ros.route.route_map import RouteMap

PROBES = 64
MAP_MEAN_WEIGHT, LONGEST_MEMORY = 20, 60  # In views.
# The recording keeps a say in a learned appearance's score, against chance and against a wrong lesson.
LEARNED_SHARE, LEAST_TRUST = 0.6, 0.5


class View:
    """One frame, whitened, and its scores against the keyframes that have been asked for."""

    def __init__(self, route_map: RouteMap, centred: Grids, previous: View | None) -> None:
        """Until chance is measured for it, that of the previous view stands in."""
        whitened = {kind: route_map.model.spaces[kind].whitened(grid[None])[0] for kind, grid in centred.items()}
        self.map, self.centred, self.grids = route_map, centred, whitened
        self.shifts = {kind: grids.shifted(grid, KINDS[kind].reach) for kind, grid in whitened.items()}
        # The cosine with the previous view: how little of this one is news.
        self.familiarity = self.cosine(previous.grids["hog"]) if previous else 0.0
        self._chance: dict[str, tuple[float, float]] = previous._chance if previous else {}
        self.trust: Callable[[Ints], Floats] = np.ones_like  # In the learned appearances of any keyframes.
        self._scores: dict[int, float] = {}
        self._recorded: dict[int, float] = {}
        self._fitting: dict[int, int] = {}
        self._correlations: dict[int, Floats] = {}

    def measure_chance(self, probes: Grids) -> None:
        """Some views resemble every place a little, so chance is measured for the view as well as for the map."""
        self._chance, self._scores, self._fitting = {}, {}, {}
        for kind in self.map.kinds:
            median, spread = median_and_spread(grids.similarities(self.shifts[kind], probes[kind]))
            usual = self.map.model.chance[kind].spread
            self._chance[kind] = median, math.sqrt(usual * min(max(spread, usual / 2), usual * 2))

    def cosine(self, cells: Floats) -> float:
        return float(grids.similarities(self.shifts["hog"], cells[None])[0])

    def scores(self, keyframes: Ints) -> Floats:
        """Each keyframe's best, of all its appearances."""
        wanted = keyframes.tolist()
        if missing := [keyframe for keyframe in wanted if keyframe not in self._scores]:
            self._score(missing)
        return np.array([self._scores[keyframe] for keyframe in wanted])

    def recorded_scores(self, keyframes: Ints) -> Floats:
        self.scores(keyframes)
        return np.array([self._recorded[keyframe] for keyframe in keyframes.tolist()])

    def _score(self, keyframes: list[int]) -> None:
        added = self.map.appearances.added_to(keyframes)
        appearances = keyframes + [each for _, each in added]
        scores = self.scores_of(self.map.grids(np.array(appearances)), appearances).tolist()
        for known in (self._scores, self._recorded):
            known.update(zip(keyframes, scores, strict=False))
        trusts = self.trust(np.array([keyframe for keyframe, _ in added])).tolist() if added else []
        for (keyframe, appearance), own, trust in zip(added, scores[len(keyframes) :], trusts, strict=True):
            score = self._recorded[keyframe] + LEARNED_SHARE * trust * (own - self._recorded[keyframe])
            if score > self._scores[keyframe] and trust > LEAST_TRUST:
                self._scores[keyframe], self._fitting[keyframe] = score, appearance

    def fitting(self, keyframes: Ints) -> Ints:
        """The appearances that gave those scores."""
        self.scores(keyframes)
        return np.array([self._fitting.get(keyframe, keyframe) for keyframe in keyframes.tolist()])

    def scores_of(self, stacks: Grids, appearances: Sequence[int] = ()) -> Floats:
        each: list[Floats] = []
        for kind, (median, spread) in self._chance.items():
            table = grids.correlations(self.shifts[kind], stacks[kind])
            each.append((table.max(axis=2).sum(axis=0) - median) * (self.map.kinds[kind] / spread))
            self._correlations.update(zip(appearances if kind == "hog" else (), table[0], strict=False))
        return sum(each[1:], each[0])

    def correlations(self, appearances: Ints) -> Floats:
        """Of the first camera's cells, for each appearance and shift. Scoring has usually found them already."""
        if missing := [each for each in appearances.tolist() if each not in self._correlations]:
            table = grids.correlations(self.shifts["hog"], self.map.grids(np.array(missing))["hog"])
            self._correlations.update(zip(missing, table[0], strict=True))
        return np.array([self._correlations[each] for each in appearances.tolist()])


class Conditions:
    """Takes light and season out of each view, by subtracting the running mean of the drive."""

    def __init__(self, route_map: RouteMap) -> None:
        self.move_to(route_map)
        self._means = {kind: space.mean.copy() for kind, space in route_map.model.spaces.items()}
        self._weight = MAP_MEAN_WEIGHT
        self._previous: View | None = None

    def move_to(self, route_map: RouteMap) -> None:
        """To another district of the same map."""
        self._map, self.probes = route_map, route_map.grids(route_map.sample(PROBES))

    def peek(self, described: Grids) -> View:
        """A view that leaves no trace."""
        centred = {kind: self._centred(kind, grid) for kind, grid in described.items()}
        return View(self._map, centred, self._previous)

    def remove(self, described: Grids, with_chance: bool = True) -> View:
        self._previous = self.peek(described)
        if with_chance:
            self._previous.measure_chance(self.probes)
        self._weight = min(self._weight + 1, LONGEST_MEMORY)
        for kind, grid in self._previous.centred.items():
            self._means[kind] += grid / self._weight
        return self._previous

    def _centred(self, kind: str, grid: Floats) -> Floats:
        """A cell that is not seen speaks neither for nor against any place."""
        centred = grid - self._means[kind]
        centred[np.isnan(centred)] = 0
        return np.asarray(centred)
