"""Find keyframes worth scoring, at a cost that does not grow with the map."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Ints
from vpr_ros.descriptors.contract import KINDS
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.similarity import View

CANDIDATES = 16
SCANNED = 8192  # Sketches compared with one view. A larger map is covered over several views.


class Search:
    def __init__(self, route_map: RouteMap) -> None:
        self._map = route_map
        self._start = 0

    def candidates(self, view: View) -> Ints:
        start, end = self._start, min(self._start + SCANNED, len(self._map))
        self._start = end % len(self._map)
        likeness = np.zeros(end - start, np.float32)
        for kind, sketches in self._map.sketches.items():
            across = KINDS[kind].reach[1]
            # Of the level shifts, the small ones and every other large one: a sketch is blurred enough.
            tried = [across + shift for shift in range(-across, across + 1) if abs(shift) < 2 or shift % 2 == 0]
            queries = self._map.codebook.spaces[kind].sketches(view.shifts[kind][:, tried].transpose(1, 0, 2))
            best = (queries @ sketches[start:end].astype(np.float32).T).max(axis=0)
            likeness += best / (best.std() + 1e-9)
        count = min(CANDIDATES, len(likeness))
        return start + np.argpartition(likeness, -count)[-count:]
