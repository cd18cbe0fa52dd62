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
        self._first_slots = (cells * ANGLES).astype(np.intp)

    def __call__(self, tones: Floats) -> Floats:
        """Rows x columns x channels, from a float32 image."""
        across, down = (cv2.Sobel(tones, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (1, 0))
        strength, angle = cv2.cartToPolar(across, down)
        slots = self._first_slots + ((angle * (ANGLES / 2 / np.pi)).astype(np.uint8) & (ANGLES - 1))
        counts = np.bincount(slots.ravel(), strength.ravel(), self._first_slots[-1, -1] + ANGLES).astype(np.float32)
        return np.asarray(counts.reshape(-1, ANGLES) @ self._bins).reshape(*self._shape, -1)
