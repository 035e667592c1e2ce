"""The power of real frames in weighted bands, from an FFT of the frame's own length.

Frames of 50 ms rarely have a power of two as their length, and a library FFT is slow on the likes of 2,205 = 3²·5·7².
This is a mixed-radix, decimation-in-frequency FFT of `LANES` frames at once. Its bins stay in digit-reversed order.
"""

from functools import cache
from typing import Any

import numpy as np

from earmark.features import lanes
from earmark.features.base import Grid
from earmark.features.lanes import LANES, load, pointer, store, times_i, zero
from earmark.support.arrays import Floats, Ints, aligned
from earmark.support.compiled import inlined, kernel

Pointer = Any

_LARGEST_RADIX = 61
_TABLE_SIDE = _LARGEST_RADIX // 2 + 1
_LONGEST = 1 << 16  # beyond this the frames no longer fit in the processor's cache


class BandPower:
    """Sums `weights` times the power of `bins`, where band `b` has the entries from `bounds[b]` to `bounds[b + 1]`."""

    def __init__(self, window: Floats, bins: Ints, weights: Floats, bounds: Ints) -> None:
        self._window, self._weights, self._bounds = window.astype(np.float32), weights.astype(np.float32), bounds
        length, self._radices = len(window), _radices(len(window))
        if not (LANES <= length <= _LONGEST and self._radices[0] <= _LARGEST_RADIX):
            self._radices, self._rows = self._radices[:0], bins
            return
        self._roots = np.exp(-2j * np.pi * np.arange(length) / length).astype(np.complex64).view(np.float32)
        self._tables = np.stack([_table(radix) for radix in self._radices])
        # The first pass keeps half of its outputs: a real frame's bin k is as strong as bin -k.
        digits, self._rows = np.where(bins % self._radices[0] > self._radices[0] // 2, length - bins, bins), 0 * bins
        for radix in self._radices:
            digits, self._rows = digits // radix, self._rows * radix + digits % radix

    def __call__(self, samples: Floats, grid: Grid) -> Floats:
        """Return the power of each frame in each band, shape (n_frames, n_bands)."""
        count, length = grid.count(len(samples)), len(self._window)
        power = np.empty((-(-count // LANES), len(self._bounds) - 1, LANES), np.float32)
        bands = self._rows, self._weights, self._bounds
        if len(self._radices):
            starts = np.minimum(np.arange(len(power) * LANES), count - 1).reshape(-1, LANES) * grid.hop_samples
            space = aligned((3 * length, LANES), np.float32)
            plan = self._window, self._radices, self._tables, self._roots
            _band_power(samples, starts, *plan, *bands, space, space.view(np.complex64).ravel(), power)
        else:
            from scipy.fft import rfft

            space = np.zeros((length // 2 + 1, 2, LANES), np.float32)
            for group, out in enumerate(power):
                spectra = rfft(grid.frames(samples)[group * LANES : (group + 1) * LANES] * self._window).T
                space[:, 0, : spectra.shape[1]], space[:, 1, : spectra.shape[1]] = spectra.real, spectra.imag
                _sum_bands(space.reshape(-1, LANES), *bands, out)
        return power.transpose(0, 2, 1).reshape(-1, power.shape[1])[:count]


def _radices(length: int) -> Ints:
    """Return factors whose product is `length`, largest first."""
    factors = []
    for factor in (8, 9, 6, *range(7, 1, -1), *range(11, _LARGEST_RADIX + 1, 2)):
        while length % factor == 0:
            factors.append(factor)
            length //= factor
    return np.array(sorted(factors + [length] * (length > 1), reverse=True))


@cache
def _table(radix: int) -> Floats:
    """Return the cosine and minus the sine that output r takes of pair j, shape (r, j, 2)."""
    index = np.arange(_TABLE_SIDE)
    roots = np.exp(-2j * np.pi * np.outer(index, index) / radix)
    roots[:, 2 * index == radix] /= 2  # the middle input is paired with itself
    table: Floats = np.stack([roots.real, roots.imag], axis=-1).astype(np.float32)
    return table


@inlined
def _mix(first: Any, pairs: Pointer, half: int, table: Pointer, output: int) -> Any:
    """Return the even and odd parts of one output, from the sums and differences of opposite inputs."""
    even, odd = first, zero(pairs)
    for pair in range(1, half + 1):
        even += load(pairs, 2 * pair) * table[2 * (output * _TABLE_SIDE + pair)]
        odd += load(pairs, 2 * pair + 1) * table[2 * (output * _TABLE_SIDE + pair) + 1]
    return even, odd


@inlined
def _real_pass(radix: int, operands: Any) -> None:
    frames, window, length, table, roots, work = operands
    step, half, pairs = length // radix, radix // 2, lanes.scratch(work)
    for at in range(step):
        for pair in range(1, half + 1):
            low, high = at + pair * step, at + (radix - pair) * step
            a, b = load(frames, low) * window[low], load(frames, high) * window[high]
            store(pairs, 2 * pair, a + b)
            store(pairs, 2 * pair + 1, a - b)
        first = load(frames, at) * window[at]
        for output in range(half + 1):
            real, imaginary = _mix(first, pairs, half, table, output)
            cosine, sine, row = roots[2 * at * output], roots[2 * at * output + 1], 2 * (at + output * step)
            store(work, row, real * cosine - imaginary * sine)
            store(work, row + 1, real * sine + imaginary * cosine)


@inlined
def _complex_pass(radix: int, operands: Any) -> None:
    work, start, stop, size, table, roots, stride = operands
    step, half, pairs = size // radix, radix // 2, lanes.scratch(work)
    for block in range(start, stop, size):
        for offset in range(step):
            at = block + offset
            first = total = load(work, at)
            for pair in range(1, half + 1):
                a, b = load(work, at + pair * step), load(work, at + (radix - pair) * step)
                store(pairs, 2 * pair, a + b)
                store(pairs, 2 * pair + 1, a - b)
                total += (a + b) * table[2 * pair]
            store(work, at, total)
            for output in range(1, half + 1):
                even, odd = _mix(first, pairs, half, table, output)
                a, b = even + times_i(odd), even - times_i(odd)
                low, high = 2 * offset * stride * output, 2 * offset * stride * (radix - output)
                store(work, at + output * step, a * roots[low] + times_i(a) * roots[low + 1])
                store(work, at + (radix - output) * step, b * roots[high] + times_i(b) * roots[high + 1])


@kernel
def _first_pass(radix: int, operands: Any) -> None:
    """Run `_real_pass`, from a copy with its loops unrolled if the radix is a usual one."""
    if radix == 9:
        _real_pass(9, operands)
    elif radix == 8:
        _real_pass(8, operands)
    else:
        _real_pass(radix, operands)


@kernel
def _later_pass(radix: int, operands: Any) -> None:
    """Run `_complex_pass` likewise."""
    if radix == 8:
        _complex_pass(8, operands)
    elif radix == 7:
        _complex_pass(7, operands)
    elif radix == 6:
        _complex_pass(6, operands)
    elif radix == 5:
        _complex_pass(5, operands)
    elif radix == 4:
        _complex_pass(4, operands)
    elif radix == 2:
        _complex_pass(2, operands)
    else:
        _complex_pass(radix, operands)


@kernel
def _sum_bands(spectra: Floats, rows: Ints, weights: Floats, bounds: Ints, power: Floats) -> None:
    work, out = pointer(spectra, 0), pointer(power, 0)
    for band in range(len(power)):
        total = zero(out)
        for entry in range(bounds[band], bounds[band + 1]):
            real, imaginary = load(work, 2 * rows[entry]), load(work, 2 * rows[entry] + 1)
            total += (real * real + imaginary * imaginary) * weights[entry]
        store(out, band, total)


@kernel
def _band_power(
    samples: Floats,
    starts: Ints,
    window: Floats,
    radices: Ints,
    tables: Floats,
    root_table: Floats,
    rows: Ints,
    weights: Floats,
    bounds: Ints,
    space: Floats,
    complex_space: Any,
    power: Floats,
) -> None:
    """`space`, which `complex_space` also views, holds the spectra and then the frames."""
    length, roots = len(window), pointer(root_table, 0)
    frames, part = pointer(space, 2 * length), length // radices[0]
    work = pointer(complex_space, 0)
    for group in range(len(starts)):
        for row in range(0, length, LANES):
            lanes.transpose(frames, min(row, length - LANES), pointer(samples, 0), pointer(starts, group))
        _first_pass(radices[0], (frames, pointer(window, 0), length, pointer(tables, 0), roots, pointer(space, 0)))
        for start in range(0, (radices[0] // 2 + 1) * part, part):
            size = part
            for stage in range(1, len(radices)):
                operands = work, start, start + part, size, pointer(tables, stage), roots, length // size
                _later_pass(radices[stage], operands)
                size //= radices[stage]
        _sum_bands(space, rows, weights, bounds, power[group])
