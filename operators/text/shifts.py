"""Traces a place in a rewritten text back to the text that it was made from."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import unsigned
from topicwire.operators.kernels.jit import inlined

# Each row is a position in the new text and the same place in the old. Up to the next row, the two run in step.
# The first row is (0, 0), and the last lies beyond any text.
Shifts = NDArray[np.int64]

_BEYOND = 2**62


def room_for_shifts(count: int) -> Shifts:
    """With the first row in place, and room for `count` more and the last."""
    shifts = np.empty((count + 2, 2), np.int64)
    shifts[0] = 0
    return shifts


def closed(shifts: Shifts, rows: int) -> Shifts:
    shifts[rows] = _BEYOND
    return shifts[: rows + 1]


NO_SHIFTS = closed(room_for_shifts(0), 1)


@inlined
def row_at(shifts: Shifts, position: int) -> int:
    """The last row at or before `position`."""
    low, high = 0, len(shifts) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if shifts[middle, 0] <= position else (low, middle)
    return low


@inlined
def traced(shifts: Shifts, row: int, position: int) -> tuple[int, int]:
    """The place in the old text, and its row. The search goes forward from `row`."""
    while shifts[unsigned(row + 1), 0] <= position:
        row += 1
    return position + shifts[unsigned(row), 1] - shifts[unsigned(row), 0], row
