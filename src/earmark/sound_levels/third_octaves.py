"""Third-octave filters: eighth-order Butterworth band-passes at the base-ten frequencies of IEC 61260-1.

As in a meter, the sample rate is halved again and again, and each band is filtered at the lowest rate that suits it.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from earmark.features.lanes import LANES, load, pointer, store, zero
from earmark.support.arrays import Floats, Ints
from earmark.support.compiled import kernel

NOMINAL_HZ = tuple(
    round(step * 10**decade, 1) for decade in range(1, 5) for step in (1, 1.25, 1.6, 2, 2.5, 3.15, 4, 5, 6.3, 8)
)[:34]
"""The bands' names, from 10 Hz to 20 kHz."""

CENTRES_HZ = 10 ** (np.arange(10, 44) / 10)
_HALF_BAND = 10 ** (1 / 20)
_ORDER = 4
_SAMPLES_PER_CYCLE = 2.99  # The fewest at a band's centre: 1 kHz may be filtered at 3 kHz.
_LOWEST_RATE_HZ = 2500
# Every other tap of a half-band filter, which passes 0.19 of the rate and stops by 90 dB what would alias into that.
_N_TAPS = 24
_TAPS = (np.sinc(np.arange(_N_TAPS) - (_N_TAPS - 1) / 2) * np.kaiser(2 * _N_TAPS + 1, 9)[1::2] / 2).astype(np.float32)
_PIECE = 1024  # results, whose samples fit the fastest cache
_HIGHEST_EDGE = 0.495
# A tone 180 dB below full scale keeps the states from decaying, in silence, into denormal numbers, which are slow.
_FAINT = np.float32(1e-9)


def whole_bands(sample_rate: int) -> int:
    """Return how many of the bands lie wholly below half the sample rate.

    Examples
    --------
    >>> NOMINAL_HZ[whole_bands(44100) - 1]
    16000.0
    """
    return int(np.sum(sample_rate * _HIGHEST_EDGE >= CENTRES_HZ * _HALF_BAND))


class ThirdOctaves:
    """A bank of filters, which keep their state from one call to the next."""

    def __init__(self, sample_rate: int, lead_in: Floats) -> None:
        """Settle the filters on the samples `lead_in`."""
        self._offset = lead_in[0]
        self._stages = [_Stage(*each) for each in _stages(sample_rate)]
        self.read(lead_in, np.array([0, len(lead_in)]))

    def read(self, samples: Floats, edges: Ints) -> Floats:
        """Return the exposure in each band for frames whose `edges` run from 0 to the number of samples."""
        exposures, samples = np.zeros((len(edges) - 1, len(CENTRES_HZ)), np.float32), samples - self._offset
        for stage in self._stages:
            if stage is not self._stages[0]:
                samples, edges = stage.halved(samples, edges)
            sums = _filter(samples, edges, stage.design, stage.states)
            exposures[:, stage.bands] = sums[:, : len(stage.bands)] / stage.rate
        return exposures


class _Stage:
    """The bands that are filtered at one rate."""

    def __init__(self, rate: float, bands: Ints, design: Floats) -> None:
        self.rate, self.bands, self.design = rate, bands, design
        self.states = np.zeros((len(design), 2 + 2 * _ORDER, LANES), np.float32)
        self._tail, self._skip = np.zeros(2 * _N_TAPS - 2, np.float32), 0

    def halved(self, samples: Floats, edges: Ints) -> tuple[Floats, Ints]:
        """Return samples and edges of twice this rate at this one."""
        joined, skip = np.concatenate([self._tail, samples]), self._skip
        self._tail, self._skip = joined[len(samples) :], (skip + len(samples)) % 2
        return _halved(joined[skip:]), (edges + 1 - skip) // 2


@cache
def _stages(sample_rate: int) -> list[tuple[float, Ints, Floats]]:
    """Return each rate with its bands and their design.

    A band that half the rate cuts short still has a filter, so that its sound can be shared out.
    """
    rates = sample_rate / 2 ** np.arange(max(1, math.floor(math.log2(sample_rate / _LOWEST_RATE_HZ)) + 1))
    stage = np.sum(rates[1:, None] >= _SAMPLES_PER_CYCLE * CENTRES_HZ, axis=0)
    stage[stage == 1] = 0  # These fit in the lanes that the top bands leave free.
    heard = 0.95 * _HIGHEST_EDGE * sample_rate > CENTRES_HZ / _HALF_BAND
    bands = [np.flatnonzero(heard & (stage == index)) for index in range(len(rates))]
    return [(rate, own, _design(CENTRES_HZ[own] / rate)) for rate, own in zip(rates.tolist(), bands, strict=True)]


