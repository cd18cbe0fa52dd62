"""Find keyframes worth scoring by their compact codes, at a cost that does not grow with the map."""

from __future__ import annotations

from functools import reduce

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors.contract import Grids, descriptor
from vpr_ros.frontend.aspect_ratio import Scorer
from vpr_ros.route.aliasing import products
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.normalization import Normalizer, View
from vpr_ros.tracking.scores import Scores, background_of

CANDIDATES = 16
SCANNED = 24_576  # Codes from all over a large map that one view is compared with.
EAGER = 40  # Novel views without a lock, after which a quarter of those has to do.


class Retriever:
    def __init__(self, route_map: RouteMap) -> None:
        self._map, self._rng = route_map, np.random.default_rng(0)

    def candidates(self, view: View, searched: float = 0.0, is_locked: bool = False) -> Ints:
        """The best of the submap, and of a sample of the rest. Neighbours look alike, so a sample soon hits."""
        queries, own, learned = self.queries(view), view.submap.keyframes, view.submap.appearances.learned
        is_own = (learned["keyframe"] >= own.start) & (learned["keyframe"] < own.stop)
        found = self._best(queries, slice(own.start, own.stop), learned[is_own], CANDIDATES)
        if len(own) == len(self._map):
            return found
        scanned = SCANNED if searched < EAGER and not is_locked else SCANNED // 4
        stride = -(-(len(self._map) + len(learned)) // scanned)
        some = slice(int(self._rng.integers(stride)), None, stride)
        return np.append(found, self._best(queries, some, learned[some], CANDIDATES // 2))

    def queries(self, view: View) -> Grids:
        """For each descriptor, the view's codes under some of the level shifts, one in each column."""
        queries = {}
        for name in view.submap.score_weights:
            across = descriptor(name).max_shift[1]
            # The small ones and every other large one: a code is blurred enough.
            tried = [across + shift for shift in range(-across, across + 1) if abs(shift) < 2 or shift % 2 == 0]
            queries[name] = self._map.codebook.whitening[name].codes(view.shifts[name][:, tried].swapaxes(0, 1)).T
        return queries

    def _best(self, queries: Grids, recorded: slice, learned: Floats, count: int) -> Ints:
        """Among these keyframes and these rows of learned appearances."""
        keyframes = np.arange(*recorded.indices(len(self._map)))
        codes = {name: stack[recorded] for name, stack in self._map.codes.items()}
        if len(learned):
            keyframes = np.append(keyframes, learned["keyframe"])
            codes = {name: np.concatenate([stack, learned[name]]) for name, stack in codes.items()}
        found, count = similarity(queries, codes), min(count, len(keyframes))
        return keyframes.take(np.argpartition(found, -count)[-count:])


def best_scorer(route_map: RouteMap) -> Scorer:
    normalizer, retriever = Normalizer(), Retriever(route_map)

    def best_score(grids: Grids) -> float:
        view = normalizer.update(route_map.submap_of(0), grids)
        return float(Scores(view, background_of(view)).at(retriever.candidates(view)).max())

    return best_score


def similarity(queries: Grids, codes: Grids) -> Floats:
    """In standard deviations."""
    each = []
    for name, stack in codes.items():
        best = reduce(np.maximum, products(stack, queries[name]).T)
        each.append(best / (best.std() + 1e-9))
    return np.asarray(sum(each))
