"""Building blocks for numba code that reads text many bytes at a time, on a little-endian CPU.

The wide reads run past the byte they are asked about, so every buffer ends in `PADDING` spare bytes.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped, unused-ignore]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from topicwire.operators.kernels.jit import inlined

Bytes = NDArray[np.uint8]

BLOCK = 64
PADDING = 2 * BLOCK
CASE_BIT = 0x20
_INT64 = ir.IntType(64)
_BLOCK = ir.VectorType(ir.IntType(8), BLOCK)
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(8)] + [-1])


def _instruction(function: Callable[..., Any]) -> Callable[..., int]:
    return cast(Callable[..., int], intrinsic(function))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """The address of `arguments[0][arguments[1]]`. Under NUMBA_BOUNDSCHECK, the whole access is checked."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    if context.enable_boundscheck:
        last = builder.add(arguments[1], _INT64(context.get_abi_sizeof(pointee) - 1))
        for index in (arguments[1], last):
            cgutils.do_boundscheck(context, builder, index, array.nitems)  # type: ignore[no-untyped-call]
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), pointee.as_pointer())


@_instruction
def load8(_typing: Any, data: Any, position: Any) -> Any:
    """The eight bytes at `position`, the first of them lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, _INT64), align=1)

    return types.int64(data, types.int64), generate


@_instruction
def store8(_typing: Any, data: Any, position: Any, value: Any) -> Any:
    """The reverse of `load8`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments, _INT64), align=1)
        return context.get_dummy_value()

    return types.none(data, types.int64, types.int64), generate


@_instruction
def copy_block(_typing: Any, source: Any, start: Any, target: Any, position: Any) -> Any:
    """Copy the `BLOCK` bytes at `start`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = builder.load(_pointer(context, builder, signature, arguments, _BLOCK), align=1)
        builder.store(block, _pointer(context, builder, signature, arguments[2:], _BLOCK), align=1)
        return context.get_dummy_value()

    return types.none(source, types.int64, source, types.int64), generate


@_instruction
def without_lowest(_typing: Any, bits: Any) -> Any:
    """Clear the lowest set bit. numba's own subtraction must not overflow, and this one does for the highest."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.and_(arguments[0], builder.sub(arguments[0], _INT64(1)))

    return types.int64(types.int64), generate


@_instruction
def trailing_zeros(_typing: Any, bits: Any) -> Any:
    """The index of the lowest set bit, or 64."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@_instruction
def count_bits(_typing: Any, bits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


@_instruction
def word_bits(_typing: Any, data: Any, position: Any) -> Any:
    """One bit for each of the `BLOCK` bytes at `position`, set for a-z, 0-9 and anything outside ASCII."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = builder.load(_pointer(context, builder, signature, arguments, _BLOCK), align=1)
        bits = builder.icmp_signed("<", block, _BLOCK([0] * BLOCK))
        for first, last in (b"az", b"09"):
            offset = builder.sub(block, _BLOCK([first] * BLOCK))
            bits = builder.or_(bits, builder.icmp_unsigned("<=", offset, _BLOCK([last - first] * BLOCK)))
        return builder.bitcast(bits, _INT64)

    return types.int64(data, types.int64), generate


@inlined
def unsigned(index: int) -> np.uint64:
    """An index that numba need not test for counting from the end, which matters in the hottest loops."""
    return np.uint64(index)


@inlined
def whole_blocks(length: int) -> int:
    """`length`, rounded up. A loop over that many bytes is all vector instructions."""
    return (length + BLOCK - 1) & -BLOCK


@inlined
def wrapping_product(first: int, second: int) -> int:
    """The low 64 bits. numba lets LLVM assume that a signed product never overflows, and the result then varies."""
    return int(np.int64(np.uint64(first) * np.uint64(second)))


@inlined
def load_up_to8(data: Bytes, start: int, end: int) -> int:
    """Like `load8`, with zeros for the bytes from `end` on."""
    return load8(data, start) & int(_LOW_BYTES[max(0, min(end - start, 8))])


def packed(short: str) -> int:
    """What `load_up_to8` reads from this string."""
    return int.from_bytes(short.encode(), "little")


@inlined
def is_among(value: int, choices: NDArray[np.int64]) -> bool:
    found = False
    for index in range(len(choices)):
        found |= choices[index] == value
    return found


@inlined
def decode(text: Bytes, position: int) -> tuple[int, int]:
    """The code point that starts at `position`, which is outside ASCII, and the position after it."""
    data = load8(text, position)
    second, third, fourth = (data >> 8) & 0x3F, (data >> 16) & 0x3F, (data >> 24) & 0x3F
    if not data & 0x20:
        return (data & 0x1F) << 6 | second, position + 2
    if not data & 0x10:
        return (data & 0x0F) << 12 | second << 6 | third, position + 3
    return (data & 0x07) << 18 | second << 12 | third << 6 | fourth, position + 4


@inlined
def copy_bytes(source: Bytes, start: int, end: int, target: Bytes, position: int) -> int:
    """Copy `source[start:end]` and return where it ends in `target`. Up to eight bytes after that are overwritten."""
    copied = 0
    while True:
        store8(target, position + copied, load8(source, start + copied))
        copied += 8
        if copied >= end - start:
            return position + end - start
