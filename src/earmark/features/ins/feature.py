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


class Budget(NamedTuple):
    """The work spent on one scale of one frame. The exact test takes every column and bin of 50 surrogates."""

    signal_columns: int
    signal_bin_step: int
    n_surrogates: int
    surrogate_columns: int
    surrogate_bin_step: int


BUDGETS = dict(
    zip(
        SCALES,
        [
            Budget(1472, 1, 4, 512, 1),
            Budget(672, 1, 4, 256, 2),
            Budget(336, 2, 4, 128, 2),
            Budget(160, 2, 4, 80, 2),
            Budget(96, 2, 4, 48, 4),
            Budget(48, 2, 8, 22, 4),
            Budget(32, 2, 8, 14, 4),
            Budget(16, 2, 8, 12, 4),
            Budget(16, 2, 8, 8, 4),
        ],
        strict=True,
    )
)


class _Estimate:
    """INS within the budgets. Every frame gets the same random phases, so its values depend on it alone."""

    def __init__(self, n_samples: int, scales: tuple[float, ...]) -> None:
        self._thetas = [
            (
                Theta(n_samples, scale, max_columns=budget.signal_columns, bin_step=budget.signal_bin_step),
                Theta(
                    n_samples,
                    scale,
                    n_signals=budget.n_surrogates,
                    max_columns=budget.surrogate_columns,
                    bin_step=budget.surrogate_bin_step,
                ),
                budget.n_surrogates,
            )
            for scale, budget in ((scale, BUDGETS[scale]) for scale in scales)
        ]
        self._phasors = phasors(np.array([random_phases(n_samples, SEED, i) for i in range(8)]))

    def __call__(self, frame: Floats) -> Floats:
        spectrum = Spectrum(frame)
        signal, surrogates = spectrum.signal(), spectrum.surrogates(self._phasors)
        pairs = [(own(signal)[0], null(surrogates[:count]).mean()) for own, null, count in self._thetas]
        return index(*np.transpose(pairs))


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
