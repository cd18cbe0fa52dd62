"""Compare grids as wholes, under a shift."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from vpr_ros.arrays import Floats, Ints


def unit(vectors: Floats) -> Floats:
    """Each row scaled to length one."""
    if vectors.ndim == 1:
        return np.divide(vectors, np.float32(math.sqrt(vectors @ vectors) + 1e-9))
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return np.asarray(vectors / (lengths[..., None] + np.float32(1e-9)))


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
    return np.asarray(shifts @ by_camera).transpose(0, 2, 1)


def similarities(shifts: Floats, grids: Floats) -> Floats:
    """The cosine with each grid, each camera taking its own best shift."""
    return np.asarray(correlations(shifts, grids).max(axis=2).sum(axis=0))
