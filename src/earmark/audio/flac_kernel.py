"""The compiled decoder of FLAC frames (RFC 9639). It takes a frame only if all is in order, and otherwise stops.

Positions are in bits. Every read goes through `_peek`, which stays within the data whatever the position.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from earmark.support.arrays import Floats, Ints
from earmark.support.compiled import inlined, kernel

Bytes = Any
"""The address of some bytes, and the index of the last one at which eight can be read."""

MAX_ORDER = 32
_PEEKED_BITS = 57
_FAILED = 1 << 60  # a position beyond any data
_FIXED = np.array([[0, 0, 0, 0], [1, 0, 0, 0], [2, -1, 0, 0], [3, -3, 1, 0], [4, -6, 4, -1]])
_SAMPLE_BITS = np.array([0, 8, 12, -1, 16, 20, 24, 32])
_LEFT_SIDE, _SIDE_RIGHT, _MID_SIDE = 8, 9, 10


def _crc_tables() -> Ints:
    """Return, in row r, the checksum of each byte when r zero bytes follow it."""
    crcs, rows = np.arange(256) << 8, []
    for _ in range(8):
        for _ in range(8):
            crcs = crcs << 1 ^ (crcs >> 15) * 0x18005
        rows.append(crcs)
    return np.array(rows, np.uint16)


_CRCS = _crc_tables()


@intrinsic  # type: ignore[untyped-decorator]
def _word_at(_: Any, address: Any) -> Any:
    """Return eight bytes as a big-endian number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bswap(builder.load(builder.inttoptr(values[0], ir.IntType(64).as_pointer()), align=1))

    return types.int64(types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _leading_zeros(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctlz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _lone(_: Any, array: Any, index: Any) -> Any:
    """Return `array[index]`, read alone: a vector of samples that were only just stored stalls the processor."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = context.make_array(array)(context, builder, values[0]).data
        return builder.load_atomic(builder.gep(start, [values[1]]), "unordered", 8)

    return types.int64(array, types.int64), emit


@inlined
def _peek(data: Bytes, at: int) -> Any:
    """Return a word that begins with at least `_PEEKED_BITS` from this position."""
    return _word_at(data[0] + min(at >> 3, data[1])) << (at & 7)


@inlined
def _top(word: int, n_bits: int) -> int:
    return np.int64(np.uint64(word) >> np.uint64(1) >> np.uint64(63 - n_bits))  # type: ignore[return-value]


@inlined
def _unsigned(data: Bytes, at: int, n_bits: int) -> int:
    return _top(_peek(data, at), n_bits)


@inlined
def _signed(data: Bytes, at: int, n_bits: int) -> Any:
    return _peek(data, at) >> (64 - n_bits) if n_bits else 0


@kernel
def _zeros(data: Bytes, at: int) -> int:
    """Count the zeros before the next one."""
    count = 0
    while not _unsigned(data, at + count, 32) and (at + count) >> 3 < data[1]:
        count += 32
    return count + int(_leading_zeros(_peek(data, at + count)))


@inlined
def _predict(samples: Ints, index: int, weights: Ints, order: int, latest: int) -> int:
    total = 0
    for lag in range(1, order):
        total += weights[lag] * _lone(samples, index - 1 - lag)
    return total + int(weights[0]) * latest


@inlined
def _rice_run(order: int, operands: Any) -> int:
    """Read residuals and restore samples in one loop, so that the processor works on both at once."""
    data, at, k, samples, first, stop, weights, shift = operands
    word, left, latest, between = 0, 0, samples[first - 1], 3 if k <= 10 else 1
    for index in range(first, stop):
        if not index & between:
            word, left = _peek(data, at), _PEEKED_BITS
        zeros = _leading_zeros(word)
        length = zeros + 1 + k
        if length <= left:
            folded = _top(word, length) + ((zeros - 1) << k)
            word, left = word << length, left - length
        else:
            zeros = _zeros(data, at)
            folded, length, left = zeros << k | _unsigned(data, at + zeros + 1, k), zeros + 1 + k, 0
        at += length
        latest = (folded >> 1 ^ -(folded & 1)) + (_predict(samples, index, weights, order, latest) >> shift)
        samples[np.uint64(index)] = latest
    return int(at)


@kernel
def _residuals(data: Bytes, at: int, samples: Ints, count: int, weights: Ints, order: int, shift: int) -> int:
    method, n_parts = _unsigned(data, at, 2), 1 << _unsigned(data, at + 2, 4)
    at, size = at + 6, count // n_parts
    if method > 1 or count % n_parts or size < order:
        return _FAILED
    for part in range(n_parts):
        first, stop = MAX_ORDER + max(part * size, order), MAX_ORDER + (part + 1) * size
        k, at = _unsigned(data, at, 4 + method), at + 4 + method
        operands = data, at, k, samples, first, stop, weights, shift
        if k == (16 << method) - 1:
            n_bits, at = _unsigned(data, at, 5), at + 5
            for index in range(first, stop):
                predicted = _predict(samples, index, weights, order, samples[index - 1]) >> shift
                samples[index], at = _signed(data, at, n_bits) + predicted, at + n_bits
        elif order <= 4:
            at = _rice_run(4, operands)
        elif order <= 8:
            at = _rice_run(8, operands)
        elif order <= 12:
            at = _rice_run(12, operands)
        else:
            at = _rice_run(order, operands)
    return at


@kernel
def _subframe(data: Bytes, at: int, n_bits: int, samples: Ints, count: int, weights: Ints) -> int:
    """Decode one channel into `samples`, from `MAX_ORDER` on."""
    kind, wasted = _unsigned(data, at, 7), _zeros(data, at + 8) + 1 if _unsigned(data, at + 7, 1) else 0
    at, n_bits, own = at + 8 + wasted, n_bits - wasted, samples[MAX_ORDER : MAX_ORDER + count]
    n_plain = 1 if kind == 0 else count if kind == 1 else kind - 8 if 8 <= kind <= 12 else kind - 31
    if not 0 <= n_plain <= count or n_bits < 1 or kind == 31 or kind > 63:
        return _FAILED
    for index in range(n_plain):
        own[index], at = _signed(data, at, n_bits), at + n_bits
    weights[:] = 0
    if kind == 0:
        own[:] = own[0]
    elif kind >= 32:
        precision, shift, at = _unsigned(data, at, 4) + 1, _signed(data, at + 4, 5), at + 9
        if precision == 16 or shift < 0:
            return _FAILED
        for lag in range(n_plain):
            weights[lag], at = _signed(data, at, precision), at + precision
        at = _residuals(data, at, samples, count, weights, n_plain, shift)
    elif kind > 1:
        for lag in range(4):
            weights[lag] = _FIXED[n_plain, lag]
        at = _residuals(data, at, samples, count, weights, n_plain, 0)
    for index in range(count if wasted else 0):
        own[index] <<= wasted
    return at


@kernel
def _is_intact(data: Bytes, first: int, stop: int) -> bool:
    crc = 0
    for at in range(first, stop - 63, 64):
        word, crc = _peek(data, at) ^ crc << 48, 0
        for row in range(8):
            crc ^= _CRCS[row, word >> 8 * row & 0xFF]
    for at in range(stop - (stop - first) % 64, stop, 8):
        crc = crc << 8 & 0xFFFF ^ _CRCS[0, crc >> 8 ^ _unsigned(data, at, 8)]
    return crc == 0


@kernel
def _header(data: Bytes, at: int, usual_count: int) -> tuple[int, int, int]:
    """Return the first sample of a frame, its number of samples, and where its header ends."""
    is_counted, size, rate = _unsigned(data, at + 15, 1), _unsigned(data, at + 16, 4), _unsigned(data, at + 20, 4)
    ones = min(7, _leading_zeros(~_peek(data, at + 32)))  # The number is coded as a character is in UTF-8.
    number, at = _unsigned(data, at + 33 + ones, 7 - ones), at + 40
    for _ in range(ones - 1):
        number, at = number << 6 | _unsigned(data, at + 2, 6), at + 8
    if size in (6, 7):
        count, at = _unsigned(data, at, 8 * (size - 5)) + 1, at + 8 * (size - 5)
    else:
        count = 192 * size if size < 2 else 144 << size if size < 6 else 1 << size
    return number * (1 if is_counted else usual_count), count, at + (8 if rate < 12 else 16 if rate == 12 else 24)


@kernel
def _emit(samples: Ints, coding: int, n_bits: int, out: Floats, done: int, count: int) -> bool:
    """Undo the coding of a pair of channels, and scale them. Say whether every sample is within range."""
    if coding >= _LEFT_SIDE:
        left, right = samples[0, MAX_ORDER:], samples[1, MAX_ORDER:]
        for index in range(count):
            a, b = left[index], right[index]
            whole = a if coding == _LEFT_SIDE else a + b if coding == _SIDE_RIGHT else a + ((b + 1) >> 1)
            left[index], right[index] = whole, b if coding == _SIDE_RIGHT else whole - b
    beyond, scale = 0, np.float32(1 / (1 << (n_bits - 1)))
    for channel in range(len(out)):
        own, target = samples[channel, MAX_ORDER:], out[channel, done:]
        for index in range(count):
            beyond |= own[index] + (1 << (n_bits - 1))
            target[index] = np.float32(np.int32(own[index])) * scale
    return beyond >> n_bits == 0


@kernel
def decode_frames(
    padded: Any, first: int, usual_count: int, n_bits: int, samples: Ints, weights: Ints, out: Floats
) -> tuple[int, int]:
    """Fill `out`, shape (n_channels, room), with frames from sample `first`. Return the samples and bytes taken.

    `padded` is the bytes and eight more. `samples`, shape (n_channels, MAX_ORDER + usual_count), is room to work in.
    """
    data, start, done = (np.int64(padded.ctypes.data), len(padded) - 8), 0, 0
    while _unsigned(data, start, 15) == 0x7FFC:
        coding, stated_bits = _unsigned(data, start + 24, 4), _SAMPLE_BITS[_unsigned(data, start + 28, 3)]
        own_first, count, at = _header(data, start, usual_count)
        n_channels = coding + 1 if coding < _LEFT_SIDE else 2 if coding <= _MID_SIDE else 0
        is_expected = own_first == first + done and n_channels == len(out) and stated_bits in (0, n_bits)
        if not (is_expected and 0 < count <= min(usual_count, out.shape[1] - done)):
            break
        for channel in range(n_channels):
            is_side = coding >= _LEFT_SIDE and channel == (coding != _SIDE_RIGHT)
            at = _subframe(data, at, n_bits + is_side, samples[channel], count, weights)
        at += -at % 8 + 16
        if at > 8 * data[1] or not _is_intact(data, start, at) or not _emit(samples, coding, n_bits, out, done, count):
            break
        start, done = at, done + count
    return done, start >> 3
