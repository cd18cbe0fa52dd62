"""What the published methods share: each rates every place, and picks the best."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.route.model import FAR

LEAD = 1.0  # In standard deviations of all places' merits.


def runner_up(merits: Floats, place: int) -> float:
    """The best merit of any other place."""
    return float(np.delete(merits, slice(max(0, place - FAR), place + FAR + 1)).max(initial=merits.min()))


def stands_out(merits: Floats, place: int) -> bool:
    """Where a paper leaves its threshold open, this rule says when its method is tracking."""
    return bool(merits[place] - runner_up(merits, place) > LEAD * merits.std())


def delayed(values: Floats, places: int) -> Floats:
    """What each place's predecessor so many places back holds; before the route's start, the mean."""
    places = min(places, len(values))
    return np.append(np.full(places, values.mean()), values[: len(values) - places])
