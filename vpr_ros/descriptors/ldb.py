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
from vpr_ros.descriptors.contract import Descriptor, Extractor

SIDE = 120  # Half cells of every size have whole pixels.
PAIRS = {cells: np.triu_indices(cells * cells, 1) for cells in (2, 3, 4, 5)}


def describe(image: Image) -> Floats:
    return bits(images.resized(images.grey(image), SIDE, SIDE).astype(np.float32))


def bits(values: Floats) -> Floats:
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


DESCRIPTOR = Descriptor(lambda _: Extractor(describe))
