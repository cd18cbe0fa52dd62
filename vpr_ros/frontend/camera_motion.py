"""Whether the camera itself has moved, by sparse optical flow.

A passer-by hides corners of the background, and leaves the others where they were. Driving moves them, even if a load,
a plain wall or a stuck half of the image stays put.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.geometry.flow import followed

CORNERS = 80
STILL = 1.0  # Pixels of a thumbnail, beyond the shake that all corners share.
LEAST_STILL, MOST_MOVED = 0.2, 0.12  # Shares of the corners.
SHAKE = 2.0  # Pixels.


def is_standing(before: Sequence[Image], after: Sequence[Image]) -> bool:
    """From each camera's thumbnails."""
    flows = np.concatenate([_flows(*pair) for pair in zip(before, after, strict=True)])
    found = flows[~np.isnan(flows[:, 0])]
    if not len(shaken := found[np.hypot(*found.T) < SHAKE]):
        return False
    still = int(np.count_nonzero(np.hypot(*(found - np.median(shaken, axis=0)).T) < STILL))
    return still >= LEAST_STILL * len(flows) and len(found) - still <= MOST_MOVED * len(flows)


def _flows(before: Image, after: Image) -> Floats:
    """For each corner; NaN if it is not found again."""
    if (corners := cv2.goodFeaturesToTrack(before, CORNERS, 0.02, 7)) is None:
        return np.empty((0, 2), np.float32)
    return np.asarray(followed(before, after, corners[:, 0], levels=1) - corners[:, 0])
