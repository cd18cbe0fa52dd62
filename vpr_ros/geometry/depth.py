"""A keyframe's points, with a depth from their motion into a neighbouring keyframe.

Lengths are in steps: the distance between the two keyframes is 1. So it takes neither poses nor a calibration.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.geometry import dense
from vpr_ros.geometry.camera import Pinhole
from vpr_ros.geometry.flow import followed

POINTS, FEWEST_FOLLOWED = 160, 15
EPIPOLAR_ERROR = 0.5  # Pixels.
LEAST_PARALLAX = 1.0  # Pixels by which a step sideways would move the median point. A turn on the spot has less.
SURFACE = np.array([6, 10], np.float32)  # Pixels across and down, within which points tend to share a depth.


class Points(NamedTuple):
    rays: Floats
    inverse_depths: Floats
    descriptors: Floats
    step: Floats  # Where the neighbour stands. It is 0 if the points have no depth.


def points_of(thumbnail: Image, neighbour: Image, camera: Pinhole) -> Points:
    positions = dense.corners(thumbnail, POINTS)
    pixels = dense.pixels_at(positions)
    rays, there = camera.rays(pixels), camera.rays(followed(thumbnail, neighbour, pixels, levels=3))
    inverse_depths, step = _triangulated(rays, there, camera.across)
    return Points(rays, _filled(inverse_depths, pixels), dense.describe(thumbnail)[positions], step)


def _triangulated(rays: Floats, there: Floats, focal_length: float) -> tuple[Floats, Floats]:
    """The inverse depths, with NaN where a point was lost or has moved by itself, and the step."""
    inverse_depths, found = np.full(len(rays), np.nan), np.flatnonzero(~np.isnan(there[:, 0]))
    if len(found) < FEWEST_FOLLOWED:
        return inverse_depths, np.zeros(3)
    essential, agrees = cv2.findEssentialMat(
        rays[found, :2], there[found, :2], np.eye(3), cv2.USAC_FAST, 0.99, EPIPOLAR_ERROR / focal_length
    )
    if essential is None:
        return inverse_depths, np.zeros(3)
    *rotations, translation = cv2.decomposeEssentialMat(essential)
    rotation, found = max(rotations, key=np.trace), found[agrees[:, 0] > 0]
    turned, seen, shift = rays[found] @ rotation.T, there[found, :2], translation[:, 0]
    # Without the turn, a point moves along its epipolar line, in proportion to its inverse depth.
    epipolar, parallax = shift[:2] - seen * shift[2], seen * turned[:, 2:] - turned[:, :2]
    measured = np.sum(epipolar * parallax, axis=1) / (np.square(epipolar).sum(axis=1) + 1e-3)
    if abs(median := np.median(measured)) * focal_length < LEAST_PARALLAX:
        return inverse_depths, np.zeros(3)
    in_front = np.sign(median)
    inverse_depths[found] = np.maximum(in_front * measured, 0)
    return inverse_depths, -in_front * shift @ rotation


def _filled(inverse_depths: Floats, pixels: Floats) -> Floats:
    """A point without a depth takes that of the points around it. If there are none, all are far away."""
    is_known, filled = ~np.isnan(inverse_depths), np.nan_to_num(inverse_depths)
    x, y = (pixels / SURFACE).T
    apart = np.square(x[~is_known, None] - x[is_known]) + np.square(y[~is_known, None] - y[is_known])
    weights = np.exp(-np.minimum(apart / 2, 25))
    filled[~is_known] = weights @ filled[is_known] / (weights.sum(axis=1) + 1e-30)
    return filled
