"""Find keyframes worth scoring, at a cost that does not grow with the map."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors.contract import KINDS, Grids
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.similarity import View

CANDIDATES = 16
SCANNED = 8192  # Sketches compared with one view. A larger map is covered over several views.


class Search:
    def __init__(self, route_map: RouteMap) -> None:
        self._map, self._rng = route_map, np.random.default_rng(0)

    def candidates(self, view: View) -> Ints:
        learned = self._map.appearances.learned
        stride = -(-(len(self._map) + len(learned)) // SCANNED)
        some = slice(int(self._rng.integers(stride)), None, stride)
        keyframes = np.append(np.arange(some.start, len(self._map), stride), learned["keyframe"][some])
        sketches = {
            kind: np.concatenate([each[some], learned[kind][some]]) for kind, each in self._map.sketches.items()
        }
        found = likeness(self._map, view, sketches)
        count = min(CANDIDATES, len(found))
        return keyframes.take(np.argpartition(found, -count)[-count:])


def likeness(route_map: RouteMap, view: View, stacks: Grids) -> Floats:
    """Of a view with some sketches, in standard deviations."""
    each = []
    for kind, sketches in stacks.items():
        across = KINDS[kind].reach[1]
        # Of the level shifts, the small ones and every other large one: a sketch is blurred enough.
        tried = [across + shift for shift in range(-across, across + 1) if abs(shift) < 2 or shift % 2 == 0]
        queries = route_map.codebook.spaces[kind].sketches(view.shifts[kind][:, tried].transpose(1, 0, 2))
        best = (queries @ sketches.astype(np.float32).T).max(axis=0)
        each.append(best / (best.std() + 1e-9))
    return np.asarray(sum(each))
