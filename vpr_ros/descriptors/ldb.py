"""Local Difference Binary (Yang and Cheng), over the whole image as ABLE uses it.

The image is cut into 2 x 2, 3 x 3, 4 x 4 and 5 x 5 cells. Each pair of cells of one size gives three bits: which is
brighter, and which grows brighter faster to the right and downwards. Bits are stored as 1 and -1, so the cosine of two
descriptors is 1 - 2 * Hamming distance / 1386.
"""

from __future__ import annotations

import cv2
import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Floats, Image
from vpr_ros.errors import BadFrameError

SIDE = 120  # Half cells of every size have whole pixels.
PAIRS = {cells: np.triu_indices(cells * cells, 1) for cells in (2, 3, 4, 5)}
ALPHA = 0.47  # Follows from the peak wavelengths of a usual colour camera.


def describe(image: Image) -> Floats:
    return _bits(images.resized(images.grey(image), SIDE, SIDE).astype(np.float32))


def describe_invariant(image: Image) -> Floats:
    """On Maddern's illumination-invariant image, in which daylight's colour and shadows cancel out."""
    small = images.bgr(images.resized(image, SIDE, SIDE))
    if (small == small[..., :1]).all():
        raise BadFrameError("ldb:invariant needs colour, and this image is grey")
    blue, green, red = np.log1p(small.astype(np.float32)).transpose(2, 0, 1)
    return _bits(green - ALPHA * blue - (1 - ALPHA) * red)


def _bits(values: Floats) -> Floats:
    tests = []
    for cells, (first, second) in PAIRS.items():
        quarters = cv2.resize(values, (2 * cells, 2 * cells), interpolation=cv2.INTER_AREA)
        upper_left, upper_right, lower_left, lower_right = (
            quarters[row::2, column::2].ravel() for row, column in np.ndindex(2, 2)
        )
        left, right = upper_left + lower_left, upper_right + lower_right
        for measure in (left + right, right - left, lower_left + lower_right - upper_left - upper_right):
            tests.append(measure[first] > measure[second])
    return np.where(np.concatenate(tests), np.float32(1), np.float32(-1)).reshape(1, 1, -1)
