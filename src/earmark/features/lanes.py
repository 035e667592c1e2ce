"""A SIMD vector type for Numba kernels, with one frame or spectrogram column in each lane.

LLVM will not vectorise a butterfly by itself, since it cannot tell that rows of one array do not overlap. These are its
portable vector operations, which it lowers to AVX-512, AVX2, SSE or NEON. A real vector is `LANES` floats. A complex
one is `LANES` real parts and then `LANES` imaginary parts, so rows of complex64 mean nothing to NumPy.

Numba's cache does not notice edits here: delete `__pycache__` after making one.
"""

# mypy: disable-error-code="untyped-decorator, attr-defined"
import operator
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

_FEATURES = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8
SCRATCH_ROWS = 64

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_STEPS = [1 << bit for bit in range(LANES.bit_length() - 1)]
_FUSED = ("contract", "nsz")


class _Vector(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"float32x{count}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.count))


_REAL, _COMPLEX = _Vector(LANES), _Vector(2 * LANES)


def _operation(emit: Any, result: Any, *operands: Any) -> Any:
    """Describe to Numba an operation whose code is `emit(builder, *values)`."""
    return result(*operands), lambda context, builder, signature, values: emit(builder, *values)


def _shuffle(builder: Any, first: Any, second: Any, order: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(order)), list(order)))


def _halves(builder: Any, value: Any) -> list[Any]:
    return [_shuffle(builder, value, value, range(start, start + LANES)) for start in (0, LANES)]


def _spread(context: Any, builder: Any, value: Any, kind: Any, count: int) -> Any:
    """Return a vector as it is, and a number in every lane."""
    if isinstance(kind, _Vector):
        return value
    empty = ir.Constant(ir.VectorType(_FLOAT, count), None)
    single = builder.insert_element(empty, context.cast(builder, value, kind, types.float32), _INT(0))
    return _shuffle(builder, single, empty, [0] * count)


def _vector_at(builder: Any, pointer: Any, offset: Any, count: int) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), ir.VectorType(_FLOAT, count).as_pointer())


def _row_at(builder: Any, rows: Any, row: Any, count: int) -> Any:
    return _vector_at(builder, rows, builder.mul(row, row.type(LANES)), count)


def _row_type(rows: Any) -> _Vector:
    return _COMPLEX if rows.dtype == types.complex64 else _REAL


def _define_arithmetic(functions: tuple[Any, Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operand = _spread(context, builder, values[1], right, left.count)
            return getattr(builder, instruction)(values[0], operand, flags=_FUSED)

        return left(left, right), emit

    for function in functions:
        overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, _Vector) else None)


_define_arithmetic((operator.add, operator.iadd), "fadd")
_define_arithmetic((operator.sub, operator.isub), "fsub")
_define_arithmetic((operator.mul, operator.imul), "fmul")
_define_arithmetic((operator.truediv, operator.itruediv), "fdiv")


