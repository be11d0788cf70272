"""Reads the short names that hold punctuation or start with a digit: U.K., EE.UU., AT&T, F-35 and 3M.

`cased` is the folded article and nothing more. `text` is a padded copy of it, with A to Z in small letters.
"""

from topicwire.operators.kernels.byte_ops import Bytes, load_up_to8, packed
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.text.gaps import MONEY_SIGN
from topicwire.operators.text.runs import CAPITAL, DIGIT, IN_WORD, LETTER, byte_set, run_end, skip

DOT, _AMPERSAND, _HYPHEN, _SPACE = b".&- "
CYRILLIC = byte_set(b"\xd0\xd1")  # By a letter's first byte.
GENERATION_OR_DIMENSION = byte_set(b"gd")
_MAX_LETTERS = 3
_MAX_DIGITS = 3  # More make a year, as in "MID-2026".
_MAX_VARIANT = 2  # Characters after the digits, as in "T-72B3".
_LESS_THAN, _GREATER_THAN = packed("lt"), packed("gt")
_MONEY, _INSIDE_NUMBER = byte_set(f"${MONEY_SIGN}".encode()), byte_set(b".,-")


@inlined
def read_name(cased: Bytes, text: Bytes, start: int, end: int) -> tuple[int, int]:
    """Close up the name that begins with this run. Returns its new end and its former one, or `end` twice for none."""
    if text[end] == DOT:
        return _initials(text, start, end) if end - start == 1 else _doubled_initials(cased, text, start, end)
    if text[end] == _AMPERSAND:
        end = _partners_end(text, start, end)
    elif text[end] == _HYPHEN and DIGIT[text[end + 1]] and _is_series(cased, text, start, end):
        return _designation(text, end)
    return end, end


@inlined
def is_digit_and_capital(cased: Bytes, start: int, end: int) -> bool:
    """Whether this run is a name like "3M", and no part of an amount like "$3M" or "1.3M"."""
    if end - start != 2 or not DIGIT[cased[start]] or not CAPITAL[cased[start + 1]]:
        return False
    is_money = _MONEY[cased[end]] or (start > 0 and _MONEY[cased[start - 1]])
    return not (is_money or (start > 1 and _INSIDE_NUMBER[cased[start - 1]] and DIGIT[cased[start - 2]]))


@inlined
def _initials(text: Bytes, start: int, end: int) -> tuple[int, int]:
    read = end
    while LETTER[text[start]] and text[read] == DOT and LETTER[text[read + 1]] and not IN_WORD[text[read + 2]]:
        text[end] = text[read + 1]
        end += 1
        read += 2
    return end, read


@inlined
def _doubled_initials(cased: Bytes, text: Bytes, start: int, end: int) -> tuple[int, int]:
    """The Spanish plural, which in capitals may have a space: "EE. UU."."""
    has_space = text[end + 1] == _SPACE and end + 2 < len(cased)
    second = end + 1 + (has_space and CAPITAL[cased[start]] and CAPITAL[cased[end + 2]])
    if not (_is_doubled(text, start) and _is_doubled(text, second)):
        return end, end
    text[end] = text[end + 1] = text[second]
    return end + 2, second + 2


@inlined
def _is_doubled(text: Bytes, start: int) -> bool:
    return bool(LETTER[text[start]] and text[start + 1] == text[start] and not IN_WORD[text[start + 2]])


@inlined
def _partners_end(text: Bytes, start: int, end: int) -> int:
    """The end of a name such as "AT&T", or of the "S&P" in "S&P500"."""
    last = skip(text, end + 1, LETTER)
    is_short = end - start <= _MAX_LETTERS and 0 < last - (end + 1) < _MAX_LETTERS
    is_letters = skip(text, start, LETTER) == end and not IN_WORD[text[skip(text, last, DIGIT)]]
    is_entity = load_up_to8(text, end + 1, last) in (_LESS_THAN, _GREATER_THAN)
    return last if is_short and is_letters and not is_entity else end


@inlined
def _is_series(cased: Bytes, text: Bytes, start: int, end: int) -> bool:
    """Whether this run is like the "F", "Su" or "MiG" before a number, and unlike "Top" or "mid"."""
    length = end - start
    if skip(text, start, LETTER) == end:
        has_capitals = CAPITAL[cased[start]] and (length == 2 or CAPITAL[cased[end - 1]])
        return bool(length == 1 or (length <= _MAX_LETTERS and has_capitals))
    # Folding has taken the case from Cyrillic.
    while start < end and CYRILLIC[text[start]]:
        start += 2
    return start == end and length <= 2 * _MAX_LETTERS


@inlined
def _designation(text: Bytes, hyphen: int) -> tuple[int, int]:
    """Without its hyphen, "G-7" is the same word as "G7"."""
    number = hyphen + 1
    digits_end, end = skip(text, number, DIGIT), run_end(text, number)
    variant = 0
    for position in range(digits_end, end):
        variant += text[position] & 0xC0 != 0x80
    if digits_end - number > _MAX_DIGITS or variant > _MAX_VARIANT:
        return hyphen, hyphen
    for position in range(number, end):
        text[position - 1] = text[position]
    return end - 1, end
