"""Finds the words in folded text. docs/tokenizer.md has the rules."""

import string

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import (
    BLOCK,
    Bytes,
    count_bits,
    is_among,
    load_up_to8,
    packed,
    trailing_zeros,
    unsigned,
    whole_blocks,
    without_lowest,
    word_bits,
)
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.text.string_table import MAX_WORD_BYTES, NEWLINE


def _byte_set(members: bytes) -> NDArray[np.bool_]:
    return np.isin(np.arange(256), list(members))


_ENDINGS = np.array([packed(ending) for ending in ("s", "d", "m", "ll", "re", "ve")])
_FRENCH_ELISIONS = ("c", "d", "j", "l", "m", "n", "s", "t", "qu", "jusqu", "lorsqu", "puisqu", "quoiqu")
_ITALIAN_ELISIONS = ("un", "all", "coll", "dall", "dell", "nell", "sull", "quell", "quest")
_ELISIONS = np.array([packed(elision) for elision in _FRENCH_ELISIONS + _ITALIAN_ELISIONS])
_WWW, _AFTER_SCHEME = packed("www."), packed("://")
_STRETCH = 32 * BLOCK  # An article is read this many bytes at a time, so that its tokens stay in the nearest cache.
_EDGES_AT_ONCE = BLOCK // 2
MAX_SPANS = _STRETCH + 2 * BLOCK
_LENGTH_BITS = MAX_WORD_BYTES.bit_length()
_APOSTROPHE, _DOT, _AT, _SPACE, _CAPITAL_A = b"'.@ A"

_WORD_BYTES = (string.ascii_lowercase + string.digits).encode() + bytes(range(0x80, 0x100))
_IN_WORD = _byte_set(_WORD_BYTES)
_IN_MAILBOX = _byte_set(_WORD_BYTES + b"._+%'-")
_IN_DOMAIN = _byte_set(_WORD_BYTES + b".-")
_IN_URL = ~_byte_set(bytes(range(_SPACE + 1)) + b'<>"')
_LETTER = _byte_set(string.ascii_lowercase.encode())
_DIGIT = _byte_set(string.digits.encode())
_AFTER_DIGIT_IN_NAME = _byte_set(b"dg")
_CHARACTER_LENGTH = (1 + np.searchsorted([0xC0, 0xE0, 0xF0], np.arange(256), "right")).astype(np.uint8)

# A joint is punctuation that may tie a run to more. Three bytes tell: the run's first, the mark, and the next.
_IN_ADDRESS, _ANY_JOINT = 1, 0xFF
_ANY_BYTE = np.ones(256, np.bool_)
_JOINTS = [
    (_ANY_BYTE, _byte_set(b"._+%'-@"), np.arange(256) > _SPACE),  # A mailbox.
    (_ANY_BYTE, _byte_set(b":"), _byte_set(b"/")),  # A URL's scheme.
    (_ANY_BYTE, _byte_set(b"'"), _IN_WORD),  # A clitic.
    (_LETTER, _byte_set(b"."), _IN_WORD),  # Initials, or "www".
]
_JOINTS_BY_OPENING, _JOINTS_BY_MARK, _JOINTS_BY_FOLLOWING = np.packbits(_JOINTS, axis=0, bitorder="little")[0]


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
        nearest = min(nearest, np.uint8(byte ^ _AT))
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
    text: Bytes,
    first: int,
    length: int,
    has_mailbox: bool,
    mailbox_end: int,
    spans: NDArray[np.int64],
    ends: NDArray[np.int32],
) -> tuple[int, int, int]:
    """Write a stretch's words to `spans`. Returns their number, and the next call's `first` and `mailbox_end`.

    Initials close up in `text`, so `ends` gets where each word ended before that.
    """
    runs, stretch_end = _find_runs(text, first, min(first + _STRETCH, length), spans)
    found = consumed = 0
    joints = _ANY_JOINT if has_mailbox else _ANY_JOINT & ~_IN_ADDRESS
    for run in range(runs):
        start, end = spans[unsigned(2 * run)], spans[unsigned(2 * run + 1)]
        if start < consumed:
            continue
        ends[unsigned(found)] = end
        opening, mark, following = text[unsigned(start)], text[unsigned(end)], text[unsigned(end + 1)]
        if joints & _JOINTS_BY_OPENING[opening] & _JOINTS_BY_MARK[mark] & _JOINTS_BY_FOLLOWING[following]:
            # Looking ahead once for all the runs of a would-be mailbox keeps "a-b-c-..." linear.
            if end > mailbox_end and has_mailbox:
                mailbox_end = _skip(text, end, _IN_MAILBOX)
            start, end, ends[unsigned(found)], consumed = _joined_word(text, start, end, max(end, mailbox_end))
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
        last = edges[count] = _run_end(text, last)
    return (count + 1) // 2, last


@inlined
def _is_word(text: Bytes, start: int, end: int) -> bool:
    length, first = end - start, text[unsigned(start)]
    is_name_like_5g = (length == 2) & _AFTER_DIGIT_IN_NAME[text[unsigned(start + 1)]]
    fits = (length > _CHARACTER_LENGTH[first]) & (length <= MAX_WORD_BYTES)
    return bool(fits & (is_name_like_5g | ~_DIGIT[first]))


@inlined
def _joined_word(text: Bytes, start: int, end: int, mailbox_end: int) -> tuple[int, int, int, int]:
    """Read on from a run that punctuation may join to more.

    Returns the word's start and end, its end before it closed up, and the end of all that was read.
    """
    is_www = load_up_to8(text, start, end + 1) == _WWW and _IN_WORD[text[end + 1]]
    if is_www or load_up_to8(text, end, end + 3) == _AFTER_SCHEME:
        return start, start, start, _skip(text, end, _IN_URL)
    if text[mailbox_end] == _AT and _IN_WORD[text[mailbox_end + 1]]:
        return start, start, start, _skip(text, mailbox_end + 1, _IN_DOMAIN)
    if text[end] == _APOSTROPHE:
        start, end, consumed = _without_clitics(text, start, end)
        return start, end, end, consumed
    consumed = end
    if end - start == 1 and _LETTER[text[start]]:
        while text[consumed] == _DOT and _LETTER[text[consumed + 1]] and not _IN_WORD[text[consumed + 2]]:
            text[end] = text[consumed + 1]
            end += 1
            consumed += 2
    return start, end, consumed + (consumed > end and text[consumed] == _DOT), consumed


@inlined
def _without_clitics(text: Bytes, start: int, first_end: int) -> tuple[int, int, int]:
    consumed = end = first_end
    while text[consumed] == _APOSTROPHE and _IN_WORD[text[consumed + 1]]:
        last_start = consumed + 1
        consumed = _run_end(text, last_start)
        if not is_among(load_up_to8(text, last_start, consumed), _ENDINGS):
            end = consumed
    if first_end < end and is_among(load_up_to8(text, start, first_end), _ELISIONS):
        start = first_end + 1
    return start, end, consumed


@inlined
def _run_end(text: Bytes, position: int) -> int:
    while True:
        length = trailing_zeros(~word_bits(text, position))
        position += length
        if length < BLOCK:
            return position


@inlined
def _skip(text: Bytes, position: int, members: NDArray[np.bool_]) -> int:
    while members[text[position]]:
        position += 1
    return position
