"""Find keyframes worth scoring, at a cost that does not grow with the map."""

from __future__ import annotations

from functools import reduce

import numpy as np

from vpr_ros.arrays import Bools, Floats, Ints
from vpr_ros.descriptors.contract import KINDS, Grids
from vpr_ros.descriptors.grids import unit
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.similarity import View

CANDIDATES = 16
SCANNED = 24_576  # Sketches from all over a large map that one view is compared with.
CHUNK = 512


class Search:
    def __init__(self, route_map: RouteMap) -> None:
        self._map, self._rng = route_map, np.random.default_rng(0)

    def candidates(self, view: View, scanned: int = SCANNED) -> Ints:
        """The best of the district, and of so many from everywhere. Neighbours look alike, so a sample soon hits."""
        queries, focus, learned = queries_of(view), view.map.focus, view.map.appearances.learned
        found = [np.empty(0, np.intp)]
        if has_district := 0 < len(focus) < len(self._map):
            own = self._map.graph.order[focus.start : focus.stop], view.map.is_in_focus(learned["keyframe"])
            found.append(_best(queries, view.map, *own, CANDIDATES))
        if scanned:
            stride = -(-(len(self._map) + len(learned)) // scanned)
            some = slice(int(self._rng.integers(stride)), None, stride)
            found.append(_best(queries, view.map, some, some, CANDIDATES // (1 + has_district)))
        return np.concatenate(found)


def anywhere(view: View, keyframe: int) -> Ints:
    """Those of the whole map that are most like a view or a keyframe, at a cost that does grow with the map."""
    starts, own = range(0, len(view.map), 4 * SCANNED), view.map.sketches
    queries = {
        kind: np.column_stack([each, unit(own[kind][keyframe].astype(np.float32))])
        for kind, each in queries_of(view).items()
    }
    return np.concatenate(
        [_best(queries, view.map, slice(at, at + starts.step), slice(0), CANDIDATES) for at in starts]
    )


def queries_of(view: View) -> Grids:
    """For each kind, the view's sketches under some of the level shifts, one in each column."""
    queries = {}
    for kind in view.map.kinds:
        across = KINDS[kind].reach[1]
        # The small ones and every other large one: a sketch is blurred enough.
        tried = [across + shift for shift in range(-across, across + 1) if abs(shift) < 2 or shift % 2 == 0]
        queries[kind] = view.map.codebook.spaces[kind].sketches(view.shifts[kind][:, tried].transpose(1, 0, 2)).T
    return queries


def likeness(queries: Grids, sketches: Grids) -> Floats:
    """In standard deviations."""
    each = []
    for kind, stack in sketches.items():
        products = np.empty((len(stack), queries[kind].shape[1]), np.float32)
        for start in range(0, len(stack), CHUNK):  # So that the floats stay in the cache.
            np.matmul(
                stack[start : start + CHUNK].astype(np.float32), queries[kind], out=products[start : start + CHUNK]
            )
        best = reduce(np.maximum, products.T)
        each.append(best / (best.std() + 1e-9))
    return np.asarray(sum(each))


def _best(queries: Grids, route_map: RouteMap, recorded: slice | Ints, learned: slice | Bools, count: int) -> Ints:
    """Among these recorded and learned appearances."""
    keyframes = np.arange(*recorded.indices(len(route_map))) if isinstance(recorded, slice) else recorded
    sketches = {kind: stack[recorded] for kind, stack in route_map.sketches.items()}
    if len(added := route_map.appearances.learned[learned]):
        keyframes = np.append(keyframes, added["keyframe"])
        sketches = {kind: np.concatenate([stack, added[kind]]) for kind, stack in sketches.items()}
    found, count = likeness(queries, sketches), min(count, len(keyframes))
    return keyframes.take(np.argpartition(found, -count)[-count:])
