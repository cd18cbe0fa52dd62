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
