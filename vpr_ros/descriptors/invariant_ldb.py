"""LDB on Maddern's illumination-invariant image, in which daylight's colour and shadows cancel out."""

from __future__ import annotations

import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors.contract import Descriptor, Extractor
from vpr_ros.descriptors.ldb import SIDE, bits
from vpr_ros.errors import BadFrameError

ALPHA = 0.47  # Follows from the peak wavelengths of a usual colour camera.


def describe(image: Image) -> Floats:
    small = images.bgr(images.resized(image, SIDE, SIDE))
    if (small == small[..., :1]).all():
        raise BadFrameError("ldb:invariant needs colour, and this image is grey")
    blue, green, red = np.log1p(small.astype(np.float32)).transpose(2, 0, 1)
    return bits(green - ALPHA * blue - (1 - ALPHA) * red)


DESCRIPTOR = Descriptor(lambda _: Extractor(describe))
