"""Sixteen float32 values as one numba value, for kernels that must give the same bits on every CPU.

Every operation is one that IEEE 754 rounds exactly, and `total` adds in a fixed order. LLVM splits the vectors to suit
the CPU, but without fastmath it may neither reorder nor fuse the arithmetic.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Protocol, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import count_bits
from topicwire.operators.kernels.jit import inlined

Floats = NDArray[np.float32]

LANES = 16
_LINE_BYTES = 4 * LANES
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
VECTOR = ir.VectorType(ir.FloatType(), LANES)
_BITS = ir.VectorType(_INT32, LANES)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127


class Lanes(Protocol):
    """Arithmetic is lane by lane. A number on the right is rounded to float32 and applies to every lane."""

    def __add__(self, other: Lanes | float) -> Lanes: ...
    def __sub__(self, other: Lanes | float) -> Lanes: ...
    def __mul__(self, other: Lanes | float) -> Lanes: ...
    def __truediv__(self, other: Lanes | float) -> Lanes: ...


def whole_lanes(count: int) -> int:
    """`count`, rounded up to a multiple of `LANES`."""
    return -(-count // LANES) * LANES


def aligned(allocate: Callable[..., Floats], rows: int, columns: int) -> Floats:
    """A matrix from `np.zeros` or `np.empty` that starts on a cache line, so that no load straddles two."""
    block = allocate(rows * columns + LANES, np.float32)
    first = -block.ctypes.data % _LINE_BYTES // block.itemsize
    return block[first : first + rows * columns].reshape(rows, columns)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, VECTOR)  # type: ignore[no-untyped-call]


register_model(_LanesType)(_LanesModel)
LANES_TYPE = _LanesType()


def _lanes_instruction(function: Callable[..., Any]) -> Callable[..., Lanes]:
    return cast(Callable[..., Lanes], intrinsic(function))


def _as_vector(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == LANES_TYPE:
        return value
    number = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(VECTOR(ir.Undefined), number, _INT32(0))
    return shuffle(builder, first, first, [0] * LANES)


def shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(order))(list(order)))


def _call(builder: Any, name: str, result_type: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(result_type, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)  # type: ignore[no-untyped-call]
    return builder.call(function, arguments)


def _element(context: Any, builder: Any, array_type: Any, array: Any, index: list[Any]) -> Any:
    fields = context.make_array(array_type)(context, builder, array)
    return cgutils.get_item_pointer(  # type: ignore[no-untyped-call]
        context, builder, array_type, fields, index, boundscheck=context.enable_boundscheck
    )


def address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the lanes that start at `matrix[row, column]`. Under NUMBA_BOUNDSCHECK, the whole access is checked."""
    matrix, row, column = arguments[:3]
    for lane in (LANES - 1, 0):
        pointer = _element(context, builder, signature.args[0], matrix, [row, builder.add(column, _INT64(lane))])
    return builder.bitcast(pointer, VECTOR.as_pointer())


