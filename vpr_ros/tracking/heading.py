"""How far the camera has turned from the way that it faced when the route was taught."""

from __future__ import annotations

import math

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors import hog
from vpr_ros.descriptors.contract import KINDS
from vpr_ros.tracking.similarity import View

ACROSS = KINDS["hog"].reach[1]


def correlations(view: View, appearances: Ints) -> Floats:
    """For each appearance and sideways shift."""
    return view.correlations(appearances)[:, : 2 * ACROSS + 1]


def offset(by_shift: Floats) -> float:
    """The best shift in image widths: positive if the scene lies too far left, so that turning left brings it back."""
    return (ACROSS - peak(by_shift)) / hog.COLUMNS


def angle(offset: float, focal_length: float) -> float:
    """An offset in radians, for a focal length in image widths.

    A turn moves the sides of a pinhole image further than its centre, and the offset is the mean over the width.
    """
    return math.atan(offset / (focal_length + 1 / (12 * focal_length)))


def peak(values: Floats) -> float:
    """Where the values are highest, between whole indices, by a parabola through the best three."""
    best = int(np.argmax(values))
    if not 0 < best < len(values) - 1:
        return float(best)
    before, top, after = values[best - 1 : best + 2].tolist()
    return best + float((before - after) / (2 * (before - 2 * top + after) - 1e-12))
