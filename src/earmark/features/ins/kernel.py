"""The compiled core of theta: taper, transform, power and distance, for `LANES` columns at a time.

The transform is an in-place decimation-in-frequency FFT. Its bins come out in digit-reversed order, and stay so,
because the distance is a sum over bins.
"""

from typing import Any

import numpy as np

from earmark.features.ins.lanes import LANES, load, magnitude, parts, share_sums, split_exponent, store, times_i, transpose, zero
from earmark.features.ins.surrogates import PEAK
from earmark.support.arrays import Floats, Ints
from earmark.support.compiled import kernel

# Added to each local spectrum: 240 dB below the peak sample, far under anything recorded, yet never denormal.
POWER_FLOOR = PEAK**2 * 1e-24

_CACHED_POINTS = 256  # a transform of this size stays in the first-level cache
_SUMMED_BINS = 1024  # float32 sums are taken in runs of this length, to keep their precision over millions of bins


@kernel
def _rotated(z: Any, twiddles: Floats, row: int, column: int) -> Any:
    return z * twiddles[row, column] + times_i(z) * twiddles[row, column + 1]


@kernel
def _butterfly(work: Any, at: int, step: int, a: Any, b: Any, c: Any, d: Any, twiddles: Floats, row: int) -> None:
    even, odd, difference, turned = a + c, b + d, a - c, times_i(b - d)
    store(work, at, even + odd)
    store(work, at + step, _rotated(difference - turned, twiddles, row, 0))
    store(work, at + 2 * step, _rotated(even - odd, twiddles, row, 2))
    store(work, at + 3 * step, _rotated(difference + turned, twiddles, row, 4))


@kernel
def _taper_pass(windows: Any, taper: Floats, twiddles: Floats, work: Any) -> None:
    """Run the first pass on tapered windows. Those longer than the transform wrap round, which skips bins."""
    size, step = len(work), len(work) // 4
    for at in range(step):
        a = b = c = d = zero(work)
        for row in range(at, len(taper), size):
            a += load(windows, row) * taper[np.uintp(row)]
            if row + step < len(taper):
                b += load(windows, row + step) * taper[np.uintp(row + step)]
            if row + 2 * step < len(taper):
                c += load(windows, row + 2 * step) * taper[np.uintp(row + 2 * step)]
            if row + 3 * step < len(taper):
                d += load(windows, row + 3 * step) * taper[np.uintp(row + 3 * step)]
        _butterfly(work, at, step, a, b, c, d, twiddles, np.uintp(step + at))


@kernel
def _middle_pass(work: Any, start: int, stop: int, step: int, twiddles: Floats) -> None:
    for block in range(start, stop, 4 * step):
        for offset in range(step):
            at = block + offset
            a, b = load(work, at), load(work, at + step)
            c, d = load(work, at + 2 * step), load(work, at + 3 * step)
            _butterfly(work, at, step, a, b, c, d, twiddles, np.uintp(step + offset))


@kernel
def _add_power(power: Floats, row: int, a: Any, b: Any, c: Any, d: Any) -> None:
    """Add the power of the first two bins of a four-point transform: the others are negative frequencies."""
    real, imaginary = parts((a + c) + (b + d))
    store(power, row, load(power, row) + real * real + imaginary * imaginary)
    real, imaginary = parts((a - c) - times_i(b - d))
    store(power, row + 1, load(power, row + 1) + real * real + imaginary * imaginary)


@kernel
def _power_pass(work: Any, start: int, stop: int, size: int, power: Floats) -> None:
    """Finish transforms of four or eight points, and add their power."""
    for at in range(start, stop, size):
        a, b, c, d = load(work, at), load(work, at + 1), load(work, at + 2), load(work, at + 3)
        if size == 4:
            _add_power(power, at // 2, a, b, c, d)
        else:
            e, f, g, h = load(work, at + 4), load(work, at + 5), load(work, at + 6), load(work, at + 7)
            _add_power(power, at // 2, a + e, b + f, c + g, d + h)
            f, g, h = (b - f) * 0.5**0.5, g - c, (h - d) * 0.5**0.5
            _add_power(power, at // 2 + 2, a - e, f - times_i(f), times_i(g), h + times_i(h))


@kernel
def _add_spectra(windows: Any, taper: Floats, twiddles: Floats, work: Any, power: Floats) -> None:
    """Add one taper's power spectra, finishing each stretch of the transform while it is in the cache."""
    _taper_pass(windows, taper, twiddles, work)
    stretch = min(len(work), _CACHED_POINTS)
    for start in range(0, len(work), stretch):
        size = len(work) // 4
        while size > 8:
            if start & (size - 1) == 0:
                _middle_pass(work, start, start + max(size, stretch), size // 4, twiddles)
            size //= 4
        _power_pass(work, start, start + stretch, size, power)


@kernel
def local_spectra(
    signals: Any, starts: Ints, tapers: Floats, twiddles: Floats, windows: Any, work: Any, power: Floats
) -> None:
    """Fill `power`, shape (n_groups, n_bins, LANES), for the windows at `signals.flat[starts]`, (n_groups, LANES)."""
    width = tapers.shape[1]
    for group in range(len(starts)):
        group_starts, group_power = starts[group], power[group]
        for row in range(0, width, LANES // 2):
            transpose(windows, min(row, width - LANES // 2), signals, group_starts)
        for row in range(len(group_power)):
            store(group_power, row, zero(power) + POWER_FLOOR)
        for taper in range(len(tapers)):
            _add_spectra(windows, tapers[taper], twiddles, work, group_power)


@kernel
def _log(vector: Any) -> Any:
    mantissa, exponent = split_exponent(vector)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    return ratio * (((square * (2 / 7) + 2 / 5) * square + 2 / 3) * square + 2) + exponent * 0.6931471805599453


@kernel
def _total(rows: Floats) -> Any:
    total = zero(rows)
    for start in range(0, len(rows), _SUMMED_BINS):
        run = zero(rows)
        for row in range(start, min(start + _SUMMED_BINS, len(rows))):
            run += load(rows, row)
        total += run
    return total


@kernel
def _mean_spectra(power: Floats, weights: Floats, n_signals: int, mean: Floats) -> None:
    """Give each lane the mean spectrum of its signal; a signal has every `n_signals`-th lane."""
    for row in range(len(mean)):
        store(mean, row, zero(mean))
    for group in range(len(power)):
        local, weight = power[group], load(weights, group)
        for row in range(len(mean)):
            store(mean, row, load(mean, row) + load(local, row) * weight)
    for row in range(len(mean)):
        store(mean, row, share_sums(load(mean, row), n_signals))


@kernel
def column_distances(power: Floats, weights: Floats, n_signals: int, bin_step: int, mean: Floats, distances: Floats) -> None:
    """Fill `distances`, shape (n_groups, LANES), with each column's distance from its signal's mean spectrum."""
    _mean_spectra(power, weights, n_signals, mean)
    mean_total = _total(mean)
    for group in range(len(power)):
        local = power[group]
        balance = mean_total / _total(local)
        log_balance = _log(balance)
        divergence = deviation = zero(mean)
        for start in range(0, len(mean), _SUMMED_BINS):
            run_divergence = run_deviation = zero(mean)
            for row in range(start, min(start + _SUMMED_BINS, len(mean))):
                here, usual = load(local, row), load(mean, row)
                log_ratio = _log(here / usual)
                run_divergence += (here * balance - usual) * (log_ratio + log_balance)
                run_deviation += magnitude(log_ratio)
            divergence += run_divergence
            deviation += run_deviation
        store(distances, group, divergence / mean_total * (deviation * bin_step + 1))
