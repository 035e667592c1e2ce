"""INS as a feature: a value for each frame and scale (Zucatelli, Barioni and Salles 2023)."""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, NamedTuple

import numpy as np

from earmark.features.base import Feature, Grid
from earmark.features.ins.exact import MAX_SURROGATES, trial_thetas
from earmark.features.ins.surrogates import Spectrum, phasors, random_phases
from earmark.features.ins.theta import SCALES, Theta, index, require_room
from earmark.support.arrays import Floats

SEED = 0
BATCH = 8  # surrogates that share one pass through the kernel
SIGNAL_BIN_STEP = 2  # five tapers smooth a spectrum over about ten bins; no column is skipped, as a click may fill one


class Budget(NamedTuple):
    """The work spent on one scale's surrogates. The exact test takes every column and bin of 50."""

    n_batches: int
    n_columns: int
    bin_step: int


# Small scales get the most: columns are cheap there, and sounds differ least, so their order is easily upset.
BUDGETS = {
    0.003: Budget(2, 768, 2),
    0.006: Budget(2, 224, 2),
    0.012: Budget(2, 96, 2),
    0.025: Budget(2, 48, 2),
    0.042: Budget(2, 24, 4),
    0.083: Budget(2, 16, 4),
    0.125: Budget(1, 16, 4),
    0.2: Budget(1, 10, 4),
    0.4: Budget(1, 8, 4),
}


class _Estimate:
    """INS within the budgets. Every frame gets the same random phases, so its values depend on it alone."""

    def __init__(self, n_samples: int, scales: tuple[float, ...]) -> None:
        self._plans = []
        for scale in scales:
            budget = BUDGETS[scale]
            null = Theta(n_samples, scale, n_signals=BATCH, max_columns=budget.n_columns, bin_step=budget.bin_step)
            self._plans.append((Theta(n_samples, scale, bin_step=SIGNAL_BIN_STEP), null, budget.n_batches))
        # A stream for each surrogate gives a frequency the same phases at every sample rate.
        n_batches = max(budget.n_batches for budget in BUDGETS.values())
        phases = np.array([random_phases(n_samples, SEED + number, 0) for number in range(n_batches * BATCH)])
        phases = phases.reshape(n_batches, BATCH, -1)
        # The phase at DC sets the size of a surrogate's offset, which can decide its theta: spread it evenly.
        phases[..., 0] = np.pi / 2 * (np.arange(BATCH) + 0.5) / BATCH
        self._batches = phasors(phases)

    def __call__(self, frame: Floats) -> Floats:
        spectrum = Spectrum(frame)
        signal, batches = spectrum.signal(), [spectrum.surrogates(factors) for factors in self._batches]
        thetas = np.concatenate([own(signal) for own, _, _ in self._plans])
        nulls = [
            sum(null(batch).sum() for batch in batches[:count]) / (count * BATCH) for _, null, count in self._plans
        ]
        return index(thetas, np.array(nulls))


class _Exact:
    """INS as `stationarity` gives it with its default seed."""

    def __init__(self, n_samples: int, scales: tuple[float, ...], surrogates: int) -> None:
        self._thetas, self._n_trials = [Theta(n_samples, scale) for scale in scales], surrogates + 1

    def __call__(self, frame: Floats) -> Floats:
        spectrum = Spectrum(frame)
        trials = np.array([trial_thetas(spectrum, self._thetas, SEED, trial) for trial in range(self._n_trials)])
        return index(trials[0], trials[1:].mean(axis=0))


@lru_cache(maxsize=8)
def _frame_function(n_samples: int, scales: tuple[float, ...], surrogates: int | None) -> _Estimate | _Exact:
    return _Estimate(n_samples, scales) if surrogates is None else _Exact(n_samples, scales, surrogates)


@dataclass(frozen=True, kw_only=True)
class Ins(Feature):
    """The index of non-stationarity of each frame: about 1 for steady sound, and hundreds for a click in silence.

    Attributes
    ----------
    scales : int
        How many of the paper's nine scales to use, smallest first.
    surrogates : int or None
        Run the exact test with this many surrogates. By default a much faster estimate is made.
    """

    name: ClassVar[str] = "ins"
    version: ClassVar[int] = 1

    frame: float = 0.4
    scales: int = len(SCALES)
    surrogates: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within("scales", 1, len(SCALES))
        if self.surrogates is not None:
            self.require_within("surrogates", 2, MAX_SURROGATES)

    def grid(self, sample_rate: int) -> Grid:
        grid = super().grid(sample_rate)
        subject = f"{self.name} with frame={self.frame:g} at {sample_rate} Hz"
        require_room(grid.frame_samples, SCALES, subject, "use a longer frame or a higher sample rate")
        return grid

    def columns(self) -> list[str]:
        return [f"{self.name}_{scale:g}" for scale in SCALES[: self.scales]]

    def compute(self, samples: Floats, grid: Grid) -> Floats:
        function = _frame_function(grid.frame_samples, SCALES[: self.scales], self.surrogates)
        return np.array([function(frame) for frame in grid.frames(samples)], np.float32)


@dataclass(frozen=True, kw_only=True)
class LogIns(Ins):
    """The natural logarithm of `Ins`, which suits linear models better: INS spans three orders of magnitude."""

    name: ClassVar[str] = "log-ins"

    def compute(self, samples: Floats, grid: Grid) -> Floats:
        return np.log(super().compute(samples, grid))
