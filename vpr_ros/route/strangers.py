"""How well a map's own unrelated stretches fit each other. A drive down an unmapped street will fit that well too."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.route.model import FAR, evenly, median_and_spread

PROBES, LAGS = 32, np.array([0, 4, 8, 12])
REVISIT, MOST_REVISITS = 3.8, 4  # In spreads: a stretch that fits better than this is the same one again.


def lasting_likeness(sketches: Floats) -> float:
    """Of a usual stretch with the best stranger, in spreads above chance. The sketches are in driving order."""
    if (starts := len(sketches) - LAGS[-1]) <= 4 * FAR:
        return 0.0
    probes, vectors = evenly(starts, PROBES), sketches.astype(np.float32)
    tables = np.array([vectors[probes + lag] @ vectors[lag : lag + starts].T for lag in LAGS])
    median, spread = median_and_spread(tables[0].ravel())
    fits, same = (tables.mean(axis=0) - median) / (spread + 1e-9), probes
    for _ in range(1 + MOST_REVISITS):
        fits[np.abs(np.arange(starts) - same[:, None]) <= 2 * FAR] = 0
        same = np.where(fits.max(axis=1) > REVISIT, fits.argmax(axis=1), probes)
    return float(np.median(fits.max(axis=1)))
