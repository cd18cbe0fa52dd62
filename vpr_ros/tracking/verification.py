"""Geometric verification: how well a view fits a keyframe, and how well it fits that keyframe's strongest rival.

Patches compare the layout, quickly and in any light. Points compare the details, and take several times as long.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Bools, Floats, Image, Ints
from vpr_ros.descriptors.patches import Fit, Patches, patches_of, verify
from vpr_ros.geometry import dense
from vpr_ros.geometry.pose_fit import PoseFit, fit_pose
from vpr_ros.route.aliasing import USUAL_IMITATION, aliases_of, other_places, rarity_of
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import tuning
from vpr_ros.tracking.scores import Scores


class Inliers(NamedTuple):
    """Their shares, with a keyframe and with its rival. A fit is the logarithm of a share."""

    own: float
    rival: float

    @property
    def fit(self) -> float:
        return math.log(self.own + tuning.CHANCE_INLIERS)

    @property
    def rival_fit(self) -> float:
        return math.log(self.rival + tuning.CHANCE_INLIERS)

    def advantage(self, most: float) -> float:
        return min(self.fit - self.rival_fit, most)

    @property
    def are_twins(self) -> bool:
        """Whether the view fits both places well, and equally well."""
        return min(self) > tuning.TWINS * max(*self, tuning.GOOD_FIT)


class Verification(NamedTuple):
    keyframe: int
    rival: int | None  # None in a map that is too short to have another place.
    appearance: int  # The keyframe's that scores best.
    fit: Fit  # Of its patches.
    patches: Inliers


class Verifier:
    """For one view."""

    def __init__(self, route_map: RouteMap, scores: Scores, thumbnail: Image, is_hidden: Bools) -> None:
        """The thumbnail is the first camera's, and `is_hidden` marks the cells of its HOG that show no place."""
        self._map, self._scores, self._thumbnail, self._is_hidden = route_map, scores, thumbnail, is_hidden
        self._poses: dict[int, PoseFit | None] = {}

    def by_patches(self, keyframe: int, believed: Ints, with_rarity: bool, is_thorough: bool) -> Verification:
        """The rival is one of its aliases, or another place that the DTW believes in.

        As a rule it is the one in the submap that scores best. Thoroughly, it is the one in the map that fits best.
        """
        graph, scores, submap = self._map.graph, self._scores, self._scores.view.submap
        aliases = aliases_of(graph, self._map.codes, keyframe, range(len(graph)) if is_thorough else submap.keyframes)
        others = np.union1d(aliases, other_places(graph, keyframe, believed[np.argsort(-scores.at(believed))]))
        rivals = others[np.argsort(-scores.at(others))[: tuning.THOROUGH_RIVALS if is_thorough else 1]]
        appearances = scores.best_appearances(np.append(keyframe, rivals))
        own, *theirs = submap.appearances.each(appearances)
        with_rarity &= self._map.is_continuous  # Sparse keyframes cannot tell a rare patch from noise.
        rarity = rarity_of(graph, submap.appearances, keyframe, aliases) if with_rarity else {}
        fit = verify(own, self._patches, rarity)
        fitted = zip((verify(each, self._patches).inliers for each in theirs), rivals.tolist(), strict=True)
        inliers, rival = max(fitted, default=(USUAL_IMITATION, None))
        return Verification(keyframe, rival, int(appearances[0]), fit, Inliers(fit.inliers, inliers))

    def by_points(self, verification: Verification) -> Inliers | None:
        """With the same two keyframes. None without their pictures, or if the place no longer looks like them."""
        if self._has_changed(verification):
            return None
        own, rival = self.pose(verification.keyframe), verification.rival
        if own is None or rival is None:
            return own and Inliers(own.inliers, USUAL_IMITATION)
        return (other := self.pose(rival)) and Inliers(own.inliers, other.inliers)

    def pose(self, keyframe: int) -> PoseFit | None:
        if keyframe not in self._poses:
            points = self._map.structure.points(keyframe)
            self._poses[keyframe] = points and fit_pose(points, self._descriptors, self._map.structure.camera)
        return self._poses[keyframe]

    def _has_changed(self, verification: Verification) -> bool:
        """Whether a learned appearance fits far better than the recorded one."""
        if verification.appearance == verification.keyframe:
            return False
        (recorded,) = self._scores.view.submap.appearances.each(np.array([verification.keyframe]))
        return verification.fit.inliers > tuning.CHANGED * verify(recorded, self._patches).inliers

    @cached_property
    def _patches(self) -> Patches:
        return patches_of(self._scores.view.grids)

    @cached_property
    def _descriptors(self) -> Floats:
        return dense.describe(self._thumbnail, self._is_hidden)
