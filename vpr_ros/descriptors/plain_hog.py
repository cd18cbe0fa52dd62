"""Dalal and Triggs's HOG as the DTW paper sets it: 32-pixel cells on the full frame, in blocks of 2 x 2."""

from __future__ import annotations

import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors.contract import Descriptor, Extractor
from vpr_ros.descriptors.gradients import Histograms, soft_bins
from vpr_ros.descriptors.grids import unit

WIDTH, HEIGHT, CELL = 640, 480, 32
PARTS = 2  # Across a cell. Each part shares its votes between the cells of a block.
BLOCK_SPREAD, CLIP = 0.5, 0.2  # The Gaussian window's, in cells; and where L2-Hys cuts.

_HISTOGRAMS = Histograms(WIDTH, HEIGHT, CELL // PARTS, soft_bins(9, np.pi, offset=0.5))


def _votes(cells: int) -> Floats:
    """Along one axis, the weight of each part in each block's first and second cell."""
    from_block = (np.arange(cells * PARTS) + 0.5) / PARTS - np.arange(1, cells)[:, None, None]
    window = np.exp(-0.5 * np.square(from_block / BLOCK_SPREAD)) * (np.abs(from_block) < 1)
    shares = np.maximum(1 - np.abs(from_block - np.array([[-0.5], [0.5]])), 0)
    return np.array((window * shares).reshape(-1, cells * PARTS), np.float32)


_DOWN, _ACROSS = _votes(HEIGHT // CELL), _votes(WIDTH // CELL)


def describe(image: Image) -> Floats:
    parts = _HISTOGRAMS(images.resized(images.grey(image), WIDTH, HEIGHT).astype(np.float32))
    cells = _ACROSS @ np.tensordot(_DOWN, parts, 1)
    rows, columns = len(_DOWN) // 2, len(_ACROSS) // 2
    blocks = cells.reshape(rows, 2, columns, 2, -1).transpose(0, 2, 3, 1, 4).reshape(rows, columns, -1)
    return unit(np.minimum(unit(blocks), CLIP))


DESCRIPTOR = Descriptor(lambda _: Extractor(describe), usual_spread=0.04, max_shift=(1, 5), resolution=(WIDTH, HEIGHT))