@intrinsic
def pointer(_: Any, array: Any, index: Any) -> Any:
    """Return a pointer to `array[index]` of a contiguous array. Unlike a view, it costs no reference counting."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = context.make_array(array)(context, builder, values[0])
        n_bytes = builder.mul(values[1], builder.extract_value(fields.strides, 0))
        return cgutils.pointer_add(builder, fields.data, n_bytes)

    return types.CPointer(array.dtype)(array, types.intp), emit


@intrinsic
def scratch(_: Any, rows: Any) -> Any:
    """Return a pointer to `SCRATCH_ROWS` new rows like `rows`. They are registers if only constants index them."""

    def emit(builder: Any, pointer: Any) -> Any:
        space = cgutils.alloca_once(builder, ir.ArrayType(ir.VectorType(_FLOAT, _row_type(rows).count), SCRATCH_ROWS))
        return builder.bitcast(space, pointer.type)

    return _operation(emit, rows, rows)


@intrinsic
def zero(_: Any, rows: Any) -> Any:
    """Return a vector of zeros of the kind that `rows` points to."""
    vector = _row_type(rows)
    return _operation(lambda builder, rows: ir.Constant(ir.VectorType(_FLOAT, vector.count), None), vector, rows)


@intrinsic
def load(_: Any, rows: Any, row: Any) -> Any:
    """Return one of the rows of `LANES` values that `rows` points to."""
    vector = _row_type(rows)

    def emit(builder: Any, rows: Any, row: Any) -> Any:
        return builder.load(_row_at(builder, rows, row, vector.count), align=4)

    return _operation(emit, vector, rows, types.intp)


@intrinsic
def store(_: Any, rows: Any, row: Any, vector: Any) -> Any:
    """Write one of the rows of `LANES` values that `rows` points to."""

    def emit(builder: Any, rows: Any, row: Any, value: Any) -> None:
        builder.store(value, _row_at(builder, rows, row, vector.count), align=4)

    return _operation(emit, types.void, rows, types.intp, vector)


@intrinsic
def transpose(_: Any, rows: Any, row: Any, samples: Any, starts: Any) -> Any:
    """Fill `LANES` real or `LANES // 2` complex rows from `row` on: lane l of row r is `samples[starts[l] + r]`."""

    def emit(builder: Any, rows: Any, row: Any, samples: Any, starts: Any) -> None:
        offsets = [builder.add(builder.load(cgutils.gep(builder, starts, lane)), row) for lane in range(LANES)]
        tile = [builder.load(_vector_at(builder, samples, offset, LANES), align=4) for offset in offsets]
        for step in _STEPS:
            # Swap the off-diagonal blocks of every square of side 2 * step.
            upper = [LANES + lane - step if lane & step else lane for lane in range(LANES)]
            orders = upper, [index + step for index in upper]
            tile = [_shuffle(builder, tile[i & ~step], tile[i | step], orders[bool(i & step)]) for i in range(LANES)]
        target = _row_at(builder, rows, row, LANES)
        for index, vector in enumerate(tile):
            builder.store(vector, cgutils.gep(builder, target, index), align=4)

    return _operation(emit, types.void, rows, types.intp, samples, starts)


@intrinsic
def times_i(_: Any, vector: Any) -> Any:
    """Multiply a complex vector by the imaginary unit."""

    def emit(builder: Any, value: Any) -> Any:
        real, imaginary = _halves(builder, value)
        return _shuffle(builder, builder.fneg(imaginary), real, range(2 * LANES))

    return _operation(emit, _COMPLEX, vector)


@intrinsic
def parts(_: Any, vector: Any) -> Any:
    """Return the real and imaginary parts of a complex vector."""
    pair = types.UniTuple(_REAL, 2)
    return _operation(lambda builder, value: cgutils.pack_array(builder, _halves(builder, value)), pair, vector)


@intrinsic
def magnitude(_: Any, vector: Any) -> Any:
    """Return the absolute value of a real vector."""

    def emit(builder: Any, value: Any) -> Any:
        bits = builder.bitcast(value, ir.VectorType(_INT, LANES))
        return builder.bitcast(builder.and_(bits, bits.type([0x7FFFFFFF] * LANES)), value.type)

    return _operation(emit, _REAL, vector)


@intrinsic
def split_exponent(_: Any, vector: Any) -> Any:
    """Return m and e such that a positive vector is m * 2**e, with m between sqrt(1/2) and sqrt(2)."""

    def emit(builder: Any, value: Any) -> Any:
        bits = builder.bitcast(value, ir.VectorType(_INT, LANES))
        root_half, shift = bits.type([0x3F3504F3] * LANES), bits.type([23] * LANES)
        exponent = builder.ashr(builder.sub(bits, root_half), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), value.type)
        return cgutils.pack_array(builder, [mantissa, builder.sitofp(exponent, value.type)])

    return _operation(emit, types.UniTuple(_REAL, 2), vector)


@intrinsic
def share_sums(_: Any, vector: Any, period: Any) -> Any:
    """Give each lane the sum of all lanes that are a multiple of `period`, a power of two, away from it."""

    def emit(builder: Any, value: Any, period: Any) -> Any:
        for step in _STEPS:
            paired = builder.fadd(value, _shuffle(builder, value, value, [lane ^ step for lane in range(LANES)]))
            value = builder.select(builder.icmp_signed("<=", period, period.type(step)), paired, value)
        return value

    return _operation(emit, _REAL, vector, types.intp)