@_lanes_instruction
def load(_typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`, of a C-ordered float32 matrix."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address(context, builder, signature, arguments), align=4)

    return LANES_TYPE(matrix, types.int64, types.int64), generate


@_lanes_instruction
def store(_typing: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.none(matrix, types.int64, types.int64, LANES_TYPE), generate


@_lanes_instruction
def gather(_typing: Any, matrix: Any, rows: Any, column: Any) -> Any:
    """`matrix[rows, column]`, for a tuple of `LANES` rows. A CPU's own gather is seldom quicker than single loads."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = VECTOR(ir.Undefined)
        for lane in range(LANES):
            row = context.cast(builder, builder.extract_value(arguments[1], lane), rows.dtype, types.int64)
            pointer = _element(context, builder, matrix, arguments[0], [row, arguments[2]])
            vector = builder.insert_element(vector, builder.load(pointer), _INT32(lane))
        return vector

    return LANES_TYPE(matrix, rows, types.int64), generate


@_lanes_instruction
def prefetch(_typing: Any, array: Any, row: Any, column: Any) -> Any:
    """Start fetching `array[row, column]`, or `array[row]` of a vector. No index is out of bounds."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        fields = context.make_array(array)(context, builder, arguments[0])
        width = builder.extract_value(fields.shape, 1) if array.ndim == 2 else _INT64(1)
        element = builder.gep(fields.data, [builder.add(builder.mul(arguments[1], width), arguments[2])])
        for_reading, keep_close, data_cache = _INT32(0), _INT32(3), _INT32(1)
        pointer = builder.bitcast(element, cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [pointer, for_reading, keep_close, data_cache])
        return context.get_dummy_value()

    return types.none(array, types.int64, types.int64), generate


@_lanes_instruction
def splat(_typing: Any, number: Any) -> Any:
    """`number` in every lane."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[0], number)

    return LANES_TYPE(number), generate


@_lanes_instruction
def sqrt(_typing: Any, value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.sqrt.v{LANES}f32", VECTOR, arguments)

    return LANES_TYPE(LANES_TYPE), generate


@_lanes_instruction
def exponent(_typing: Any, value: Any) -> Any:
    """The whole part of the binary logarithm, of a positive normal number."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        biased = builder.lshr(builder.bitcast(arguments[0], _BITS), _BITS([_MANTISSA_BITS] * LANES))
        return builder.sitofp(builder.sub(biased, _BITS([_EXPONENT_BIAS] * LANES)), VECTOR)

    return LANES_TYPE(LANES_TYPE), generate


@_lanes_instruction
def mantissa(_typing: Any, value: Any) -> Any:
    """The number over two to the power of its `exponent`, which is from 1 to 2."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        fraction = builder.and_(builder.bitcast(arguments[0], _BITS), _BITS([2**_MANTISSA_BITS - 1] * LANES))
        return builder.bitcast(builder.or_(fraction, _BITS([_EXPONENT_BIAS << _MANTISSA_BITS] * LANES)), VECTOR)

    return LANES_TYPE(LANES_TYPE), generate


def _above(_typing: Any, value: Any, bar: Any) -> Any:
    """A bit for each lane, set where the value is above the bar."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        is_above = builder.fcmp_ordered(">", arguments[0], _as_vector(context, builder, arguments[1], bar))
        return builder.zext(builder.bitcast(is_above, ir.IntType(LANES)), _INT64)

    return types.int64(LANES_TYPE, bar), generate


def _lane_by_lane(combine: Callable[[Any, Any, Any], Any]) -> Callable[..., Lanes]:
    @_lanes_instruction
    def instruction(_typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            return combine(builder, arguments[0], _as_vector(context, builder, arguments[1], right))

        return LANES_TYPE(LANES_TYPE, right), generate

    return instruction


def _across_lanes(combine: Callable[[Any, Any, Any], Any]) -> Callable[[Lanes], float]:
    def instruction(_typing: Any, value: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            vector, width = arguments[0], LANES
            while width := width // 2:
                halves = (shuffle(builder, vector, vector, range(first, first + width)) for first in (0, width))
                vector = combine(builder, *halves)
            return builder.extract_element(vector, _INT32(0))

        return types.float32(LANES_TYPE), generate

    return cast(Callable[[Lanes], float], intrinsic(instruction))


def _choose(comparison: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, left, right: builder.select(builder.fcmp_ordered(comparison, left, right), left, right)


def _define_operator(symbols: list[Any], combine: Callable[[Any, Any, Any], Any]) -> None:
    instruction = _lane_by_lane(combine)

    def implementation(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        return (lambda left, right: instruction(left, right)) if left == LANES_TYPE else None

    for symbol in symbols:
        overload(symbol)(implementation)


# The first so many of an array, as values that LLVM can keep in registers while the kernel writes to memory.
as_tuple = cast(Callable[[NDArray[Any], int], tuple[int, ...]], to_fixed_tuple)
maximum = _lane_by_lane(_choose(">"))
above = cast(Callable[[Lanes, Lanes | float], int], intrinsic(_above))
largest = _across_lanes(_choose(">"))
smallest = _across_lanes(_choose("<"))
total = _across_lanes(ir.IRBuilder.fadd)
_define_operator([operator.add, operator.iadd], ir.IRBuilder.fadd)
_define_operator([operator.sub], ir.IRBuilder.fsub)
_define_operator([operator.mul], ir.IRBuilder.fmul)
_define_operator([operator.truediv], ir.IRBuilder.fdiv)


@inlined
def count_above(value: Lanes, bar: float) -> int:
    return count_bits(above(value, bar))


@inlined
def prefetch_row(matrix: Floats, row: int) -> None:
    for block in range(0, matrix.shape[1], LANES):
        prefetch(matrix, row, block)