def _design(centres: Floats) -> Floats:
    """Return each section's two feedback terms and then the gain, shape (n_groups, 2 * _ORDER + 1, LANES).

    The `centres` are in cycles per sample.
    """
    design = np.zeros((math.ceil(len(centres) / LANES) * LANES, 2 * _ORDER + 1))
    for band, centre in enumerate(centres):
        low, high = np.tan(np.pi * np.minimum([centre / _HALF_BAND, centre * _HALF_BAND], _HIGHEST_EDGE))
        half = (high - low) / 2 * np.exp(1j * np.pi * (np.arange(1, _ORDER, 2) / (2 * _ORDER) + 0.5))
        poles = np.ravel(half + np.array([[1], [-1]]) * np.sqrt(half**2 - low * high))
        # Each analogue section is (high - low) * s / (s^2 + damping * s + square), and s becomes (z - 1) / (z + 1).
        damping, square = -2 * poles.real, abs(poles) ** 2
        scale = 1 / (1 + damping + square)
        feedback = np.column_stack([2 - 2 * square, damping - 1 - square]) * scale[:, None]
        design[band] = [*feedback.flat, np.prod((high - low) * scale)]
    return np.ascontiguousarray(design.reshape(-1, LANES, 2 * _ORDER + 1).transpose(0, 2, 1), np.float32)


@kernel
def _halved(samples: Floats) -> Floats:
    """Return every other sample of the low-passed ones, with one in each lane."""
    count = (len(samples) + 1) // 2 - _N_TAPS + 1
    slow = np.empty(count + LANES, np.float32)
    even, odd = np.zeros(_PIECE + _N_TAPS, np.float32), np.zeros(_PIECE + _N_TAPS, np.float32)
    for first in range(0, count, _PIECE):
        piece = samples[2 * first : 2 * (first + _PIECE + _N_TAPS)]
        for at in range(len(piece) // 2):
            even[at], odd[at] = piece[2 * at], piece[2 * at + 1]
        even[(len(piece) - 1) // 2] = piece[(len(piece) - 1) // 2 * 2]
        for at in range(0, min(_PIECE, count - first), LANES):
            total = load(pointer(odd, at + _N_TAPS // 2 - 1), 0) * np.float32(0.5)
            for tap in range(_N_TAPS // 2):
                pair = load(pointer(even, at + tap), 0) + load(pointer(even, at + _N_TAPS - 1 - tap), 0)
                total += pair * _TAPS[tap]
            store(pointer(slow, first + at), 0, total)
    return slow[:count]


@kernel
def _filter(samples: Floats, edges: Ints, design: Floats, states: Any) -> Floats:
    """Return each frame's sums of squares, with one band in each lane."""
    sums = np.empty((len(edges) - 1, len(design) * LANES), np.float32)
    for group in range(len(design)):
        terms, state = pointer(design, group), pointer(states, group)
        pa, qa, pb, qb = load(terms, 0), load(terms, 1), load(terms, 2), load(terms, 3)
        pc, qc, pd, qd, gain = load(terms, 4), load(terms, 5), load(terms, 6), load(terms, 7), load(terms, 8)
        x1, x2, faint, fainter = states[group, 0, 0], states[group, 1, 0], _FAINT, np.float32(0)
        a1, a2, b1, b2 = load(state, 2), load(state, 3), load(state, 4), load(state, 5)
        c1, c2, d1, d2 = load(state, 6), load(state, 7), load(state, 8), load(state, 9)
        for frame in range(len(sums)):
            total = zero(terms)
            for x0 in samples[edges[frame] : edges[frame + 1]]:
                a0 = gain * (x0 - x2 + faint) + qa * a2 + pa * a1
                b0 = a0 - a2 + qb * b2 + pb * b1
                c0 = b0 - b2 + qc * c2 + pc * c1
                d0 = c0 - c2 + qd * d2 + pd * d1
                total += d0 * d0
                x1, x2, a1, a2, b1, b2, c1, c2, d1, d2 = x0, x1, a0, a1, b0, b1, c0, c1, d0, d1
                faint, fainter = fainter, -faint
            store(pointer(sums, frame), group, total)
        states[group, 0, 0], states[group, 1, 0] = x1, x2
        for row, vector in enumerate((a1, a2, b1, b2, c1, c2, d1, d2)):
            store(state, 2 + row, vector)
    return sums
