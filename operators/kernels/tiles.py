"""Square tables of `LANES` rows of lanes. LLVM knows their shape, so it unrolls loops over them into registers."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from topicwire.operators.kernels.lanes import LANES, LANES_TYPE, VECTOR, Floats, Lanes, address, shuffle

_TILE = types.Array(types.float32, 2, "C")
_INT64 = ir.IntType(64)


def _tile_at(context: Any, builder: Any, pointer: Any) -> Any:
    tile = context.make_array(_TILE)(context, builder)
    data, shape, strides = builder.bitcast(pointer, tile.data.type), [_INT64(LANES)] * 2, [_INT64(4 * LANES), _INT64(4)]
    context.populate_array(tile, data=data, shape=shape, strides=strides, itemsize=4, meminfo=None)
    return tile._getvalue()


def _zero_tile(_typing: Any) -> Any:
    """A tile on the stack, which lasts until the calling function returns or calls this again from the same place."""

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        rows = cgutils.alloca_once(builder, ir.ArrayType(VECTOR, LANES))  # type: ignore[no-untyped-call]
        for row in range(LANES):
            builder.store(VECTOR(None), builder.gep(rows, [_INT64(0), _INT64(row)]))
        return _tile_at(context, builder, rows)

    return _TILE(), generate


def _tile(_typing: Any, matrix: Any, row: Any) -> Any:
    """`matrix[row : row + LANES]`, of a matrix with `LANES` columns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, first = arguments
        address(context, builder, signature, [array, builder.add(first, _INT64(LANES - 1)), _INT64(0)])
        return _tile_at(context, builder, address(context, builder, signature, [array, first, _INT64(0)]))

    return _TILE(matrix, types.int64), generate


def _row_totals(_typing: Any, rows: Any) -> Any:
    """The `total` of each row, in the same order of additions. Pairs of rows share a vector as they halve."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers = (address(context, builder, signature, [*arguments, _INT64(row), _INT64(0)]) for row in range(LANES))
        vectors = [builder.load(pointer, align=4) for pointer in pointers]
        while width := len(vectors) // 2:
            low = [lane for lane in range(2 * LANES) if not lane & width]
            high = [lane + width for lane in low]
            pairs = zip(vectors[::2], vectors[1::2], strict=True)
            vectors = [builder.fadd(shuffle(builder, *pair, low), shuffle(builder, *pair, high)) for pair in pairs]
        return vectors[0]

    return LANES_TYPE(rows), generate


zero_tile = cast(Callable[[], Floats], intrinsic(_zero_tile))
tile = cast(Callable[[Floats, int], Floats], intrinsic(_tile))
row_totals = cast(Callable[[Floats], Lanes], intrinsic(_row_totals))
