"""The orthonormal DCT-II that turns a spectrum into a cepstrum."""

from functools import lru_cache

import numpy as np

from earmark.support.arrays import Floats
from earmark.support.compiled import kernel


def cosine_transform(rows: Floats, first: int, stop: int) -> Floats:
    """Return coefficients `first` up to `stop` of each row, as float32."""
    return _project(np.ascontiguousarray(rows), _basis(rows.shape[1], first, stop))


def inverse_cosine_transform(coefficients: Floats, first: int, length: int) -> Floats:
    """Return the smoothed rows of this `length` that have only these coefficients, numbered from `first`."""
    return coefficients @ _basis(length, first, first + coefficients.shape[1])


@lru_cache(maxsize=16)
def _basis(length: int, first: int, stop: int) -> Floats:
    orders = np.arange(first, stop)[:, None]
    basis: Floats = np.cos(np.pi * orders * (np.arange(length) + 0.5) / length) * np.sqrt((1 + (orders > 0)) / length)
    return basis.astype(np.float32)


@kernel
def _project(rows: Floats, basis: Floats) -> Floats:
    # BLAS would round a row differently according to how many rows come with it.
    projected = np.empty((len(rows), len(basis)), np.float32)
    for row in range(len(rows)):
        for order in range(len(basis)):
            total = np.float32(0)
            for index in range(rows.shape[1]):
                total += rows[row, index] * basis[order, index]
            projected[row, order] = total
    return projected
