"""Tells the acronyms that spell a stop word, such as WHO, from that word in a headline set in capitals."""

import numpy as np

from topicwire.operators.kernels.byte_ops import Bytes, is_among, load_up_to8, packed, unsigned
from topicwire.operators.kernels.jit import inlined

# A list, since a rule for any capitals would also let through "NOT", and a stop word such as "ap" in "(AP)".
_NAMES = "AI AU CIA ETA EU IS IT LA MIT NATO ONU UN US WHO"
_ACRONYMS = np.array([packed(name) for name in _NAMES.split()])
_US = packed("US")  # In a headline it is hardly ever the pronoun.
_REACH = 48
_WORDS_IN_A_SHOUT = 3  # Fewer, amid ordinary text, are likely to be more acronyms.
_DOT, _NEWLINE, _CAPITAL_A, _CAPITAL_Z, _SMALL_A, _SMALL_Z = b".\nAZaz"
# Folding has taken the case from the letters outside ASCII.
_IS_SMALL = np.array([_SMALL_A <= byte <= _SMALL_Z or byte > 0x7F for byte in range(256)])
_ENDS_CAPITALS = _IS_SMALL | (np.arange(256) == _NEWLINE)
_CASE_BITS = packed(" " * 7)


@inlined
def may_be_acronym(written: Bytes, start: int) -> bool:
    """A quick test, which few words pass: the second character is no small letter."""
    return bool(written[unsigned(start + 1)] < _SMALL_A)


@inlined
def spells_acronym(text: Bytes, start: int, end: int) -> bool:
    """Whether `text[start:end]` has the letters of one, in either case."""
    return is_among(load_up_to8(text, start, end) & ~_CASE_BITS, _ACRONYMS)


@inlined
def is_acronym(written: Bytes, length: int, lowered: Bytes, start: int, end: int) -> bool:
    """Whether the word `lowered[start:end]` is an acronym in the article as `written`."""
    if not spells_acronym(lowered, start, end):
        return False
    capitals = load_up_to8(lowered, start, end) & ~_CASE_BITS
    if load_up_to8(written, start, end) != capitals:
        return bool(written[start + 1] == _DOT)
    return capitals == _US or not _is_shouted(written, length, start, end)


@inlined
def _is_shouted(written: Bytes, length: int, start: int, end: int) -> bool:
    """Whether other words in capitals surround this one: any if they fill the line, else several."""
    first, last = start, end
    while first > max(0, start - _REACH) and not _ENDS_CAPITALS[written[first - 1]]:
        first -= 1
    while last < min(length - 1, end + _REACH) and not _ENDS_CAPITALS[written[last]]:
        last += 1
    amid_text = _IS_SMALL[written[last]] or (first > 0 and _IS_SMALL[written[first - 1]])
    others, word_start = 0, first
    for position in range(first, last + 1):
        if position == last or not _CAPITAL_A <= written[position] <= _CAPITAL_Z:
            others += position - word_start > 1 and not is_among(load_up_to8(written, word_start, position), _ACRONYMS)
            word_start = position + 1
    return others >= (_WORDS_IN_A_SHOUT if amid_text else 1)
