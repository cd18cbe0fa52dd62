"""Perceptual aliasing: how well a map's unrelated stretches fit each other. An unmapped street will fit as well."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats, evenly, median_and_spread
from vpr_ros.route.graph import EXCLUSION_RADIUS

PROBES, LAGS = 32, np.array([0, 4, 8, 12])
REVISIT, MOST_REVISITS = 3.8, 4  # A z-score: a stretch that fits better than this is the same one again.
# Another place is an alias from this z-score, at this share of the true place's, and beyond so many keyframes.
ALIAS_FROM, ALIAS_SHARE, ALIAS_BEYOND = 6.0, 0.75, 16


def sequence_aliasing(codes: Floats) -> float:
    """The z-score of a usual stretch with the unrelated one that fits it best. The codes are in driving order."""
    if (starts := len(codes) - LAGS[-1]) <= 4 * EXCLUSION_RADIUS:
        return 0.0
    probes, vectors = evenly(starts, PROBES), codes.astype(np.float32)
    tables = np.array([vectors[probes + lag] @ vectors[lag : lag + starts].T for lag in LAGS])
    median, spread = median_and_spread(tables[0].ravel())
    fits, same = (tables.mean(axis=0) - median) / (spread + 1e-9), probes
    for _ in range(1 + MOST_REVISITS):
        fits[np.abs(np.arange(starts) - same[:, None]) <= 2 * EXCLUSION_RADIUS] = 0
        same = np.where(fits.max(axis=1) > REVISIT, fits.argmax(axis=1), probes)
    return float(np.median(fits.max(axis=1)))
