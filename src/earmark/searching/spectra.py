"""Spectrograms on one scale of bands for every sample rate, and excerpts of a recording to make them from."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np

from earmark.audio import Source, probe
from earmark.features import Feature, Grid
from earmark.features.bands import BandPower
from earmark.support.arrays import Floats, to_samples

SILENCE = 1e-16
"""The power in each hertz that stands for digital silence. It is 16 dB below the noise of 16-bit audio."""
MAX_BANDS = 208
"""These reach 190 kHz."""
MIN_BANDS = 8
_KNEE_HZ, _STEP = 700.0, 0.027
_USABLE = 0.475  # of the sample rate; above it lies the edge of a recorder's or resampler's filter
_QUICK_LENGTHS = np.array(sorted(odd << shift for odd in (1, 3, 5, 9, 15) for shift in range(3, 18)))


def band_count(sample_rate: int) -> int:
    """Return how many of the bands a recording holds."""
    return min(max(int(math.log1p(_USABLE * sample_rate / _KNEE_HZ) / _STEP) - 1, MIN_BANDS), MAX_BANDS)


def band_centres_hz(n_bands: int) -> Floats:
    """Return the middle of each band. They are 19 Hz apart at the bottom, and 26 to the octave high up."""
    centres: Floats = _KNEE_HZ * np.expm1(_STEP * np.arange(1, n_bands + 1))
    return centres


def bands_within(band_hz: tuple[float, float] | None, n_bands: int) -> Floats:
    """Return 1 for each band that a box's frequencies touch and 0 for the others; without a box, all are touched."""
    low, high = np.log1p(np.maximum(band_hz or (0, np.inf), 0) / _KNEE_HZ) / _STEP
    numbers = np.arange(1, n_bands + 1)
    return np.asarray((low - 1 <= numbers) & (numbers <= high + 1), np.float32)


@dataclass(frozen=True, kw_only=True)
class Spectra(Feature):
    """The natural logarithm of the power in each hertz, in the first `bands` bands. Frames overlap by half."""

    name: ClassVar[str] = "spectra"
    version: ClassVar[int] = 1

    bands: int

    def grid(self, sample_rate: int) -> Grid:
        frame_samples = _QUICK_LENGTHS[np.abs(np.log(_QUICK_LENGTHS / (self.frame * sample_rate))).argmin()]
        return Grid(int(frame_samples), max(1, to_samples(self.frame / 2, sample_rate)), sample_rate)

    def columns(self) -> list[str]:
        return [f"band_{band}" for band in range(self.bands)]

    def compute(self, samples: Floats, grid: Grid) -> Floats:
        power = _band_power(self.bands, grid)(samples, grid)
        power += np.float32(SILENCE)
        return np.log(power, out=power)


@lru_cache(maxsize=64)
def _band_power(n_bands: int, grid: Grid) -> BandPower:
    """Return triangles that are never narrower than the bins, so that none is empty."""
    hz = np.fft.rfftfreq(grid.frame_samples, 1 / grid.sample_rate)
    centres = np.minimum(band_centres_hz(n_bands), hz[-1])[:, None]
    weights = np.maximum(0, 1 - np.abs(hz - centres) / np.maximum((centres + _KNEE_HZ) * _STEP, hz[1]))
    weights /= weights.sum(axis=1, keepdims=True)
    bands, bins = np.nonzero(weights)
    window = np.hanning(grid.frame_samples + 2)[1:-1]
    window /= np.sqrt((window**2).sum() * grid.sample_rate)
    return BandPower(window, bins, weights[bands, bins], np.searchsorted(bands, np.arange(n_bands + 1)))


def slices_of(parts: Iterable[Floats], first: int, spans: Sequence[tuple[int, int]]) -> Iterator[Floats]:
    """Yield the rows from each start up to its stop, in one pass over `parts`, which begin at row `first`.

    The spans are in order of start, and may overlap. One that passes the end comes out shorter.

    Examples
    --------
    >>> [each.tolist() for each in slices_of([np.arange(2, 5), np.arange(5, 9)], 2, [(3, 6), (5, 20)])]
    [[3, 4, 5], [5, 6, 7, 8]]
    """
    parts, held, end = iter(parts), list[Floats](), first
    for start, stop in spans:
        while end < stop and (part := next(parts, None)) is not None:
            held = [*held, part] if end > start else [part]
            end += len(part)
        rows = np.concatenate(held) if held else np.empty(0, np.float32)
        held = [rows[max(0, len(rows) - (end - start)) :]]
        yield held[0][: stop - start]


def excerpts(source: Source, spans: Sequence[tuple[float, float]]) -> Iterator[tuple[float, Floats]]:
    """Yield the start and the samples of spans in seconds, in order of onset, each cut to fit the recording."""
    bounds = [
        (
            min(max(to_samples(onset, source.sample_rate), 0), source.n_samples - 1),
            to_samples(offset, source.sample_rate),
        )
        for onset, offset in spans
    ]
    passes: list[list[tuple[int, int]]] = []
    for start, stop in bounds:
        # A seek costs as much as reading a little, and in some formats as much as reading all that comes before.
        if not passes or (start > passes[-1][-1][1] + source.sample_rate // 2 and _is_seekable(source)):
            passes.append([])
        passes[-1].append((start, max(stop, start + 1)))
    for own in passes:
        parts = source.blocks(own[0][0], max(stop for _, stop in own))
        for (start, _), samples in zip(own, slices_of(parts, own[0][0], own), strict=True):
            yield start / source.sample_rate, samples


def band_power(samples: Floats, sample_rate: int, frame_s: float, *, overlap: bool = True) -> tuple[Floats, float]:
    """Return the power of an excerpt in each band, and the hop. Row `i` is centred `i + 0.5` hops into it."""
    grid = Spectra(frame=frame_s, bands=MIN_BANDS).grid(sample_rate)
    grid = grid if overlap else Grid(grid.frame_samples, 2 * grid.hop_samples, sample_rate)
    before = max(0, grid.frame_samples - grid.hop_samples) // 2
    padded = np.pad(samples, (before, grid.frame_samples - 1 - before), "symmetric")
    power = _band_power(band_count(sample_rate), grid)(padded, grid)[: -(-len(samples) // grid.hop_samples)]
    return power + np.float32(SILENCE), grid.hop_samples / sample_rate


def _is_seekable(source: Source) -> bool:
    return source.path is None or probe(source.path).seekable
