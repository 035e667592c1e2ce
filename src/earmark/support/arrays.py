"""Array types, aligned arrays, seeds, and the one rule that turns seconds into samples."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.errors import InputError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def aligned(shape: tuple[int, ...], dtype: type) -> Any:
    """Return an empty array that starts on a cache line: a vector that straddles two costs double."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(n_bytes + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % 64)


@cache
def keep_freed_memory() -> None:
    """Free one large block, after which glibc keeps twice as much at hand.

    Otherwise it returns each block's arrays to the system, and fetching them again can double the time of a stream.
    """
    np.empty(16 << 20, np.uint8)


def check_seed(seed: float) -> int:
    """Return a seed as a plain integer, whatever type of number it came as."""
    if not 0 <= seed < 2**32 or seed % 1:
        raise InputError(f"a seed must be a whole number from 0 to {2**32 - 1:,}, not {seed}")
    return int(seed)


def to_samples(seconds: float, sample_rate: float) -> int:
    """Return the nearest whole number of samples.

    Examples
    --------
    >>> to_samples(0.29, 100)
    29
    """
    return round(seconds * sample_rate)
