"""A part of a map, with an appearance model of its own."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vpr_ros.arrays import Bools, Floats, Ints
from vpr_ros.descriptors.contract import Grids, descriptor
from vpr_ros.descriptors.grids import shifted, similarities
from vpr_ros.route.appearance_model import AppearanceModel
from vpr_ros.route.appearances import Appearances
from vpr_ros.route.graph import Graph

PROBES = 64


@dataclass(frozen=True)
class Submap:
    """It can score every keyframe of the map, but by the statistics of its own places."""

    graph: Graph
    places: range
    score_weights: dict[str, float]  # For each descriptor that is scored.
    model: AppearanceModel
    appearances: Appearances
    aliasing: float  # A z-score; see `sequence_aliasing`.

    @cached_property
    def probes(self) -> Grids:
        """Keyframes from all over it, on which a view's own background statistics are measured."""
        return self.grids(self.graph.sample(self.places or range(len(self.graph)), PROBES))

    def contains(self, keyframes: Ints) -> Bools:
        places = self.graph.places[keyframes]
        return np.asarray((places >= self.places.start) & (places < self.places.stop))

    def grids(self, keyframes: Ints) -> Grids:
        """For each descriptor, the keyframes' whitened grids in one stack."""
        return self.appearances.grids(keyframes)

    def z_scores(self, keyframe: int, others: Ints) -> Floats:
        """How much other keyframes resemble one."""
        stacks, each = self.grids(np.append(keyframe, others)), []
        for name in self.score_weights:
            cosines = similarities(shifted(stacks[name][0], descriptor(name).max_shift), stacks[name][1:])
            each.append(self.model.z_scores(name, cosines))
        return np.asarray(np.dot(list(self.score_weights.values()), each))
