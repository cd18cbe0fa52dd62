"""A fixed part of a map, with statistics of its own. A small map is one submap."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from vpr_ros.arrays import Ints, evenly
from vpr_ros.descriptors.contract import Grids
from vpr_ros.route.appearance_model import AppearanceModel
from vpr_ros.route.appearances import Appearances

PROBES = 64  # Keyframes.


@dataclass(frozen=True)
class Submap:
    """It can score every keyframe of the map, but by what its own have in common."""

    keyframes: range
    score_weights: dict[str, float]  # For each descriptor that is scored.
    model: AppearanceModel
    appearances: Appearances

    @cached_property
    def probes(self) -> Grids:
        """Keyframes from all over it, on which a view's own background statistics are measured."""
        return self.grids(self.keyframes.start + evenly(len(self.keyframes), PROBES))

    def grids(self, keyframes: Ints) -> Grids:
        """For each descriptor, the keyframes' whitened grids in one stack."""
        return self.appearances.grids(keyframes)
