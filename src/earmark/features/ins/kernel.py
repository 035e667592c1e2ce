"""The compiled core of theta: taper, transform, power and distance, for a group of `LANES` columns at a time.

The transform is an in-place, radix-4, decimation-in-frequency FFT. Its bins come out in digit-reversed order, and stay
so, because the distance is a sum over bins. Nothing here checks bounds: `Theta` makes every array.
"""

from typing import Any

from earmark.features import lanes
from earmark.features.ins.surrogates import PEAK
from earmark.features.lanes import LANES, load, pointer, store, times_i, zero
from earmark.support.arrays import Floats, Ints
from earmark.support.compiled import kernel

Vector = Any
Pointer = Any

POWER_FLOOR = PEAK**2 * 1e-24  # keeps the logarithm of silence finite, 240 dB below the peak sample

_CACHED_POINTS = 256  # a transform of this size stays in the first-level cache
_SUMMED_BINS = 1024  # float32 sums are taken in runs of this length, to keep their precision over millions of bins


@kernel
def _butterfly(work: Pointer, step: int, offset: int, at: int, inputs: Any, twiddles: Pointer) -> None:
    a, b, c, d = inputs
    even, odd, difference, turned = a + c, b + d, a - c, times_i(b - d)
    store(work, at, even + odd)
    b, c, d, row = difference - turned, even - odd, difference + turned, 6 * (step + offset)
    store(work, at + step, b * twiddles[row] + times_i(b) * twiddles[row + 1])
    store(work, at + 2 * step, c * twiddles[row + 2] + times_i(c) * twiddles[row + 3])
    store(work, at + 3 * step, d * twiddles[row + 4] + times_i(d) * twiddles[row + 5])


@kernel
def _taper_pass(windows: Pointer, taper: Pointer, width: int, work: Pointer, size: int, twiddles: Pointer) -> None:
    """Run the first pass on tapered windows. Those longer than the transform wrap round, which skips bins."""
    step = size // 4
    for at in range(step):
        a = b = c = d = zero(work)
        row = at
        while row < width:
            a += load(windows, row) * taper[row]
            if row + step < width:
                b += load(windows, row + step) * taper[row + step]
            if row + 2 * step < width:
                c += load(windows, row + 2 * step) * taper[row + 2 * step]
            if row + 3 * step < width:
                d += load(windows, row + 3 * step) * taper[row + 3 * step]
            row += size
        _butterfly(work, step, at, at, (a, b, c, d), twiddles)


@kernel
def _middle_pass(work: Pointer, start: int, stop: int, step: int, twiddles: Pointer) -> None:
    for quarter in range(start >> 2, stop >> 2):
        offset = quarter & (step - 1)
        at = 4 * quarter - 3 * offset
        inputs = load(work, at), load(work, at + step), load(work, at + 2 * step), load(work, at + 3 * step)
        _butterfly(work, step, offset, at, inputs, twiddles)


@kernel
def _add_power(power: Pointer, row: int, a: Vector, b: Vector, c: Vector, d: Vector) -> None:
    """Add the power of the first two bins of a four-point transform: the others are negative frequencies."""
    real, imaginary = lanes.parts((a + c) + (b + d))
    store(power, row, load(power, row) + real * real + imaginary * imaginary)
    real, imaginary = lanes.parts((a - c) - times_i(b - d))
    store(power, row + 1, load(power, row + 1) + real * real + imaginary * imaginary)


@kernel
def _power_pass(work: Pointer, start: int, stop: int, size: int, power: Pointer) -> None:
    """Finish transforms of four or eight points, and add their power."""
    at = start
    while at < stop:
        a, b, c, d = load(work, at), load(work, at + 1), load(work, at + 2), load(work, at + 3)
        if size == 4:
            _add_power(power, at >> 1, a, b, c, d)
        else:
            e, f, g, h = load(work, at + 4), load(work, at + 5), load(work, at + 6), load(work, at + 7)
            _add_power(power, at >> 1, a + e, b + f, c + g, d + h)
            f, g, h = (b - f) * 0.5**0.5, g - c, (h - d) * 0.5**0.5
            _add_power(power, (at >> 1) + 2, a - e, f - times_i(f), times_i(g), h + times_i(h))
        at += size


