"""The frequency and time weightings of a sound level meter, as IEC 61672-1 defines them."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.features.lanes import pointer
from earmark.support.arrays import Floats, Ints
from earmark.support.compiled import kernel

FAST_S, SLOW_S = 0.125, 1.0
LOWEST_FULL_RATE_HZ = 32_000
"""Class 1 asks for a response up to the band of 16 kHz."""

READING = np.dtype(
    [(name, np.float64) for name in ("A", "C", "Z", "fast", "fast_max", "slow_max", "peak", "largest")], align=True
)
"""What a meter notes of one frame, with full scale at 1.

`A`, `C` and `Z` are exposures: squares integrated over seconds. `fast` is the A-weighted mean square that the meter
shows at the frame's end, and `fast_max` and `slow_max` are the most that it showed. `peak` is the largest C-weighted
square, and `largest` the largest magnitude of a sample.
"""

# The poles of Annex E, and the gains that make each weighting 0 dB at 1 kHz.
_LOW_HZ, _HIGH_HZ, _A_LOW_HZ, _A_HIGH_HZ = 20.598997, 12194.217, 107.65265, 737.86223
_C_GAIN, _A_GAIN = 10 ** (0.0619 / 20), 10 ** (1.9997 / 20)
_Z_HZ = 2.0  # A recorder's constant offset is no sound. This takes 0.2 dB off at 10 Hz.
_N_TAPS = 5
_HISTORY = _N_TAPS + 1
_N_STATES = _HISTORY + 9
_PIECE = 800  # samples, which with their results fit the fastest cache
_STRIDE = 8  # samples, in which the Fast averager falls by 0.006 dB at 44.1 kHz
_NEGLIGIBLE = 1e-60  # In silence, states would decay into denormal numbers, which are slow.


def power_gains(hertz: ArrayLike) -> Floats:
    """Return the power gains of the A, C and Z weightings, shape (n_frequencies, 3).

    Examples
    --------
    >>> (10 * np.log10(power_gains([100.0]))).round(1).tolist()
    [[-19.1, -0.3, 0.0]]
    """
    square = np.square(hertz)
    both = (square / (square + _LOW_HZ**2) / (1 + square / _HIGH_HZ**2)) ** 2
    only_a = square**2 / (square + _A_LOW_HZ**2) / (square + _A_HIGH_HZ**2)
    return np.column_stack([both * only_a * _A_GAIN**2, both * _C_GAIN**2, np.ones_like(both)])


class Weighting:
    """The filters and averagers of a meter, which keep their state from one call to the next."""

    def __init__(self, sample_rate: int, lead_in: Floats) -> None:
        """Settle the filters on the samples `lead_in`. The averagers start from silence."""
        self._design, self._state = _design(sample_rate), np.zeros(_N_STATES)
        self._state[:_HISTORY] = lead_in[0]
        self.read(lead_in, np.array([0, len(lead_in)]))
        self._state[-2:] = 0

    def read(self, samples: Floats, edges: Ints) -> np.ndarray:
        """Return a `READING` for each frame between the `edges`, which are indices of the samples."""
        readings = np.empty(len(edges) - 1, READING)
        _read(samples, edges, *self._design, self._state, readings)
        return readings


@cache
def _design(rate: int) -> tuple[Floats, Floats, Floats]:
    """Return the poles, the taps and the gains.

    Each pole decays as its analogue one does. That suits the high-pass sections, and a few taps mend the low-pass
    ones. The usual bilinear transform would be 8 dB low at 16 kHz in audio sampled at 44.1 kHz.
    """
    hertz = np.array([_LOW_HZ, _HIGH_HZ, _A_LOW_HZ, _A_HIGH_HZ, _Z_HZ])
    angles = 2 * np.pi * hertz / rate
    poles = np.exp(-np.r_[angles, 1 / (FAST_S * rate), 1 / (SLOW_S * rate)])
    low, _, a_low, a_high, z = -np.expm1(-angles) / angles
    gains = np.array([_A_GAIN * low**2 * a_low * a_high, _C_GAIN * low**2, z]) ** 2
    return poles, np.convolve(_taps(rate, poles[1]), [1, -2, 1]), np.r_[gains, 1 / rate]


def _taps(rate: int, pole: float) -> Floats:
    """Return the minimum-phase taps that, with a double `pole`, come nearest to the analogue low-pass."""
    angles = np.linspace(0, math.pi, 200)
    hertz = angles * rate / (2 * math.pi)
    wanted = ((1 - 2 * pole * np.cos(angles) + pole**2) / (1 + (hertz / _HIGH_HZ) ** 2)) ** 2
    # A digital response must level off at the band's end, so the last tenth counts for little.
    weights = np.where(hertz <= min(20_000, 0.45 * rate), 1, 0.03)
    cosines = np.cos(np.outer(angles, np.arange(_N_TAPS)))
    series = np.linalg.lstsq(cosines * (weights / wanted)[:, None], weights)[0]
    roots = np.roots(np.r_[series[:0:-1], 2 * series[0], series[1:]])
    taps = np.poly(roots[np.argsort(abs(roots))[: _N_TAPS - 1]]).real
    return np.asarray(taps * math.sqrt(series.sum()) / taps.sum())


@kernel
def _read(
    samples: Floats, edges: Ints, poles: Floats, taps: Floats, gains: Floats, state: Floats, readings: np.ndarray
) -> None:
    """Fill the readings. Only feedback must go sample by sample, so all else has loops of its own, which vectorise."""
    a_gain, c_gain, z_gain, sample_s = gains
    fast_gain, slow_gain = a_gain * (1 - poles[5]), a_gain * (1 - poles[6])
    heard, a, c, z = np.empty(_HISTORY + _PIECE), np.empty(_PIECE), np.empty(_PIECE), np.empty(_PIECE)
    heard[:_HISTORY] = state[:_HISTORY]
    for frame in range(len(readings)):
        sum_a = sum_c = sum_z = fast_max = slow_max = peak = largest = 0.0
        for first in range(edges[frame], edges[frame + 1], _PIECE):
            piece = samples[first : min(first + _PIECE, edges[frame + 1])]
            count = len(piece)
            _feed_forward(piece, heard, taps, c, z)
            _feed_back(count, poles, pointer(state, _HISTORY), pointer(a, 0), pointer(c, 0), pointer(z, 0))
            for at in range(count):
                sum_a, sum_c, sum_z = sum_a + a[at], sum_c + c[at] ** 2, sum_z + z[at] ** 2
            fast, slow = _average(count, poles, pointer(state, _N_STATES - 2), pointer(a, 0))
            fast_max, slow_max = max(fast_max, fast), max(slow_max, slow)
            peak, largest = max(peak, _largest(c[:count])), max(largest, _largest(piece))
            for at in range(_HISTORY):
                heard[at] = heard[count + at]
        for at in range(len(state)):
            state[at] *= abs(state[at]) > _NEGLIGIBLE
        reading = readings[frame]
        reading.A, reading.C = sum_a * a_gain * sample_s, sum_c * c_gain * sample_s
        reading.Z, reading.fast = sum_z * z_gain * sample_s, state[-2] * fast_gain
        reading.fast_max, reading.slow_max = fast_max * fast_gain, slow_max * slow_gain
        reading.peak, reading.largest = peak**2 * c_gain, largest
    state[:_HISTORY] = heard[:_HISTORY]


@kernel
def _feed_forward(piece: Floats, heard: Floats, taps: Floats, c: Floats, z: Floats) -> None:
    """Put a piece after the history in `heard`, and apply the zeros of the C and Z weightings."""
    for at in range(len(piece)):
        heard[_HISTORY + at] = piece[at]
    for at in range(len(piece)):
        z[at] = heard[_HISTORY + at] - heard[_HISTORY - 1 + at]
    t0, t1, t2, t3, t4, t5, t6 = taps
    for at in range(len(piece)):
        c[at] = t6 * heard[at] + t5 * heard[at + 1] + t4 * heard[at + 2] + t3 * heard[at + 3]
        c[at] += t2 * heard[at + 4] + t1 * heard[at + 5] + t0 * heard[at + 6]


@kernel
def _feed_back(count: int, poles: Floats, state: Any, a: Any, c: Any, z: Any) -> None:
    """Apply the poles to `c` and `z`, and fill `a` with A-weighted squares.

    With arrays in place of pointers, counting their references pushes the states out of the registers.
    """
    low, high, a_low, a_high, z_pole, _, _ = poles
    flat, first, second, third, fourth = state[0], state[1], state[2], state[3], state[4]
    fifth, sixth = state[5], state[6]
    for at in range(count):
        z[at] = flat = z_pole * flat + z[at]
        first = low * first + c[at]
        second = low * second + first
        third = high * third + second
        c[at] = new_fourth = high * fourth + third
        new_fifth, fourth = a_low * fifth + (new_fourth - fourth), new_fourth
        sixth, fifth = a_high * sixth + (new_fifth - fifth), new_fifth
        a[at] = sixth * sixth
    state[0], state[1], state[2], state[3], state[4] = flat, first, second, third, fourth
    state[5], state[6] = fifth, sixth


@kernel
def _average(count: int, poles: Floats, state: Any, squares: Any) -> tuple[float, float]:
    """Run the Fast and Slow averagers over the squares, taking the mean of a few at a step, and return their maxima."""
    fast_pole, slow_pole, fast, slow = poles[5], poles[6], state[0], state[1]
    fast_step, slow_step = fast_pole**_STRIDE, slow_pole**_STRIDE
    fast_gain, slow_gain = (1 - fast_step) / (1 - fast_pole) / _STRIDE, (1 - slow_step) / (1 - slow_pole) / _STRIDE
    fast_max = slow_max = 0.0
    for step in range(count // _STRIDE):
        total = 0.0
        for at in range(_STRIDE):
            total += squares[step * _STRIDE + at]
        fast, slow = fast_step * fast + fast_gain * total, slow_step * slow + slow_gain * total
        fast_max, slow_max = max(fast_max, fast), max(slow_max, slow)
    for at in range(count - count % _STRIDE, count):
        fast, slow = fast_pole * fast + squares[at], slow_pole * slow + squares[at]
        fast_max, slow_max = max(fast_max, fast), max(slow_max, slow)
    state[0], state[1] = fast, slow
    return fast_max, slow_max


@kernel
def _largest(values: Floats) -> float:
    """Return the largest magnitude. Magnitudes sort as their bits do, and only a loop over integers vectorises."""
    most = np.int32(0)
    for at in range(len(values)):
        most = max(most, np.float32(abs(values[at])).view(np.int32))
    return float(np.int32(most).view(np.float32))
