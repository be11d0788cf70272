"""The hashes of words. Snapshots and journals hold some of them, so these rules can never change."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import PADDING, Bytes, load_up_to8, wrapping_product
from topicwire.operators.kernels.jit import inlined, kernel

MIXER = 0x5851F42D4C957F2D
_DIGEST_BITS = 2**63 - 1


@inlined
def mix(code: int, eight_bytes: int) -> int:
    code = wrapping_product(code ^ eight_bytes, MIXER)
    return code ^ (code >> 29)


def digests(lines: bytes) -> NDArray[np.int64]:
    """The digest of each line."""
    text = np.frombuffer(bytearray(lines + bytes(PADDING)), np.uint8)
    ends = np.flatnonzero(text == ord("\n"))
    _replace_by_digests(text, ends)
    return ends


@kernel
def _replace_by_digests(text: Bytes, ends: NDArray[np.int64]) -> None:
    start = 0
    for line in range(len(ends)):
        end = ends[line]
        ends[line], start = digest_of(text, start, end), end + 1


@inlined
def digest_of(text: Bytes, start: int, end: int) -> int:
    """By this a blocked word is known. Mixing bytes in twice leaves no inverse."""
    code = end - start
    for position in range(start, end, 8):
        eight_bytes = load_up_to8(text, position, end)
        code = mix(mix(mix(code, eight_bytes), eight_bytes), code)
    return code & _DIGEST_BITS
