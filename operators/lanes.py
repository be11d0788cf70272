"""Sixteen float32 values as one numba value, for kernels that must give the same bits on every CPU.

Every operation is one that IEEE 754 rounds exactly, and `total` adds in a fixed order. LLVM splits the vectors to suit
the CPU, but without fastmath it may neither reorder nor fuse the arithmetic.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from topicwire.operators.jit import kernel

lanes_kernel = kernel
Floats = NDArray[np.float32]

LANES = 16
_LINE_BYTES = 4 * LANES
_INT32 = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class Lanes(Protocol):
    """Arithmetic is lane by lane. A number on the right is rounded to float32 and applies to every lane."""

    def __add__(self, other: "Lanes | float") -> "Lanes": ...
    def __sub__(self, other: "Lanes | float") -> "Lanes": ...
    def __mul__(self, other: "Lanes | float") -> "Lanes": ...
    def __truediv__(self, other: "Lanes | float") -> "Lanes": ...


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
        super().__init__(manager, numba_type, _VECTOR)  # type: ignore[no-untyped-call]


register_model(_LanesType)(_LanesModel)
_lanes = _LanesType()


def _lanes_instruction(function: Callable[..., Any]) -> Callable[..., Lanes]:
    return cast(Callable[..., Lanes], intrinsic(function))


def _as_vector(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _lanes:
        return value
    number = context.cast(builder, value, numba_type, types.float32)
    return _shuffle(builder, builder.insert_element(_VECTOR(ir.Undefined), number, _INT32(0)), [0] * LANES)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(order))(order))


def _call(builder: Any, name: str, result_type: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(result_type, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)  # type: ignore[no-untyped-call]
    return builder.call(function, arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the lanes that start at `matrix[row, column]`. Under NUMBA_BOUNDSCHECK, the whole access is checked."""
    matrix_type, (matrix, row, column) = signature.args[0], arguments[:3]
    array = context.make_array(matrix_type)(context, builder, matrix)
    for lane in (LANES - 1, 0):
        index = [row, builder.add(column, column.type(lane))]
        pointer = cgutils.get_item_pointer(  # type: ignore[no-untyped-call]
            context, builder, matrix_type, array, index, boundscheck=context.enable_boundscheck
        )
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@_lanes_instruction
def load(_typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`, of a C-ordered float32 matrix."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(matrix, types.int64, types.int64), generate


@_lanes_instruction
def store(_typing: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.none(matrix, types.int64, types.int64, _lanes), generate


@_lanes_instruction
def prefetch(_typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start fetching what `load` would read."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        for_reading, keep_close, data_cache = _INT32(0), _INT32(3), _INT32(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [pointer, for_reading, keep_close, data_cache])
        return context.get_dummy_value()

    return types.none(matrix, types.int64, types.int64), generate


@_lanes_instruction
def splat(_typing: Any, number: Any) -> Any:
    """`number` in every lane."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[0], number)

    return _lanes(number), generate


@_lanes_instruction
def sqrt(_typing: Any, value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.sqrt.v{LANES}f32", _VECTOR, arguments)

    return _lanes(_lanes), generate


def _count_above(_typing: Any, value: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        above = builder.fcmp_ordered(">", arguments[0], _as_vector(context, builder, arguments[1], number))
        return builder.ctpop(builder.zext(builder.bitcast(above, ir.IntType(LANES)), ir.IntType(64)))

    return types.int64(_lanes, number), generate


def _lane_by_lane(combine: Callable[[Any, Any, Any], Any]) -> Callable[..., Lanes]:
    @_lanes_instruction
    def instruction(_typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            return combine(builder, arguments[0], _as_vector(context, builder, arguments[1], right))

        return _lanes(_lanes, right), generate

    return instruction


def _across_lanes(combine: Callable[[Any, Any, Any], Any]) -> Callable[[Lanes], float]:
    def instruction(_typing: Any, value: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            vector, width = arguments[0], LANES
            while width := width // 2:
                halves = (_shuffle(builder, vector, list(range(first, first + width))) for first in (0, width))
                vector = combine(builder, *halves)
            return builder.extract_element(vector, _INT32(0))

        return types.float32(_lanes), generate

    return cast(Callable[[Lanes], float], intrinsic(instruction))


def _choose(comparison: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, left, right: builder.select(builder.fcmp_ordered(comparison, left, right), left, right)


def _define_operator(symbols: list[Any], combine: Callable[[Any, Any, Any], Any]) -> None:
    instruction = _lane_by_lane(combine)

    def implementation(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        return (lambda left, right: instruction(left, right)) if left == _lanes else None

    for symbol in symbols:
        overload(symbol)(implementation)


maximum = _lane_by_lane(_choose(">"))
count_above = cast(Callable[[Lanes, float], int], intrinsic(_count_above))
largest = _across_lanes(_choose(">"))
smallest = _across_lanes(_choose("<"))
total = _across_lanes(ir.IRBuilder.fadd)
_define_operator([operator.add, operator.iadd], ir.IRBuilder.fadd)
_define_operator([operator.sub], ir.IRBuilder.fsub)
_define_operator([operator.mul], ir.IRBuilder.fmul)
_define_operator([operator.truediv], ir.IRBuilder.fdiv)
