"""What lies between two words, from the closest tie to the widest break."""

import unicodedata

import numpy as np

from topicwire.operators.kernels.byte_ops import Bytes, unsigned
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.text.runs import CAPITAL, IN_WORD

OVERLAP, SPACE, HYPHEN, PAUSE, SENTENCE, DASH, LINE = range(7)

# Folding and segmenting leave these control characters, which end a word or a URL just as a space does.
TOUCH_SIGN, PAUSE_SIGN, SENTENCE_SIGN = "\x15", "\x16", "\x17"
MONEY_SIGN, EN_DASH_SIGN, EM_DASH_SIGN = "\x18", "\x1a", "\x1b"
MIDDLE_DOT_SIGN = "\x19\x19"  # As long as the dot, which goes back in its place inside a Catalan word.

_SIGNS = {"\u2010": "-"} | dict.fromkeys("“”\u05f4", '"') | dict.fromkeys("·\u2027", MIDDLE_DOT_SIGN)
_SIGNS |= {"–": EN_DASH_SIGN, "—": EM_DASH_SIGN}
_SENTENCE_END_NAMES = ("FULL STOP", "QUESTION MARK", "EXCLAMATION MARK", "COLON", "DANDA")
_OTHER_SENTENCE_ENDS = "\u0f0d\u104b\u17d4"  # Tibetan, Burmese and Khmer.
_TOUCH, _FOREIGN_END, _DOT, _APOSTROPHE = f"{TOUCH_SIGN}{SENTENCE_SIGN}.'".encode()


def sign_for(separator: str) -> str:
    """What stands in ASCII for a character from outside it, and makes the same gap."""
    category = unicodedata.category(separator)
    if category == "Zs" or separator == "\u200b":
        return " "
    if separator in "\x85\u2028\u2029":
        return "\n"
    if category == "Sc":
        return MONEY_SIGN
    if separator in _SIGNS:
        return _SIGNS[separator]
    name = unicodedata.name(separator, "").replace("SEMICOLON", "")
    is_named_an_end = category == "Po" and any(part in name for part in _SENTENCE_END_NAMES)
    return SENTENCE_SIGN if is_named_an_end or separator in _OTHER_SENTENCE_ENDS else PAUSE_SIGN


def _gaps_by_byte() -> Bytes:
    gaps = np.full(256, PAUSE, np.uint8)
    members = {OVERLAP: TOUCH_SIGN, SPACE: " \t", HYPHEN: "-" + EN_DASH_SIGN, SENTENCE: ".!?:" + SENTENCE_SIGN}
    members |= {DASH: "|" + EM_DASH_SIGN, LINE: "\n\r\v\f"}
    for gap, characters in members.items():
        gaps[list(characters.encode())] = gap
    return gaps


def _combinations() -> Bytes:
    """Two gaps in a row make the wider, except that a hyphen with company is a dash."""
    first, second = np.indices((8, 8), np.uint8)
    wider, narrower = np.maximum(first, second), np.minimum(first, second)
    return np.where((wider == HYPHEN) & (narrower != OVERLAP), np.uint8(DASH), wider)


_GAP, _COMBINED = _gaps_by_byte(), _combinations()
_IN_WORD = IN_WORD | CAPITAL
_GOES_ON = _IN_WORD | (np.arange(256) == ord("/"))


@inlined
def gap_between(scanned: Bytes, start: int, end: int) -> int:
    """The gap that `scanned[start:end]` makes, with a word on either side."""
    if end - start > 2:
        return _long_gap(scanned, start, end)
    # Nearly every gap is this short, and which of the lengths it has is too hard for the CPU to predict.
    last = _GAP[scanned[unsigned(end - 1)]] * (end - start == 2)
    return int(_COMBINED[_GAP[scanned[unsigned(start)]], unsigned(last)])


@inlined
def _long_gap(scanned: Bytes, start: int, end: int) -> int:
    gap = OVERLAP
    for position in range(start, end):
        own = _GAP[scanned[unsigned(position)]]
        if own == SENTENCE and position > start and _is_part_of_dropped_word(scanned, position, end):
            own = PAUSE
        if own == HYPHEN and _GAP[scanned[position - 1]] == _GAP[scanned[position + 1]] == SPACE:
            own = DASH
        gap = _COMBINED[unsigned(gap), own]
    return gap


@inlined
def _is_part_of_dropped_word(scanned: Bytes, mark: int, end: int) -> bool:
    """Whether this mark is inside a number or an address, or is the dot of an initial, as in "John F. Kennedy"."""
    if scanned[mark - 1] == _TOUCH or scanned[mark] == _FOREIGN_END:
        return False
    if mark + 1 < end and _GOES_ON[scanned[mark + 1]]:
        return True
    letter = mark - 1
    while scanned[letter] & 0xC0 == 0x80:
        letter -= 1
    stands_alone = not _IN_WORD[scanned[letter - 1]] and scanned[letter - 1] != _APOSTROPHE
    # Folding has taken the case from the letters outside ASCII.
    return bool(scanned[mark] == _DOT and stands_alone and (CAPITAL[scanned[letter]] or scanned[letter] > 0x7F))
