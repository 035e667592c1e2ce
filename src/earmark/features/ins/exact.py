"""The exact stationarity test of Borgnat, Flandrin, Honeine, Richard and Xiao (2010), on arrays and files."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from earmark.errors import InputError
from earmark.features.ins.surrogates import Spectrum, phasors, random_phases
from earmark.features.ins.theta import MAX_SCALE, SCALES, THETA_FLOOR, Theta, index, require_room
from earmark.support.arrays import Bools, Floats
from earmark.support.console import progress
from earmark.support.cores import worker_count

CONFIDENCE = 0.95
MAX_SURROGATES = 10_000


@dataclass(frozen=True, eq=False)
class Stationarity:
    scales: Floats


class StationarityWindow: ...
def stationarity(): ...
def stationarity_file(): ...


def trial_thetas(spectrum: Spectrum, thetas: Sequence[Theta], seed: int, trial: int) -> Floats:
    """Return theta at each scale: of the signal in trial 0, and of a surrogate in each later one."""
    if trial == 0:
        signal = spectrum.signal()
    else:
        signal = spectrum.surrogates(phasors(random_phases(spectrum.n_samples, seed, trial - 1))[None])
    return np.concatenate([theta(signal) for theta in thetas])
