"""Between a thumbnail's pixels and the rays that they see. A camera's x points right, y down and z ahead."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors import hog

USUAL_FOCAL_LENGTH = 0.7  # Image widths. A wrong one distorts a fit's angles, but hardly its inliers or its progress.
CENTRE = (np.array([hog.WIDTH, hog.HEIGHT], np.float32) - 1) / 2


class Pinhole(NamedTuple):
    """Focal lengths in pixels of a thumbnail, which are not square."""

    across: float
    down: float

    @classmethod
    def of(cls, width: int, height: int) -> Pinhole:
        """The usual lens, for images of this size."""
        return cls(USUAL_FOCAL_LENGTH * hog.WIDTH, USUAL_FOCAL_LENGTH * hog.HEIGHT * width / height)

    def rays(self, pixels: Floats) -> Floats:
        """With a z of 1."""
        return np.column_stack([(pixels - CENTRE) / self, np.ones(len(pixels))])

    def pixels(self, rays: Floats) -> Floats:
        return np.asarray(rays[:, :2] / rays[:, 2:] * self + CENTRE)
