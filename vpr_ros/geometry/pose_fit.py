"""Match a keyframe's points in a view, and fit the one pose from which the view sees most of them there."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from vpr_ros.arrays import Bools, Floats, Ints
from vpr_ros.geometry import dense
from vpr_ros.geometry.camera import Pinhole
from vpr_ros.geometry.depth import Points

NEARLY_MUTUAL = 0.03  # The cosine by which another point may match the same position better.
TOLERANCES = 12, 7, 4, 2.5, 1.5  # Pixels, for each round of reweighted least squares.
SHARPNESS = 20  # Of the softmax over a point's matches, for each unit of cosine.
NEAREST = 0.2  # The least share of its depth that a point keeps, so that none comes to lie behind the camera.
# For the rotations about x, y and z, and the translations along them. A robot seldom leaves the ground.
RIDGE = np.diag([0.01, 0.001, 0.01, 0.01, 0.3, 0.01])

_AROUND = np.add.outer(np.arange(-1, 2) * dense.COLUMNS, np.arange(-1, 2)).ravel()


class PoseFit(NamedTuple):
    inliers: float  # The share of the points' matches that lie where the pose puts them.
    turn: float  # Radians between the view and the keyframe, about the vertical.
    ahead: float | None  # The view's way from the keyframe along its step, in steps. None if the points have no depth.


def fit_pose(points: Points, view: Floats, camera: Pinhole) -> PoseFit:
    """`view` holds dense descriptors."""
    table = points.descriptors @ view.T
    pixels, is_mutual = _matches(table)
    scale = points.inverse_depths.mean() + 1e-6  # So that the ridge means the same in a corridor and in a field.
    scaled = points._replace(inverse_depths=points.inverse_depths / scale)
    motion = _least_squares(scaled, camera.rays(pixels)[:, :2], is_mutual, camera.across)

    cells = dense.cells_at(camera.pixels(_moved(scaled, motion)))
    is_in_view = ((cells >= 0) & (cells < (dense.COLUMNS, dense.ROWS))).all(axis=1)
    columns, rows = cells.clip(1, (dense.COLUMNS - 2, dense.ROWS - 2)).T
    there = np.take_along_axis(table, (rows * dense.COLUMNS + columns)[:, None] + _AROUND, 1)
    inliers = np.exp(SHARPNESS * there).sum(axis=1) / np.exp(SHARPNESS * table).sum(axis=1)
    position = -motion[3:] @ cv2.Rodrigues(motion[:3])[0] / scale
    ahead = float(position @ points.step) if points.step.any() else None
    return PoseFit(float(np.mean(inliers * is_in_view)), abs(float(motion[1])), ahead)


def _matches(table: Floats) -> tuple[Floats, Bools]:
    """Each point's best pixel, refined by a parabola, and whether no other point has a much better claim to it."""
    best: Ints = table.argmax(axis=1)
    around = np.take_along_axis(table, (best[:, None] + _AROUND) % table.shape[1], 1)
    before, top, after = around[:, [3, 1]], around[:, [4]], around[:, [5, 7]]
    pixels = dense.pixels_at(best) + dense.CELL * (before - after) / (2 * (before + after - 2 * top) - 1e-6)
    return pixels, (table.max(axis=0)[best] < top[:, 0] + NEARLY_MUTUAL) & (top[:, 0] > 0)


def _least_squares(points: Points, seen: Floats, is_used: Bools, focal_length: float) -> Floats:
    """A rotation vector and a translation, by Gauss-Newton from the commonest shift."""
    motion = np.zeros(6)
    across, down = (focal_length * (seen - points.rays[:, :2])).T.astype(np.float32)
    is_alike = np.square(across[:, None] - across) + np.square(down[:, None] - down) < TOLERANCES[0] ** 2
    commonest = np.argmax(is_used * np.count_nonzero(is_alike & is_used, axis=1))
    motion[:2] = np.array([-down[commonest], across[commonest]]) / focal_length * is_used.any()
    for tolerance in TOLERANCES:
        moved = _moved(points, motion)
        expected = moved[:, :2] / moved[:, 2:]
        misses, jacobian = (seen - expected).T, _jacobian(expected, points.inverse_depths / moved[:, 2])
        weights = is_used / np.square(1 + np.square(misses).sum(axis=0) * (focal_length / tolerance) ** 2)
        weighted = (jacobian * weights).reshape(6, -1)
        motion += np.linalg.solve(
            weighted @ jacobian.reshape(6, -1).T + RIDGE, weighted @ misses.ravel() - RIDGE @ motion
        )
    return motion


def _moved(points: Points, motion: Floats) -> Floats:
    """The rays along which the view sees the points."""
    moved = points.rays @ cv2.Rodrigues(motion[:3])[0].T + np.outer(points.inverse_depths, motion[3:])
    moved[:, 2] = np.maximum(moved[:, 2], NEAREST)
    return np.asarray(moved)


def _jacobian(rays: Floats, inverse_depth: Floats) -> Floats:
    """How each part of a motion moves points across and down: the interaction matrix of visual servoing."""
    x, y = rays.T
    xy, zero = x * y, np.zeros_like(x)
    by_rotation = [[-xy, -1 - y * y], [1 + x * x, xy], [-y, x]]
    by_translation = [[inverse_depth, zero], [zero, inverse_depth], [-x * inverse_depth, -y * inverse_depth]]
    return np.array(by_rotation + by_translation)
