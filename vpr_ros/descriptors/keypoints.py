"""An image's strongest SIFT keypoints."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Floats, Image

WIDTH, HEIGHT = 256, 192  # About the size of a map's pictures, so that these give the same keypoints as the camera.
LENGTH = 128
FAINTEST = 0.02  # Half of OpenCV's contrast threshold, which finds little at night.


class Keypoints(NamedTuple):
    """Strongest first. A blank image has none."""

    positions: Floats  # x and y, in pixels of WIDTH x HEIGHT.
    angles: Floats  # Radians.
    descriptors: Floats


def thumbnail(image: Image) -> Image:
    return images.resized(image, WIDTH, HEIGHT, in_grey=True)


def detect(image: Image, most: int) -> Keypoints:
    small = thumbnail(image)
    found, descriptors = cv2.SIFT.create(most, contrastThreshold=FAINTEST).detectAndCompute(small, np.empty(0, "u1"))
    table = np.array([(*each.pt, each.angle, each.response) for each in found], np.float32).reshape(-1, 4)
    kept = np.argsort(-table[:, 3], kind="stable")[:most]
    descriptors = descriptors[kept] if found else np.empty((0, LENGTH), np.float32)
    return Keypoints(table[kept, :2], np.radians(table[kept, 2]), descriptors)


def rooted(descriptors: Floats) -> Floats:
    """RootSIFT: unit vectors whose distances a few large bins do not dominate."""
    return np.asarray(np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-9)))
