"""Sparse optical flow between two thumbnails that were taken in the same light."""

from __future__ import annotations

import cv2
import numpy as np

from vpr_ros.arrays import Floats, Image

WINDOW = (9, 9)
ROUND_TRIP = 0.5  # Pixels by which a point may miss its start when it is followed back.


def followed(before: Image, after: Image, pixels: Floats, levels: int) -> Floats:
    """Where the pixels have gone, or NaN. Each level of the pyramid doubles how far that may be."""
    there, *_ = cv2.calcOpticalFlowPyrLK(before, after, pixels, pixels.copy(), winSize=WINDOW, maxLevel=levels)
    back, *_ = cv2.calcOpticalFlowPyrLK(after, before, there, there.copy(), winSize=WINDOW, maxLevel=levels)
    return np.where(np.linalg.norm(back - pixels, axis=1, keepdims=True) < ROUND_TRIP, there, np.nan)
