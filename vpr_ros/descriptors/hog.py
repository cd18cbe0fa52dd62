"""Histograms of oriented gradients on a 12 x 24 grid of cells."""

from __future__ import annotations

import cv2
import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors.contract import Descriptor, Extractor
from vpr_ros.descriptors.gradients import Histograms, soft_bins

WIDTH, HEIGHT, CELL = 192, 96, 8
ROWS, COLUMNS = HEIGHT // CELL, WIDTH // CELL
ORIENTATIONS = 8
LEAST_CONTRAST = 2.0  # Grey levels. The noise of a tiny camera is not averaged away, and passes for edges.
POLARITY = 0.5  # Which side of an edge is brighter helps by day and misleads at night.

_HISTOGRAMS = Histograms(WIDTH, HEIGHT, CELL, np.hstack([soft_bins(ORIENTATIONS, np.pi), soft_bins(4, 2 * np.pi)]))
_ORIENTED = np.repeat(np.array([1, 0], np.float32), (ORIENTATIONS, 4))
# Lifts shadows towards the contrast that they have in daylight; the offset keeps noise in black down.
_TONE = ((np.arange(256) + 8) ** 0.25).astype(np.float32)


def thumbnail(image: Image) -> Image:
    return images.resized(image, WIDTH, HEIGHT, in_grey=True)


def toned(small: Image) -> Floats:
    return cv2.LUT(small, _TONE)


def describe(small: Image) -> Floats:
    """Eight channels of edge orientation and two of polarity, from a thumbnail."""
    cells = cv2.GaussianBlur(_HISTOGRAMS(toned(small)), (3, 3), 0.45)
    contrast = np.sqrt(np.maximum(cv2.blur(np.square(cells) @ _ORIENTED, (7, 7)), 0))
    cells = np.sqrt(cells / (contrast + (0.5 * cv2.mean(contrast)[0] + 1e-6))[..., None])
    return np.concatenate([cells[..., :ORIENTATIONS], POLARITY * (cells[..., -4:-2] - cells[..., -2:])], axis=2)


def is_blind(small: Image) -> bool:
    """Whether a thumbnail shows no more structure than noise has: a black, covered or dazzled camera."""
    coarse = images.resized(small, WIDTH // 4, HEIGHT // 4)
    edges = np.abs(cv2.Laplacian(coarse, cv2.CV_16S))
    noise = np.abs(cv2.Laplacian(small, cv2.CV_16S)[::4, ::4]).ravel()
    noise.partition(middle := len(noise) // 2)
    # Averaging 16 pixels leaves a quarter of the noise, but all of a real edge.
    has_edges = np.count_nonzero(edges >= 4 + noise[middle]) >= 0.05 * edges.size
    return not has_edges or cv2.meanStdDev(coarse)[1].item() < LEAST_CONTRAST


DESCRIPTOR = Descriptor(
    lambda _: Extractor(lambda image: describe(thumbnail(image))),
    usual_spread=0.045,
    max_shift=(1, 7),
    patch=3,
)
