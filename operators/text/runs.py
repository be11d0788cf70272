"""Kinds of bytes in folded text, and runs of them."""

import string

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import BLOCK, Bytes, trailing_zeros, word_bits
from topicwire.operators.kernels.jit import inlined

ByteSet = NDArray[np.bool_]


def byte_set(members: bytes) -> ByteSet:
    return np.isin(np.arange(256), list(members))


LETTER = byte_set(string.ascii_lowercase.encode())
CAPITAL = byte_set(string.ascii_uppercase.encode())
DIGIT = byte_set(string.digits.encode())
IN_WORD = LETTER | DIGIT | (np.arange(256) > 0x7F)


@inlined
def run_end(text: Bytes, position: int) -> int:
    """Where the letters and digits from `position` on end."""
    while True:
        length = trailing_zeros(~word_bits(text, position))
        position += length
        if length < BLOCK:
            return position


@inlined
def skip(text: Bytes, position: int, members: ByteSet) -> int:
    """Where the `members` from `position` on end."""
    while members[text[position]]:
        position += 1
    return position
