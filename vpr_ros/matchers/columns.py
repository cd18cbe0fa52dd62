"""Each view's similarity with every keyframe: the table that all the published methods work on."""

from __future__ import annotations

import math

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors.change import Change, ChangeGate
from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.grids import unit
from vpr_ros.errors import VprError
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.eye import Sight
from vpr_ros.tracking.similarity import Conditions

MOST_VALUES = 500_000_000
PAGE = 1024
COSINE_OF_A_SPREAD = 0.04


class Columns:
    """Cosines of the raw descriptors or, if centred, the scores that our own matcher works on.

    Frames are thinned out as the map's were, since these methods expect two recordings that are sampled alike.
    Several matchers may share one of these, and ask in turn about the same sight.
    """

    def __init__(self, route_map: RouteMap, is_centred: bool) -> None:
        self.map, self._is_centred = route_map, is_centred
        lengths = {kind: math.prod(route_map.header.shapes[kind]) for kind in route_map.kinds}
        if len(route_map) > (most := MOST_VALUES // sum(lengths.values())):
            raise VprError(f"this matcher holds the whole map in memory, and takes at most {most:,} such keyframes")
        self._stacks = {kind: np.empty((len(route_map), length), np.float32) for kind, length in lengths.items()}
        for start in range(0, len(route_map), PAGE):
            keyframes = route_map.graph.order[start : start + PAGE]
            page = route_map.grids(keyframes) if is_centred else route_map.file.grids(keyframes.tolist())
            for kind, stack in self._stacks.items():
                stack[start : start + PAGE] = unit(page[kind].reshape(len(keyframes), -1))
        self.reset()

    def reset(self) -> None:
        self._gate, self._conditions = ChangeGate(), Conditions(self.map)
        self._sight: Sight | None = None
        self._column: Floats | None = None

    def of(self, sight: Sight) -> Floats | None:
        """None for a frame that shows nothing new."""
        if sight is not self._sight:
            self._sight, self._column = sight, None
            if not sight.glance.is_blind and self._gate.compare(sight.glance.cells) is Change.NEW:
                glance, grids = sight.study()
                self._gate.count(glance.cells)
                self._column = self._similarities(grids).clip(-1, 1).astype(float)
        return self._column

    def among_keyframes(self) -> Floats:
        each = [stack @ stack.T for stack in self._stacks.values()]
        return sum(each[1:], each[0]) / len(each)

    def _similarities(self, grids: Grids) -> Floats:
        if self._is_centred:
            return COSINE_OF_A_SPREAD * self._conditions.remove(grids).scores_of(self._stacks)
        each = [stack @ unit(np.nan_to_num(grids[kind]).ravel()) for kind, stack in self._stacks.items()]
        return sum(each[1:], each[0]) / len(each)
