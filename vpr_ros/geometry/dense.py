"""A local descriptor at every fourth pixel of a thumbnail. It is fine enough to tell one pallet from another."""

from __future__ import annotations

import cv2
import numpy as np

from vpr_ros.arrays import Bools, Floats, Image, Ints
from vpr_ros.descriptors import hog
from vpr_ros.descriptors.gradients import Histograms, soft_bins
from vpr_ros.descriptors.grids import unit, windows

CELL, SIDE = 4, 3  # Pixels in a cell, and cells in a descriptor.
ROWS, COLUMNS = hog.HEIGHT // CELL - SIDE + 1, hog.WIDTH // CELL - SIDE + 1

_HISTOGRAMS = Histograms(hog.WIDTH, hog.HEIGHT, CELL, soft_bins(hog.ORIENTATIONS, np.pi))
_INNER = np.s_[SIDE // 2 : -(SIDE // 2), SIDE // 2 : -(SIDE // 2)]


def describe(thumbnail: Image, is_hidden: Bools | None = None) -> Floats:
    """One of unit length for each position, row by row. It is blank in the cells of HOG that are hidden."""
    cells = cv2.GaussianBlur(_HISTOGRAMS(hog.toned(thumbnail)), (3, 3), 0.7)
    contrast = np.sqrt(np.maximum(cv2.blur(np.einsum("...i,...i", cells, cells), (9, 9)), 0))
    cells = np.sqrt(cells / (contrast + (0.5 * cv2.mean(contrast)[0] + 1e-6))[..., None])
    cells -= cv2.blur(cells, (5, 5))  # A long edge is the same everywhere along it, so it places nothing.
    if is_hidden is not None:
        cells[is_hidden.repeat(hog.CELL // CELL, 0).repeat(hog.CELL // CELL, 1)] = 0
    return unit(windows(cells, SIDE, SIDE).reshape(ROWS * COLUMNS, -1))


def corners(thumbnail: Image, count: int) -> Ints:
    """The positions that are most like a corner for their part of the image. No two are neighbours."""
    strength = cv2.cornerMinEigenVal(hog.toned(thumbnail), 7)
    strength = cv2.resize(strength, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)[_INNER]
    strength = strength / (cv2.blur(strength, (15, 15)) + 0.5 * strength.mean() + 1e-12)
    is_allowed = np.indices(strength.shape).sum(axis=0) % 2 == 0
    return np.argpartition(-(strength * is_allowed).ravel(), count)[:count]


def pixels_at(positions: Ints) -> Floats:
    cells: Ints = np.column_stack(np.divmod(positions, COLUMNS)[::-1])
    return cells.astype(np.float32) * CELL + (SIDE * CELL - 1) / 2


def cells_at(pixels: Floats) -> Ints:
    """The column and the row of the nearest positions, which may lie outside the thumbnail."""
    return np.asarray(np.rint((pixels - (SIDE * CELL - 1) / 2) / CELL), np.intp)
