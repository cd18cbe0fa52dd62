"""Geometric verification of two grids: match their patches, and fit one motion of the image to the matches."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors.contract import Grids, descriptor
from vpr_ros.descriptors.grids import windows

POINTS = 0.73  # The share of a keyframe's patches that are matched: those with the most structure.
# In image widths.
MOST_FLOW, SAME_FLOW = (0.4, 0.15), 0.05
NARROWING, LEAST_TOLERANCE = (0.12, 0.07, 0.05), 0.025
TOLERANCE = 0.8  # Cells.
RIDGE = np.diag([1e-3, 0.02, 0.02, 0.02, 0.02])  # Draws the motion towards a plain shift.
FEWEST_MATCHES = 4


class Patches(NamedTuple):
    positions: Floats  # x and y from the image's centre, in image widths.
    vectors: Floats  # Of unit length.
    strengths: Floats
    cell: float  # In image widths.

    @classmethod
    def of(cls, grid: Floats, size: int) -> Patches:
        """Every block of `size` x `size` cells of one camera's grid."""
        vectors = windows(np.ascontiguousarray(grid), size, size).reshape(-1, size * size * grid.shape[-1])
        vectors = vectors - vectors.mean(axis=1, keepdims=True)
        strengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        return cls(
            _positions(*grid.shape[:2], size), vectors / (strengths[:, None] + 1e-6), strengths, 1 / grid.shape[1]
        )

    def strongest(self) -> Patches:
        kept = np.argsort(-self.strengths)[: round(POINTS * len(self.strengths))]
        return Patches(self.positions[kept], self.vectors[kept], self.strengths[kept], self.cell)


class Fit(NamedTuple):
    inliers: float = 0.0  # Their share of the points.
    shift: float = 0.0  # To the right at the centre, in image widths.
    slope: float = 0.0  # Of the view's rows against the keyframe's, in cells.


def fit(points: Patches, view: Patches) -> Fit:
    """By reweighted least squares. The polynomial covers turning, rolling and driving past a slanted surface."""
    table = points.vectors @ view.vectors.T
    partners = table.argmax(axis=1)
    cosines, flows = table[np.arange(len(table)), partners], view.positions[partners] - points.positions
    is_usable = (table.max(axis=0)[partners] <= cosines) & (cosines > 0) & (np.abs(flows) < MOST_FLOW).all(axis=1)
    motion = np.zeros((len(RIDGE), 2))
    if len(usable := flows[is_usable]) < FEWEST_MATCHES:
        return Fit()
    across, down = (np.abs(axis[:, None] - axis) < SAME_FLOW for axis in usable.T.copy())
    is_alike = across & down
    motion[0] = usable[is_alike[is_alike.sum(axis=1).argmax()]].mean(axis=0)
    x, y = points.positions.T
    terms, tolerance = np.array([np.ones_like(x), x, y, x * x, x * y]), max(LEAST_TOLERANCE, TOLERANCE * view.cell)
    for radius in NARROWING:
        misses = np.square(flows.T - motion.T @ terms).sum(axis=0)
        weighted = terms * (is_usable * np.square(np.maximum(1 - misses / max(radius, 1.5 * tolerance) ** 2, 0)))
        motion = np.linalg.solve(weighted @ terms.T + RIDGE, weighted @ flows)
    is_inlier = (np.square(flows.T - motion.T @ terms).sum(axis=0) < tolerance**2) & (cosines > 0)
    return Fit(np.count_nonzero(is_inlier) / len(is_inlier), float(motion[0, 0]), float(motion[1, 1]))


def patches_of(grids: Grids) -> dict[tuple[str, int], Patches]:
    """For each descriptor that has local structure, and each camera that sees anything."""
    sizes = {name: descriptor(name).patch for name in grids}
    return {
        (name, camera): Patches.of(grid, size)
        for name, size in sizes.items()
        if size
        for camera, grid in enumerate(grids[name])
        if grid.any()
    }


def verify(keyframe: Grids, view: dict[tuple[str, int], Patches]) -> Fit:
    """The mean share of inliers, and the motion in the first camera's HOG."""
    fits = [
        fit(Patches.of(keyframe[name][camera], descriptor(name).patch).strongest(), patches)
        for (name, camera), patches in view.items()
    ]
    return fits[0]._replace(inliers=sum(each.inliers for each in fits) / len(fits)) if fits else Fit()


@cache
def _positions(rows: int, columns: int, size: int) -> Floats:
    y, x = np.indices((rows - size + 1, columns - size + 1), np.float32).reshape(2, -1)
    return np.asarray(np.column_stack([x - x.mean(), y - y.mean()]) / columns, np.float32)
