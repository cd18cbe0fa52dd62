"""Two ways to compare grids: as wholes under a shift, and patch by patch."""

from __future__ import annotations

import math
from functools import cache

import cv2
import numpy as np

from vpr_ros.arrays import Floats, Ints


def unit(vectors: Floats) -> Floats:
    """Each row scaled to length one."""
    if vectors.ndim == 1:
        return np.divide(vectors, np.float32(math.sqrt(vectors @ vectors) + 1e-9))
    return np.divide(vectors, np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + np.float32(1e-9))


def pooled(grid: Floats) -> Floats:
    """A cameras x rows x columns x channels grid as one vector, with neighbouring cells added up."""
    cells = 6 if grid.shape[-1] <= 64 else 3
    for axis in (1, 2):
        starts = np.unique(np.arange(cells) * grid.shape[axis] // cells)
        grid = np.add.reduceat(grid, starts, axis)
    return grid.ravel()


def shifts_within(max_shift: tuple[int, int]) -> Ints:
    """Rows and columns by which to look down and right. First come the level ones, from left to right.

    A camera seldom pitches, so above and below them every other column has to do.
    """
    up, across = max_shift
    rows, columns = sorted(range(-up, up + 1), key=abs), range(-across, across + 1)
    return np.array([(row, column) for row in rows for column in columns if row == 0 or column % 2 == 0])


@cache
def _corners(max_shift: tuple[int, int]) -> tuple[Ints, ...]:
    return tuple((shifts_within(max_shift) + max_shift).T.copy())


def shifted(grid: Floats, max_shift: tuple[int, int]) -> Floats:
    """A grid under each shift up to the largest, as cameras x shifts x values."""
    cameras, rows, columns, channels = grid.shape
    up, across = max_shift
    padded = np.zeros((cameras, rows + 2 * up, columns + 2 * across, channels), np.float32)
    padded[:, up : up + rows, across : across + columns] = grid
    down, right = _corners(max_shift)
    return windows(padded, rows, columns)[:, down, right].reshape(cameras, -1, rows * columns * channels)


def windows(grid: Floats, rows: int, columns: int) -> Floats:
    """Every block of so many cells of a contiguous grid, without a copy. NumPy's own takes longer than our copying."""
    *cameras, height, width, channels = grid.shape
    shape = (*cameras, height - rows + 1, width - columns + 1, rows, columns * channels)
    return np.ndarray(shape, grid.dtype, grid, 0, (*grid.strides[:-1], grid.strides[-3], grid.itemsize))


def correlations(shifts: Floats, grids: Floats) -> Floats:
    """One view's shifts against a stack of grids, as cameras x grids x shifts."""
    by_camera = grids.reshape(len(grids), len(shifts), shifts.shape[2]).transpose(1, 2, 0)
    return np.transpose(shifts @ by_camera, (0, 2, 1))


def similarities(shifts: Floats, grids: Floats) -> Floats:
    """The cosine with each grid, each camera taking its own best shift."""
    return np.asarray(correlations(shifts, grids).max(axis=2).sum(axis=0))


def agreement(first: Floats, second: Floats, patch: int) -> float:
    """How much of two views' local structure corresponds, from 0 to 1.

    Patches that are each other's best match vote for a displacement, and the winner's share counts.
    Unlike the cosine, one strong pole or skyline cannot carry it.
    """
    shares = [_agreeing_share(one, other, patch) for one, other in zip(first, second, strict=True)]
    return math.sqrt(sum(shares) / len(shares))


def _agreeing_share(first: Floats, second: Floats, patch: int) -> float:
    rows, columns = first.shape[0] - patch + 1, first.shape[1] - patch + 1
    similarity = _patches(first, patch) @ _patches(second, patch).T
    partners = similarity.argmax(axis=1)
    mutual = np.flatnonzero(similarity.max(axis=0)[partners] <= similarity[np.arange(len(partners)), partners])
    mutual = mutual[similarity[mutual, partners[mutual]] > 0]  # Blank patches all tie.
    (y, x), (to_y, to_x) = np.divmod(mutual, columns), np.divmod(partners[mutual], columns)
    votes = np.bincount((to_y - y + rows) * 2 * columns + to_x - x + columns, minlength=4 * rows * columns)
    # Near and far things move by different amounts, so neighbouring displacements pool their votes.
    pooled = cv2.boxFilter(votes.reshape(2 * rows, -1).astype(np.float32), -1, (3, 3), normalize=False)
    return float(pooled.max()) / (rows * columns)


def _patches(grid: Floats, patch: int) -> Floats:
    return unit(windows(np.ascontiguousarray(grid), patch, patch).reshape(-1, patch * patch * grid.shape[-1]))
