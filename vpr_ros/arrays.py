"""Names for the kinds of array that cross module borders."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    # OpenCV's stubs return arrays of any number type, so only the name can tell these apart.
    Image = NDArray[Any]  # BGR or grey, 8 bit
    Floats = NDArray[Any]
    Ints = NDArray[Any]
    Bools = NDArray[Any]
else:
    Image = Floats = Ints = Bools = np.ndarray


def evenly(count: int, most: int) -> Ints:
    """Up to `most` numbers spread over range(count)."""
    return np.array(np.linspace(0, count - 1, min(count, most)).round(), np.intp)


def median_and_spread(values: Floats) -> tuple[float, float]:
    """Like the mean and the standard deviation, but deaf to the few true matches among the values."""
    ordered = np.sort(values)
    lower, median, upper = (float(ordered[len(ordered) * quarters // 4]) for quarters in (1, 2, 3))
    return median, (upper - lower) / 1.349
