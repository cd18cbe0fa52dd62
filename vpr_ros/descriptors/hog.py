"""Histograms of oriented gradients on a 12 x 24 grid of cells."""

from __future__ import annotations

import cv2
import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Floats, Image

WIDTH, HEIGHT, CELL = 192, 96, 8
ROWS, COLUMNS = HEIGHT // CELL, WIDTH // CELL
ANGLES = 32  # Counted finely in one pass, then shared out softly between the channels.
ORIENTATIONS = 8
POLARITY = 0.5  # Which side of an edge is brighter helps by day and misleads at night.


def _soft_bins(count: int, period: float) -> Floats:
    angles = (np.arange(ANGLES)[:, None] + 0.5) * 2 * np.pi / ANGLES
    distances = np.abs((angles / period * count - np.arange(count) + count / 2) % count - count / 2)
    return np.array(np.maximum(1 - distances, 0), np.float32)


_BINS = np.hstack([_soft_bins(ORIENTATIONS, np.pi), _soft_bins(4, 2 * np.pi)])
_FIRST_SLOT = ((np.arange(HEIGHT)[:, None] // CELL * COLUMNS + np.arange(WIDTH) // CELL) * ANGLES).astype(np.intp)
# Lifts shadows towards the contrast that they have in daylight; the offset keeps noise in black down.
_TONE = ((np.arange(256) + 8) ** 0.25).astype(np.float32)


def thumbnail(image: Image) -> Image:
    return images.resized(images.grey(image), WIDTH, HEIGHT)


def describe(small: Image) -> Floats:
    """Eight channels of edge orientation and two of polarity, from a thumbnail."""
    tones = cv2.LUT(small, _TONE)
    across, down = (cv2.Sobel(tones, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (1, 0))
    strength, angle = cv2.cartToPolar(across, down)
    slots = _FIRST_SLOT + ((angle * (ANGLES / 2 / np.pi)).astype(np.uint8) & (ANGLES - 1))
    counts = np.bincount(slots.ravel(), strength.ravel(), ROWS * COLUMNS * ANGLES).astype(np.float32)
    cells = cv2.GaussianBlur((counts.reshape(-1, ANGLES) @ _BINS).reshape(ROWS, COLUMNS, -1), (3, 3), 0.45)

    contrast = np.sqrt(cv2.blur(np.square(cells[..., :ORIENTATIONS]).sum(axis=2), (7, 7)).clip(0))
    cells = np.sqrt(cells / (contrast + 0.5 * contrast.mean() + np.float32(1e-6))[..., None])
    return np.concatenate([cells[..., :ORIENTATIONS], POLARITY * (cells[..., -4:-2] - cells[..., -2:])], axis=2)


def is_blind(small: Image) -> bool:
    """Whether a thumbnail shows no more structure than noise has: a black, covered or dazzled camera."""
    coarse = images.resized(small, WIDTH // 4, HEIGHT // 4)
    edges = np.abs(cv2.Laplacian(coarse, cv2.CV_16S)).ravel()
    noise = np.abs(cv2.Laplacian(small, cv2.CV_16S)[::4, ::4]).ravel()
    # Averaging 16 pixels leaves a quarter of the noise, but all of a real edge.
    return _ranked(edges, 0.95) < 4 + _ranked(noise, 0.5)


def _ranked(values: Floats, share: float) -> int:
    rank = int(share * len(values))
    return int(np.partition(values, rank)[rank])
