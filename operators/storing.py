"""Arrays as a snapshot holds them, and the checks that they pass before a kernel sees them."""

from collections.abc import Container
from typing import Any

import numpy as np
from numpy.typing import NDArray

# No stream comes near these, and arithmetic on anything less cannot overflow.
_LIMITS = {"f": 1e30, "i": 2**62}


def packed(array: NDArray[Any], present: NDArray[np.bool_] | None = None) -> dict[str, bytes]:
    """The elements in little-endian order. With `present`, only those, and a bit for each element."""
    values = array if present is None else array[present]
    stored = {"values": values.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()}
    return stored if present is None else stored | {"present": np.packbits(present).tobytes()}


def unpack(stored: dict[str, bytes], array: NDArray[Any], name: str, *, any_value: Container[str] = ()) -> None:
    """Fill an array of zeros from `packed`. Raises ValueError unless its numbers are sums or counts of its size.

    The fields in `any_value` are not checked.
    """
    values = np.frombuffer(stored["values"], array.dtype.newbyteorder("<"))
    for field in array.dtype.names or (None,):
        numbers = values if field is None else values[field]
        if numbers.dtype.kind in _LIMITS and (field or name) not in any_value:
            is_sound = numbers.min(initial=0) >= 0 and numbers.max(initial=0).item() < _LIMITS[numbers.dtype.kind]
            require(is_sound, f"{name} holds a number that is negative, huge or not a number")
    if "present" not in stored:
        require(len(values) == array.size, f"{name} has {len(values)} elements where {array.size} belong")
        array[...] = values.reshape(array.shape)
        return
    bits = np.frombuffer(stored["present"], np.uint8)
    require(len(bits) == -(-array.size // 8), f"{name} does not match the numbers of words and topics")
    present = np.unpackbits(bits, count=array.size).view(bool).reshape(array.shape)
    require(len(values) == np.count_nonzero(present), f"{name} has too many or too few elements")
    array[present] = values


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def keep_rows(array: NDArray[Any], kept: NDArray[np.int64], used: int) -> None:
    """Move the `kept` rows, which are in ascending order, to the front, and clear the rest of the `used` ones."""
    step = 1024  # Bounds the temporary copy.
    for start in range(0, len(kept), step):
        rows = kept[start : start + step]
        array[start : start + len(rows)] = array.take(rows, axis=0)
    array[len(kept) : used] = 0
