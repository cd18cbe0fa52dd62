"""The DTW paper's SIFT: 40 keypoints in one vector.

The paper does not say how they become one. Adding them up in three horizontal bands does not depend on their order,
and found twice as many places as stringing them together did.
"""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors import keypoints
from vpr_ros.descriptors.contract import Descriptor, Extractor
from vpr_ros.descriptors.grids import unit

KEYPOINTS, BANDS = 40, 3


def describe(image: Image) -> Floats:
    found = keypoints.detect(image, KEYPOINTS)
    is_in_band = found.positions[:, 1] * BANDS // keypoints.HEIGHT == np.arange(BANDS)[:, None]
    return unit(np.sqrt(is_in_band @ found.descriptors).reshape(1, 1, -1))


DESCRIPTOR = Descriptor(lambda _: Extractor(describe))
