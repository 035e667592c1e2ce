"""Log mel-band energies and their cepstrum, as librosa defines them with `center=False` and `top_db=None`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar, Self

import numpy as np

from earmark.errors import InputError
from earmark.features.base import Feature, Grid
from earmark.features.cosine import cosine_transform, inverse_cosine_transform
from earmark.support.arrays import Floats

FLOOR_DB = -100.0
"""The level of digital silence. It is fixed: a floor set from the loudest frame would need the whole recording."""

MAX_BANDS = 512
_WINDOWS = {"hamming": np.hamming, "hann": np.hanning}

# Slaney's mel scale is linear up to 1 kHz, which is 15 mel, and logarithmic above.
_KNEE_HZ, _KNEE_MEL, _MELS_PER_NEPER = 1000.0, 15.0, 27 / np.log(6.4)


@dataclass(frozen=True, kw_only=True)
class LogMel(Feature):
    """The power in `bands` triangular mel bands from `fmin` to `fmax` Hz, in decibels.

    The `window` is Hamming's unless it is "hann", which leaks far less of a loud sound into distant, quiet bands.
    """

    name: ClassVar[str] = "logmel"
    version: ClassVar[int] = 1

    bands: int = 40
    fmin: float = 0.0
    fmax: float | None = None
    window: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within("bands", 1, MAX_BANDS)
        if self.window not in (None, *_WINDOWS):
            raise InputError(f"{self.name}: window must be {' or '.join(_WINDOWS)}, not {self.window!r}")

    def grid(self, sample_rate: int) -> Grid:
        if not 0 <= self.fmin < self._top_hz(sample_rate) <= sample_rate / 2:
            raise InputError(
                f"{self.name}: fmin must be below fmax, both from 0 to {sample_rate / 2:g} Hz at this sample rate"
            )
        return super().grid(sample_rate)

    def below(self, hz: float) -> Self | None:
        return replace(self, fmax=float(int(hz))) if self.fmax is None else self if self.fmax <= hz else None

    def columns(self) -> list[str]:
        return [f"logmel_{band}" for band in range(self.bands)]

    def compute(self, samples: Floats, grid: Grid) -> Floats:
        power = np.maximum(_band_power(self, grid)(samples, grid), np.float32(1e-30))
        # On most processors, NumPy's natural logarithm is several times as fast as its log10.
        decibels: Floats = np.maximum(np.log(power) * np.float32(10 / np.log(10)), np.float32(FLOOR_DB))
        return decibels

    def frequencies(self, sample_rate: int) -> Floats | None:
        return self.edges_hz(sample_rate)[1:-1]

    def spectrogram(self, rows: Floats) -> Floats:
        return rows

    def band_tops(self, sample_rate: int) -> Floats:
        return self.edges_hz(sample_rate)[2:]

    def edges_hz(self, sample_rate: int) -> Floats:
        """Return the corners of the triangles: band `i` rises from corner `i`, peaks at `i + 1` and ends at `i + 2`."""
        ends = np.array([self.fmin, self._top_hz(sample_rate)]) / _KNEE_HZ
        low, high = np.minimum(ends, 1) * _KNEE_MEL + np.log(np.maximum(ends, 1)) * _MELS_PER_NEPER
        mels = np.linspace(low, high, self.bands + 2)
        corners: Floats = np.where(mels < _KNEE_MEL, mels / _KNEE_MEL, np.exp((mels - _KNEE_MEL) / _MELS_PER_NEPER))
        return corners * _KNEE_HZ

    def _top_hz(self, sample_rate: int) -> float:
        return sample_rate / 2 if self.fmax is None else self.fmax


@dataclass(frozen=True, kw_only=True)
class Mfcc(LogMel):
    """The first `n` coefficients of the orthonormal DCT-II of `logmel`."""

    name: ClassVar[str] = "mfcc"

    n: int = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within("n", 1, self.bands)

    def columns(self) -> list[str]:
        return [f"mfcc_{index}" for index in range(self.n)]

    def compute(self, samples: Floats, grid: Grid) -> Floats:
        return cosine_transform(super().compute(samples, grid), 0, self.n)

    def frequencies(self, sample_rate: int) -> None:
        return None

    def spectrogram(self, rows: Floats) -> Floats:
        return inverse_cosine_transform(rows, 0, self.bands)


@lru_cache(maxsize=16)
def _band_power(feature: LogMel, grid: Grid) -> Callable[[Floats, Grid], Floats]:
    """Return the triangles, each of unit area, under a periodic window."""
    from earmark.features.bands import BandPower

    corners = feature.edges_hz(grid.sample_rate)
    hz = np.fft.rfftfreq(grid.frame_samples, 1 / grid.sample_rate)
    triangles = np.lib.stride_tricks.sliding_window_view(corners, 3)
    bins = [np.arange(*np.searchsorted(hz, triangle[::2])) for triangle in triangles]
    weights = [np.interp(hz[own], each, [0, 2 / np.ptp(each), 0]) for own, each in zip(bins, triangles, strict=True)]
    window = _WINDOWS[feature.window or "hamming"](grid.frame_samples + 1)[:-1]
    return BandPower(window, np.concatenate(bins), np.concatenate(weights), np.cumsum([0, *map(len, bins)]))
