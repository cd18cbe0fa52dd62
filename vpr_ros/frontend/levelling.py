"""Undo the camera's roll, as on a legged robot or in a hand. Verification measures what is left of it."""

from __future__ import annotations

import math

import cv2
import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors import hog
from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.patches import Fit
from vpr_ros.frontend.frontend import DescribedFrame

LEAST_ROLL, MOST_ROLL = math.radians(4), math.radians(35)  # HOG does not mind less, and patches do not match beyond.
GAIN = 1.2  # On a measured roll. A fit understates it, since it is drawn towards a plain shift.
LEAST_INLIERS, FADING = 0.07, 0.9  # Of a fit that measures it, and the share of it that is kept after a poorer one.


class Leveller:
    def __init__(self, sizes: list[list[int]]) -> None:
        # A thumbnail's pixels are not square.
        self._stretch, self._roll = sizes[0][0] / sizes[0][1] * hog.HEIGHT / hog.WIDTH, 0.0

    @property
    def _applied(self) -> float:
        return self._roll if abs(self._roll) > LEAST_ROLL else 0.0

    def levelled(self, described: DescribedFrame) -> tuple[Image, Grids]:
        """The first camera's thumbnail, and the grids with its HOG, both turned level."""
        frame, grids = described
        if not self._applied or not frame.visible[0].any():
            return frame.thumbnails[0], grids
        cos, sin, centre = math.cos(self._roll), math.sin(self._roll), np.array([hog.WIDTH - 1, hog.HEIGHT - 1]) / 2
        turn = np.array([[cos, sin / self._stretch], [-sin * self._stretch, cos]])
        warp = np.column_stack([turn, centre - turn @ centre])
        level = cv2.warpAffine(frame.thumbnails[0], warp, (hog.WIDTH, hog.HEIGHT), borderMode=cv2.BORDER_REFLECT)
        return level, {**grids, **frame.only_visible({"hog": np.array([hog.describe(level), *frame.cells[1:]])})}

    def correct(self, fit: Fit) -> None:
        """From a fit of the levelled view."""
        measured = self._applied + math.atan(fit.slope / self._stretch)
        roll = self._roll + GAIN * (measured - self._roll) if fit.inliers > LEAST_INLIERS else FADING * self._roll
        self._roll = min(max(roll, -MOST_ROLL), MOST_ROLL)