@kernel
def _later_passes(work: Pointer, n_points: int, twiddles: Pointer, power: Pointer) -> None:
    """Go depth first, so that each stretch of the transform is finished while it is in the cache."""
    stretch = min(n_points, _CACHED_POINTS)
    for start in range(0, n_points, stretch):
        size = n_points >> 2
        while size > 8:
            if start & (size - 1) == 0:
                _middle_pass(work, start, start + max(size, stretch), size >> 2, twiddles)
            size >>= 2
        _power_pass(work, start, start + stretch, size, power)


@kernel
def local_spectra(
    signals: Any, starts: Ints, tapers: Floats, twiddle_table: Floats, window_space: Any, work_space: Any, power: Floats
) -> None:
    """Fill `power`, shape (n_groups, n_bins, LANES), for the windows at `signals.flat[starts]`, (n_groups, LANES)."""
    width, size = len(window_space), len(work_space)
    windows, work, twiddles = pointer(window_space, 0), pointer(work_space, 0), pointer(twiddle_table, 0)
    for group in range(len(starts)):
        for row in range(0, width, LANES // 2):
            lanes.transpose(windows, min(row, width - LANES // 2), pointer(signals, 0), pointer(starts, group))
        local = pointer(power, group)
        for row in range(size // 2):
            store(local, row, zero(local) + POWER_FLOOR)
        for taper in range(len(tapers)):
            _taper_pass(windows, pointer(tapers, taper), width, work, size, twiddles)
            _later_passes(work, size, twiddles, local)


@kernel
def _log(vector: Vector) -> Vector:
    """Return the logarithm to float32 precision, from the series of 2 atanh((m - 1) / (m + 1))."""
    mantissa, exponent = lanes.split_exponent(vector)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    return ratio * (((square * (2 / 7) + 2 / 5) * square + 2 / 3) * square + 2) + exponent * 0.6931471805599453


@kernel
def _total(rows: Pointer, n_rows: int) -> Vector:
    total = zero(rows)
    for start in range(0, n_rows, _SUMMED_BINS):
        run = zero(rows)
        for row in range(start, min(start + _SUMMED_BINS, n_rows)):
            run += load(rows, row)
        total += run
    return total


@kernel
def _distance(local: Pointer, mean: Pointer, mean_total: Vector, n_bins: int, bin_step: int) -> Vector:
    """Return the symmetric Kullback-Leibler divergence times one plus the log-spectral deviation."""
    balance = mean_total / _total(local, n_bins)
    log_balance = _log(balance)
    divergence = deviation = zero(mean)
    for start in range(0, n_bins, _SUMMED_BINS):
        run_divergence = run_deviation = zero(mean)
        for row in range(start, min(start + _SUMMED_BINS, n_bins)):
            here, usual = load(local, row), load(mean, row)
            log_ratio = _log(here / usual)
            run_divergence += (here * balance - usual) * (log_ratio + log_balance)
            run_deviation += lanes.magnitude(log_ratio)
        divergence += run_divergence
        deviation += run_deviation
    return divergence / mean_total * (deviation * bin_step + 1)


@kernel
def _variance(values: Pointer, weights: Pointer, n_rows: int, n_signals: int) -> Vector:
    mean = variance = zero(values)
    for row in range(n_rows):
        mean += load(values, row) * load(weights, row)
    mean = lanes.share_sums(mean, n_signals)
    for row in range(n_rows):
        difference = load(values, row) - mean
        variance += difference * load(weights, row) * difference
    return lanes.share_sums(variance, n_signals)


@kernel
def distance_variances(
    power: Floats, weight_table: Floats, n_signals: int, bin_step: int, mean_space: Floats, results: Floats
) -> None:
    """Put in `results[0]` the variance of each signal's distances from its own mean spectrum.

    A signal has every `n_signals`-th lane. `weight_table` holds each column's share of its signal, or 0 for padding,
    and it and `results` have shape (n_groups, LANES).
    """
    n_groups, n_bins, _ = power.shape
    mean, weights, distances = pointer(mean_space, 0), pointer(weight_table, 0), pointer(results, 0)
    for row in range(n_bins):
        store(mean, row, zero(mean))
    for group in range(n_groups):
        local, weight = pointer(power, group), load(weights, group)
        for row in range(n_bins):
            store(mean, row, load(mean, row) + load(local, row) * weight)
    for row in range(n_bins):
        store(mean, row, lanes.share_sums(load(mean, row), n_signals))
    mean_total = _total(mean, n_bins)
    for group in range(n_groups):
        store(distances, group, _distance(pointer(power, group), mean, mean_total, n_bins, bin_step))
    store(distances, 0, _variance(distances, weights, n_groups, n_signals))
