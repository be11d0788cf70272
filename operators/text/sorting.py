"""A heapsort and a binary search for kernels, since numba's own sorts allocate."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.jit import inlined


@inlined
def sort_rows(rows: NDArray[np.int64], count: int) -> None:
    """Sort the first `count` pairs of a key and a value by their keys."""
    for root in range(count // 2 - 1, -1, -1):
        _sink(rows, root, count, rows[root, 0], rows[root, 1])
    for last in range(count - 1, 0, -1):
        key, value = rows[last, 0], rows[last, 1]
        rows[last, 0], rows[last, 1] = rows[0, 0], rows[0, 1]
        _sink(rows, 0, last, key, value)


@inlined
def _sink(rows: NDArray[np.int64], hole: int, count: int, key: int, value: int) -> None:
    """Put a pair into the heap, at `hole` or below it."""
    while 2 * hole + 1 < count:
        child = 2 * hole + 1
        child += rows[min(child + 1, count - 1), 0] > rows[child, 0]
        if rows[child, 0] <= key:
            break
        rows[hole, 0], rows[hole, 1] = rows[child, 0], rows[child, 1]
        hole = child
    rows[hole, 0], rows[hole, 1] = key, value


@inlined
def is_in_sorted(value: int, values: NDArray[np.int64]) -> bool:
    """Whether `values`, which ascend and are not empty, hold this one."""
    low, count = 0, len(values)
    while count > 1:
        half = count // 2
        low += half * (values[low + half] <= value)
        count -= half
    return bool(values[low] == value)
