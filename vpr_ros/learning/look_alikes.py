"""Which views of a drive resemble other places of that drive. Learned, they would draw the next drive there."""

from __future__ import annotations

import numpy as np

from vpr_ros.descriptors import grids
from vpr_ros.localizer import Located
from vpr_ros.route.graph import NOWHERE, Graph

MEMORY, NEIGHBOURS = 64, 8  # In views, and the latter in keyframes too.
ALIKE = 6.0  # Spreads above chance.
SPREAD = 2  # Views to either side that share a look-alike's fate.


class LookAlikes:
    """Views are numbered as they come."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self.count = graph, 0
        self._cells, self._keyframes = np.empty(0, np.float32), np.full(MEMORY, NOWHERE)
        self._alike: set[int] = set()

    def add(self, located: Located) -> None:
        view, keyframe = located.view, located.match.index if located.match.is_tracking else None
        if not self.count:
            self._cells = np.zeros((MEMORY, *view.grids["hog"].shape), np.float32)
        earlier = np.arange(max(0, self.count - MEMORY), max(0, self.count - NEIGHBOURS))
        likeness = view.map.model.above_chance("hog", grids.similarities(view.shifts["hog"], self._cells))
        alike = earlier[likeness[earlier % MEMORY] > ALIKE]
        if keyframe is not None:  # The robot may really have been here before.
            theirs = self._keyframes[alike % MEMORY]
            alike = alike[(theirs == NOWHERE) | (self._graph.apart(keyframe, theirs) > NEIGHBOURS)]
        if len(alike):
            self._alike = {each for each in self._alike if each > self.count - 2 * MEMORY} | {
                self.count,
                *alike.tolist(),
            }
        self._cells[self.count % MEMORY] = view.grids["hog"]
        self._keyframes[self.count % MEMORY] = NOWHERE if keyframe is None else keyframe
        self.count += 1

    def is_settled(self, number: int) -> bool:
        return self.count > number + MEMORY

    def has_one(self, number: int) -> bool:
        return not self._alike.isdisjoint(range(number - SPREAD, number + SPREAD + 1))
