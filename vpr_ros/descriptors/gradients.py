"""Histograms of the gradients' directions, cell by cell."""

from __future__ import annotations

import cv2
import numpy as np

from vpr_ros.arrays import Floats

ANGLES = 32  # Counted finely in one pass, then shared out softly between the channels.


def soft_bins(count: int, period: float, offset: float = 0.0) -> Floats:
    """For each fine angle, its share in each of `count` channels. The first is centred `offset` channels above 0."""
    angles = (np.arange(ANGLES)[:, None] + 0.5) * 2 * np.pi / ANGLES
    distances = np.abs((angles / period * count - offset - np.arange(count) + count / 2) % count - count / 2)
    return np.array(np.maximum(1 - distances, 0), np.float32)


class Histograms:
    def __init__(self, width: int, height: int, cell: int, bins: Floats) -> None:
        self._bins, self._shape = bins, (height // cell, width // cell)
        cells = np.arange(height)[:, None] // cell * self._shape[1] + np.arange(width) // cell
        self._first_slots = (cells * ANGLES).astype(np.min_scalar_type((cells.max() + 1) * ANGLES))

    def __call__(self, tones: Floats) -> Floats:
        """Rows x columns x channels, from a float32 image."""
        (across, down), flat, width = np.zeros((2, tones.size), np.float32), tones.ravel(), tones.shape[1]
        np.subtract(flat[2:], flat[:-2], out=across[1:-1])
        np.subtract(flat[2 * width :], flat[: -2 * width], out=down[width:-width])
        across[::width] = across[width - 1 :: width] = 0
        strength, angle = cv2.cartToPolar(across.reshape(tones.shape), down.reshape(tones.shape))
        slots = self._first_slots + ((angle * (ANGLES / 2 / np.pi)).astype(np.uint16) & (ANGLES - 1))
        counts = np.bincount(slots.ravel(), strength.ravel(), int(self._first_slots[-1, -1]) + ANGLES)
        return np.asarray(counts.astype(np.float32).reshape(-1, ANGLES) @ self._bins).reshape(*self._shape, -1)
