"""Geometric verification of two grids: match their patches softly, and fit one motion of the image to the matches.

The matches come from a dual softmax, as in LoFTR. A patch that resembles many others, such as a piece of a long shelf,
so spreads its vote and counts for little. Lengths are in cells unless a name or a comment says otherwise.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors.contract import Grids, descriptor
from vpr_ros.descriptors.grids import unit, windows

SHARPNESS = 22  # Of the softmax, for each unit of cosine.
MOST_SHIFT = 0.4, 0.3  # Shares of the grid's width and height.
FEW_INLIERS = 0.02  # A share. It draws the mean rarity of so few towards 0.
SEARCH, TOLERANCE = 1.7, 0.6  # Standard deviations of a match: about the commonest shift, and about the fitted motion.
RIDGE = np.diag([0.003, 0.04, 0.04, 0.04, 0.04]).astype(np.float32)  # Draws the motion towards a plain shift.

# For each descriptor and camera, rows x columns x values.
Patches = dict[tuple[str, int], Floats]
# Likewise, for each patch of a keyframe, from -0.5 for the commonest to 0.5 for the rarest.
Rarity = dict[tuple[str, int], Floats]


class Fit(NamedTuple):
    inliers: float = 0.0  # Their share of the patches.
    shift: float = 0.0  # To the right at the centre, in image widths.
    slope: float = 0.0  # Of the view's rows against the keyframe's.
    rarity: float = 0.0  # The inliers' mean.


def patches_of(grids: Grids) -> Patches:
    """Every block of cells at unit length, for each descriptor with local structure and each camera that sees."""
    patches = {}
    for name, stack in grids.items():
        for camera, grid in enumerate(stack if (size := descriptor(name).patch) else ()):
            if grid.any():
                blocks = windows(np.ascontiguousarray(grid), size, size)
                vectors = blocks.reshape(*blocks.shape[:2], -1)
                patches[name, camera] = unit(vectors - vectors.mean(axis=-1, keepdims=True))
    return patches


def cosines(own: Floats, other: Floats) -> Floats:
    """Of each patch with each of the other's."""
    return np.asarray(own.reshape(-1, own.shape[-1]) @ other.reshape(-1, own.shape[-1]).T)


def verify(keyframe: Grids, view: Patches, rarity: Rarity | None = None) -> Fit:
    """The motion in the first camera's HOG, and the rest as a mean over cameras and descriptors."""
    fits, shares, rare = [], 0.0, 0.0
    for key, own in patches_of(keyframe).items():
        if key in view:
            inliers, motion = fit(own, view[key], keyframe[key[0]].shape[2])
            shares, rare = shares + float(inliers.mean()), rare + float(np.mean(inliers * (rarity or {}).get(key, 0)))
            fits.append(motion)
    if not fits:
        return Fit()
    return Fit(
        shares / len(fits), float(fits[0][0, 0]), float(fits[0][1, 1]), rare / (shares + FEW_INLIERS * len(fits))
    )


def fit(own: Floats, view: Floats, width: int) -> tuple[Floats, Floats]:
    """How far each patch is an inlier, and the motion's coefficients in image widths, by weighted least squares.

    The polynomial covers turning, rolling and driving past a slanted surface.
    """
    rows, columns, _ = view.shape
    matches = np.exp(SHARPNESS * cosines(own, view))
    matches *= np.outer(matches.sum(axis=1) ** -0.5, matches.sum(axis=0) ** -0.5)
    matches = matches.reshape(-1, rows, columns)
    (positions, terms), shift = _layout(rows, columns, width), _commonest_shift(matches)
    weights, misses = _around(matches, positions + shift, SEARCH)
    motion = np.linalg.solve(terms.T * weights @ terms + RIDGE * (weights.mean() + 1e-9), terms.T @ misses)
    motion[0] += shift
    inliers, _ = _around(matches, positions + terms @ motion, TOLERANCE)
    return inliers, motion / width


def _around(matches: Floats, expected: Floats, radius: float) -> tuple[Floats, Floats]:
    """Each patch's matches under a Gaussian where it is expected: their sum, and that times their mean miss."""
    _, rows, columns = matches.shape
    across = np.arange(columns, dtype=np.float32) - expected[:, :1]
    down = np.arange(rows, dtype=np.float32) - expected[:, 1:]
    wide, high = (np.exp(np.maximum(-0.5 / radius**2 * np.square(each), -20)) for each in (across, down))
    moments = np.stack([high, high * down], 1) @ matches @ np.stack([wide, wide * across], 2)
    return moments[:, 0, 0], moments.reshape(-1, 4)[:, 1:3]


def _commonest_shift(matches: Floats) -> Floats:
    _, rows, columns = matches.shape
    (rights, across), (downs, down) = _votes(columns, MOST_SHIFT[0]), _votes(rows, MOST_SHIFT[1])
    votes = down @ matches.reshape(rows, columns, rows, columns).swapaxes(1, 2).reshape(rows * rows, -1) @ across.T
    row, column = divmod(int(votes.argmax()), len(rights))
    return np.array([rights[column], downs[row]], np.float32)


@cache
def _votes(size: int, share: float) -> tuple[range, Floats]:
    """Shifts along one axis, and for each, how much every pair of positions votes for it."""
    shifts, flows = range(-round(share * size), round(share * size) + 1), np.arange(size) - np.arange(size)[:, None]
    return shifts, np.exp(-0.5 * np.square(np.subtract.outer(shifts, flows.ravel()))).round(3).astype(np.float32)


@cache
def _layout(rows: int, columns: int, width: int) -> tuple[Floats, Floats]:
    """Where the patches are, and the polynomial's terms there."""
    positions = np.indices((rows, columns), np.float32)[::-1].reshape(2, -1).T
    x, y = (positions - positions.mean(axis=0)).T / width
    return positions, np.column_stack([np.ones_like(x), x, y, x * x, x * y])
