"""Where a sound begins and ends, from how far its spectrogram stands above the background."""

import math

import numpy as np

from earmark.audio import Source
from earmark.searching.cells import FRAME_S, band_filter
from earmark.searching.spectra import band_power, excerpts
from earmark.support.arrays import Bools, Floats, Ints

Span = tuple[float, float]

_SHORTEST_FRAME_S = 1 / 512
_DEPTH = 100.0  # A sound lasts while it is within 20 dB of its peak,
_AUDIBLE = 2.0  # and this many times the power of its quiet surroundings.
_CLEAR = 4.0  # A peak below this many times that power is too faint to have edges.
_RANGE = 1e-7


def frame_for(seconds: float) -> float:
    """Return the length of frame in which to look at a sound of this length.

    Examples
    --------
    >>> 1 / frame_for(0.006), 1 / frame_for(60)
    (512.0, 32.0)
    """
    return float(np.clip(2 ** np.round(np.log2(max(seconds, 1e-6) / 4)), _SHORTEST_FRAME_S, FRAME_S))


def prominence(samples: Floats, sample_rate: int, frame_s: float) -> tuple[Floats, float]:
    """Return the power in each pair of bands as a multiple of the excerpt's background there, and the hop."""
    power, hop_s = band_power(samples, sample_rate, frame_s)
    power = power @ band_filter(power.shape[1], 1, 0, 2)
    steady = np.sort(smoothed(power, 2, 1 + len(power) // 64), axis=0)
    return power / np.maximum(steady[len(steady) // 4], power.max() * _RANGE), hop_s


def smoothed(rows: Floats, reach: int, stride: int = 1) -> Floats:
    """Return every `stride`th row, averaged in time under a triangle that falls to zero `reach` rows away."""
    padded = np.zeros((len(rows) + 2 * reach, *rows.shape[1:]), np.float32)
    padded[reach:-reach], total = rows, np.zeros_like(rows[::stride])
    for shift in range(1, 2 * reach):
        total += padded[shift : shift + len(rows) : stride] * np.float32((reach - abs(shift - reach)) / reach**2)
    return total


def sounding(envelope: Floats, first: int, stop: int, clear: float) -> tuple[int, int] | None:
    """Return the frames of the sound that is loudest from `first` up to `stop`, or None if nothing stands out.

    It takes in every burst whose middle lies there, so a call of several notes stays whole.
    """
    peak, floor = (
        first + int(envelope[first:stop].argmax()),
        np.partition(envelope, len(envelope) // 4)[len(envelope) // 4],
    )
    if envelope[peak] < clear * floor:
        return None
    starts, stops = runs(envelope > max(envelope[peak] / _DEPTH, _AUDIBLE * floor, np.sqrt(envelope[peak] * floor) / 2))
    middles = (starts + stops) / 2
    own = ((first <= middles) & (middles <= stop)) | ((starts <= peak) & (peak < stops))
    return int(starts[own][0]), int(stops[own][-1])


def loud_part(source: Source, span: Span, margin_s: float = 0.0) -> Span:
    """Return a span from its first loud moment to its last, or all of it if it is steady.

    The background is judged with `margin_s` more on each side, into which a sound may also run on.
    """
    start_s, samples = next(excerpts(source, [(span[0] - margin_s, span[1] + margin_s)]))
    power, hop_s = prominence(samples, source.sample_rate, frame_for((span[1] - span[0]) / 64))
    first = min(max(0, int((span[0] - start_s) / hop_s)), len(power) - 1)
    found = sounding(power.mean(axis=1), first, max(first + 1, round((span[1] - start_s) / hop_s)), _CLEAR)
    return span if found is None else (start_s + found[0] * hop_s, min(start_s + found[1] * hop_s, source.duration_s))


def rounded(onset: float, offset: float) -> Span:
    """Return a span to a tenth of a millisecond, never later than it was, so that it stays within its recording."""
    return math.floor(onset * 1e4) / 1e4, math.floor(offset * 1e4) / 1e4


def runs(marked: Bools) -> tuple[Ints, Ints]:
    """Return the starts and the stops of the runs of True.

    Examples
    --------
    >>> [each.tolist() for each in runs(np.array([True, False, True, True]))]
    [[0, 2], [1, 4]]
    """
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    return edges[::2], edges[1::2]
