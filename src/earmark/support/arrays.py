"""Array types, and the one rule that turns seconds into samples."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def to_samples(seconds: float, sample_rate: float) -> int:
    """Return the nearest whole number of samples.

    Examples
    --------
    >>> to_samples(0.29, 100)
    29
    """
    return round(seconds * sample_rate)
