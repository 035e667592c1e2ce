"""The compiled core of theta: taper, transform, power and distance, for a group of `LANES` columns at a time.

The transform is an in-place, radix-4, decimation-in-frequency FFT. Its bins come out in digit-reversed order, and stay
so, because the distance is a sum over bins. Nothing here checks bounds: `Theta` makes every array.
"""

from typing import Any

from earmark.features import lanes
from earmark.features.ins.surrogates import PEAK
from earmark.features.lanes import LANES, load, pointer, store, times_i, zero
from earmark.support.arrays import Floats, Ints
from earmark.support.compiled import inlined, kernel

Vector = Any
Pointer = Any

POWER_FLOOR = PEAK**2 * 1e-24  # keeps the logarithm of silence finite, 240 dB below the peak sample

MAX_BIN_STEP = 4
GAP = LANES // 2 + 1
"""Rows between the parts of a window that are read together, which would otherwise evict each other from the cache."""

_POWERS_OF_FOUR = 0x5555_5555_5555
_SUMMED_BINS = 1024  # float32 sums are taken in runs of this length, to keep their precision over millions of bins


@inlined
def _butterfly(work: Pointer, step: int, at: int, inputs: Any, twiddles: Pointer, row: int) -> None:
    """Store a four-point transform, turned by the factors in `row` of `twiddles`, or by none if that is 0."""
    a, b, c, d = inputs
    even, odd, difference, turned = a + c, b + d, a - c, times_i(b - d)
    store(work, at, even + odd)
    b, c, d = difference - turned, even - odd, difference + turned
    if row:
        b = b * twiddles[6 * row] + times_i(b) * twiddles[6 * row + 1]
        c = c * twiddles[6 * row + 2] + times_i(c) * twiddles[6 * row + 3]
        d = d * twiddles[6 * row + 4] + times_i(d) * twiddles[6 * row + 5]
    store(work, at + step, b)
    store(work, at + 2 * step, c)
    store(work, at + 3 * step, d)


@inlined
def _quarters(rows: Pointer, at: int, step: int) -> Any:
    return load(rows, at), load(rows, at + step), load(rows, at + 2 * step), load(rows, at + 3 * step)


@inlined
def _wrapped(windows: Pointer, taper: Pointer, width: int, step: int, at: int, quarter: int) -> Vector:
    """Return one point of tapered windows. Those longer than the transform wrap round, which skips bins."""
    total = zero(windows)
    for turn in range(MAX_BIN_STEP):  # a constant count, so that no loop is left
        part = quarter + 4 * turn
        row = at + part * step
        if row >= width:
            break
        total += load(windows, row + part * GAP) * taper[row]
    return total


@kernel
def _taper_pass(windows: Pointer, taper: Pointer, width: int, work: Pointer, size: int, twiddles: Pointer) -> None:
    step = size >> 2
    for at in range(step):
        a, b = _wrapped(windows, taper, width, step, at, 0), _wrapped(windows, taper, width, step, at, 1)
        c, d = _wrapped(windows, taper, width, step, at, 2), _wrapped(windows, taper, width, step, at, 3)
        _butterfly(work, step, at, (a, b, c, d), twiddles, step + at)


@kernel
def _middle_pass(work: Pointer, start: int, step: int, twiddles: Pointer) -> None:
    for offset in range(step):
        _butterfly(work, step, start + offset, _quarters(work, start + offset, step), twiddles, step + offset)


@inlined
def _add_power(power: Pointer, row: int, a: Vector, b: Vector, c: Vector, d: Vector) -> None:
    """Add the power of the first two bins of a four-point transform: the others are negative frequencies."""
    real, imaginary = lanes.parts((a + c) + (b + d))
    store(power, row, load(power, row) + real * real + imaginary * imaginary)
    real, imaginary = lanes.parts((a - c) - times_i(b - d))
    store(power, row + 1, load(power, row + 1) + real * real + imaginary * imaginary)


@inlined
def _power_pass(work: Pointer, size: int, power: Pointer, row: int) -> None:
    """Finish four transforms of four or eight points, and add their power from `row` on."""
    for part in range(4):
        at = part * size
        a, b, c, d = _quarters(work, at, 1)
        if size == 4:
            _add_power(power, row + (at >> 1), a, b, c, d)
        else:
            e, f, g, h = _quarters(work, at + 4, 1)
            _add_power(power, row + (at >> 1), a + e, b + f, c + g, d + h)
            f, g, h = (b - f) * 0.5**0.5, g - c, (h - d) * 0.5**0.5
            _add_power(power, row + (at >> 1) + 2, a - e, f - times_i(f), times_i(g), h + times_i(h))


@inlined
def _depth_first(work: Pointer, n_points: int, step: int, twiddles: Pointer, power: Pointer) -> None:
    """Finish each stretch while it is in the cache. The last two passes, of a constant `step`, are unrolled."""
    if n_points == 4 * step:
        _power_pass(work, step, power, 0)
        return
    near = lanes.scratch(work)
    for leaf in range(n_points // (4 * step)):
        start, size = leaf * 4 * step, n_points >> 2
        while size > 4 * step:
            if start & (size - 1) == 0:
                _middle_pass(work, start, size >> 2, twiddles)
            size >>= 2
        for at in range(step):
            _butterfly(near, step, at, _quarters(work, start + at, step), twiddles, step + at if at else 0)
        _power_pass(near, step, power, start >> 1)


@kernel
def _later_passes(work: Pointer, n_points: int, twiddles: Pointer, power: Pointer) -> None:
    if n_points & _POWERS_OF_FOUR:
        _depth_first(work, n_points, 4, twiddles, power)
    else:
        _depth_first(work, n_points, 8, twiddles, power)


@kernel
def local_spectra(
    signals: Any, starts: Ints, tapers: Floats, twiddle_table: Floats, window_space: Any, work_space: Any, power: Floats
) -> None:
    """Fill `power`, shape (n_groups, n_bins, LANES), for the windows at `signals.flat[starts]`, (n_groups, LANES)."""
    width, size = tapers.shape[1], len(work_space)
    windows, work, twiddles = pointer(window_space, 0), pointer(work_space, 0), pointer(twiddle_table, 0)
    for group in range(len(starts)):
        for part, first in enumerate(range(0, width, size >> 2)):
            shifted = pointer(window_space, part * GAP)
            for row in range(first, min(first + (size >> 2), width), LANES // 2):
                lanes.transpose(shifted, min(row, width - LANES // 2), pointer(signals, 0), pointer(starts, group))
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
