"""Finds the words in folded text. docs/tokenizer.md has the rules."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import (
    BLOCK,
    Bytes,
    count_bits,
    trailing_zeros,
    unsigned,
    whole_blocks,
    without_lowest,
    word_bits,
)
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.text.joints import ANY_JOINT, AT, IN_MAILBOX, NO_MAILBOX, joined_word, joints_at
from topicwire.operators.text.names import GENERATION_OR_DIMENSION
from topicwire.operators.text.runs import CAPITAL, DIGIT, run_end, skip
from topicwire.operators.text.string_table import MAX_WORD_BYTES, NEWLINE

_STRETCH = 32 * BLOCK  # An article is read this many bytes at a time, so that its tokens stay in the nearest cache.
_EDGES_AT_ONCE = BLOCK // 2
MAX_SPANS = _STRETCH + 2 * BLOCK
_LENGTH_BITS = MAX_WORD_BYTES.bit_length()
_CAPITAL_A = ord("A")
_AFTER_DIGIT_IN_NAME = GENERATION_OR_DIMENSION | CAPITAL  # Only `joined_word` leaves a capital in the text.
_CHARACTER_LENGTH = (1 + np.searchsorted([0xC0, 0xE0, 0xF0], np.arange(256), "right")).astype(np.uint8)


@inlined
def span(token: int) -> tuple[int, int]:
    """The start and end of one of the `spans`."""
    start = token >> _LENGTH_BITS
    return start, start + (token & ((1 << _LENGTH_BITS) - 1))


@inlined
def copy_with_case_bit(written: Bytes, length: int, text: Bytes, case_bit: int) -> bool:
    """Copy whole blocks, with `case_bit` set in the capitals. Returns False only if the article has no "@"."""
    nearest = np.uint8(0xFF)
    for position in range(whole_blocks(length)):
        byte = written[position]
        text[position] = byte | np.uint8(case_bit if np.uint8(byte - _CAPITAL_A) < 26 else 0)
        nearest = min(nearest, np.uint8(byte ^ AT))
    return not nearest


@inlined
def find_lines(
    text: Bytes, start: int, length: int, spans: NDArray[np.int64], ends: NDArray[np.int32]
) -> tuple[int, int]:
    """`find_words` for the words of a plug-in tokenizer. Returns their number, and the next call's `start`."""
    found = 0
    for end in range(start, length):
        if text[end] == NEWLINE:
            spans[found], ends[found] = start << _LENGTH_BITS | (end - start), end
            found, start = found + 1, end + 1
            if found == _STRETCH:
                return found, start
    return found, length


@inlined
def find_words(
    cased: Bytes,
    text: Bytes,
    first: int,
    has_mailbox: bool,
    mailbox_end: int,
    spans: NDArray[np.int64],
    ends: NDArray[np.int32],
) -> tuple[int, int, int]:
    """Write a stretch's words to `spans`. Returns their number, and the next call's `first` and `mailbox_end`.

    `text` is the article `cased` in small letters. Names close up in it, so `ends` gets where each word first ended.
    """
    runs, stretch_end = _find_runs(text, first, min(first + _STRETCH, len(cased)), spans)
    found = consumed = 0
    joints = ANY_JOINT if has_mailbox else NO_MAILBOX
    for run in range(runs):
        start, end = spans[unsigned(2 * run)], spans[unsigned(2 * run + 1)]
        if start < consumed:
            continue
        ends[unsigned(found)] = end
        if joints & joints_at(text, start, end):
            # Looking ahead once for all the runs of a would-be mailbox keeps "a-b-c-..." linear.
            if end > mailbox_end and has_mailbox:
                mailbox_end = skip(text, end, IN_MAILBOX)
            end, ends[unsigned(found)], consumed = joined_word(cased, text, start, end, max(end, mailbox_end))
        spans[unsigned(found)] = start << _LENGTH_BITS | (end - start)
        found += _is_word(text, start, end)
    return found, max(stretch_end, consumed), mailbox_end


@inlined
def _find_runs(text: Bytes, first: int, last: int, edges: NDArray[np.int64]) -> tuple[int, int]:
    """Write where each run of letters and digits starts and ends. Returns their number, and how far that reached."""
    count = carry = 0
    for block in range(first, last, BLOCK):
        bits = word_bits(text, block)
        if last - block < BLOCK:
            bits &= ~(-1 << (last - block))
        changes = bits ^ (bits << 1 | carry)
        carry = (bits >> (BLOCK - 1)) & 1
        filled, count = count, count + count_bits(changes)
        while filled < count:
            # Writing more than there are costs less than a loop whose length the CPU cannot predict.
            for edge in range(_EDGES_AT_ONCE):
                edges[unsigned(filled + edge)] = block + trailing_zeros(changes)
                changes = without_lowest(changes)
            filled += _EDGES_AT_ONCE
    if carry:
        last = edges[count] = run_end(text, last)
    return (count + 1) // 2, last


@inlined
def _is_word(text: Bytes, start: int, end: int) -> bool:
    length, first = end - start, text[unsigned(start)]
    is_name_like_5g = (length == 2) & _AFTER_DIGIT_IN_NAME[text[unsigned(start + 1)]]
    fits = (length > _CHARACTER_LENGTH[first]) & (length <= MAX_WORD_BYTES)
    return bool(fits & (is_name_like_5g | ~DIGIT[first]))
