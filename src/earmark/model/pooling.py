"""From any number of feature rows to one vector for the clip."""

from collections.abc import Iterable

import numpy as np

from earmark.model.frontend import Frontend
from earmark.support.arrays import Floats


def pool(blocks: Iterable[Floats], frontend: Frontend, pooling: str) -> Floats:
    """Return the float32 vector of a clip whose rows arrive in `blocks`, holding one block at a time."""
    return POOLINGS[pooling](blocks, frontend).astype(np.float32)


def _moments(blocks: Iterable[Floats], frontend: Frontend) -> Floats:
    count, sums = 0, np.zeros((2, frontend.n_columns))
    for rows in blocks:
        count += len(rows)
        sums += [rows.sum(axis=0, dtype=np.float64), np.square(rows, dtype=np.float64).sum(axis=0)]
    mean, square = sums / count
    return np.concatenate([mean, np.sqrt(np.maximum(square - mean**2, 0))])


POOLINGS = {"moments": _moments}
