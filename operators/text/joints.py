"""Reads on from a run of letters that punctuation may tie to more: an address, a name, or a word with a mark inside."""

import numpy as np

from topicwire.operators.kernels.byte_ops import Bytes, decode, is_among, load_up_to8, packed, unsigned
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.text.clitics import APOSTROPHE, after_endings, has_apostrophe, is_elision, is_ending
from topicwire.operators.text.gaps import MIDDLE_DOT_SIGN
from topicwire.operators.text.names import CYRILLIC, DOT, GENERATION_OR_DIMENSION, is_digit_and_capital, read_name
from topicwire.operators.text.runs import DIGIT, IN_WORD, LETTER, byte_set, run_end, skip

AT, _SPACE, _COLON, _QUOTE = b'@ :"'
IN_MAILBOX = IN_WORD | byte_set(b"._+%'-")
_IN_DOMAIN = IN_WORD | byte_set(b".-")
_IN_URL = ~byte_set(bytes(range(_SPACE + 1)) + b'<>"')
_WWW, _AFTER_SCHEME = packed("www."), packed("://")
_GEMINATE, _MIDDLE_DOT = packed(f"l{MIDDLE_DOT_SIGN}l"), tuple("·".encode())
_GENDER_MARK, _SURE_GENDER_MARK = byte_set(b":*_/"), byte_set(b":*")
_FEMININE, _FEMININE_PLURAL = packed("in"), packed("innen")
_HEBREW, _HEBREW_LETTER_BYTES = 0xD7, 2
_HEBREW_PREFIXES = np.array(list(map(ord, "בהוכלמש")))


def _joint_tables() -> list[Bytes]:
    """One bit for each kind of joint: by a run's first two bytes, by the mark after it, and by the byte after that."""
    anything, sign = np.ones(256, np.bool_), MIDDLE_DOT_SIGN.encode()
    any_run = np.outer(anything, anything)
    joints = [
        (any_run, byte_set(b"._+%'-@"), np.arange(256) > _SPACE),  # A mailbox.
        (any_run, _GENDER_MARK, byte_set(b"/i")),  # A URL's scheme, or "Kund:innen".
        (any_run, byte_set(b"'\"&" + sign), IN_WORD | byte_set(sign)),  # Other marks inside a word.
        (np.outer(LETTER, anything), byte_set(b"."), IN_WORD),  # Initials, or "www".
        (np.diag(LETTER), byte_set(b"."), anything),  # "EE. UU."
        (np.outer(LETTER | CYRILLIC, anything), byte_set(b"-"), DIGIT),  # "F-35"
        (np.outer(DIGIT, LETTER), anything, anything),  # "3M"
    ]
    return [np.packbits(column, axis=0, bitorder="little")[0] for column in zip(*joints, strict=True)]


_BY_OPENING, _BY_MARK, _BY_FOLLOWING = _joint_tables()
ANY_JOINT, NO_MAILBOX = 0xFF, 0xFE


@inlined
def joints_at(text: Bytes, start: int, end: int) -> int:
    """The kinds of joint that this run may have. It is a quick test, which few runs pass."""
    by_opening = _BY_OPENING[text[unsigned(start)], text[unsigned(start + 1)]]
    return int(by_opening & _BY_MARK[text[unsigned(end)]] & _BY_FOLLOWING[text[unsigned(end + 1)]])


@inlined
def joined_word(cased: Bytes, text: Bytes, start: int, end: int, mailbox_end: int) -> tuple[int, int, int]:
    """Put the word that begins with this run into its one spelling, in `text`. An address or elision gives no word.

    Returns the word's end, its end as written, and the end of all that was read.
    """
    is_www = load_up_to8(text, start, end + 1) == _WWW and IN_WORD[text[end + 1]]
    if is_www or load_up_to8(text, end, end + 3) == _AFTER_SCHEME:
        return start, start, skip(text, end, _IN_URL)
    if text[mailbox_end] == AT and IN_WORD[text[mailbox_end + 1]]:
        return start, start, skip(text, mailbox_end + 1, _IN_DOMAIN)
    if is_elision(text, start, end):
        return start, start, end
    is_dotted = text[end] == DOT
    name_end, read = read_name(cased, text, start, end)
    if read > end:
        has_last_dot = is_dotted and text[read] == DOT
        return name_end, read + has_last_dot, after_endings(text, skip(text, read, DIGIT))
    end, read = _across_marks(cased, text, start, end)
    if is_digit_and_capital(cased, start, end) and not GENERATION_OR_DIMENSION[text[start + 1]]:
        # It keeps its capital, without which it is an amount.
        text[start + 1] = cased[start + 1]
    return end, end, read


@inlined
def _across_marks(cased: Bytes, text: Bytes, start: int, end: int) -> tuple[int, int]:
    """The end of a word that may have marks inside, without its endings and with them."""
    read = end
    while True:
        if has_apostrophe(text, read) or _is_gershayim(text, start, read):
            start = read + 1
        elif _is_gender_mark(cased, text, read):
            text[read], start = _COLON, read + 1
        elif load_up_to8(text, read - 1, read + 3) == _GEMINATE:
            (text[read], text[read + 1]), start = _MIDDLE_DOT, read + 2
        else:
            return end, read
        read = run_end(text, start)
        if text[start - 1] != APOSTROPHE or not is_ending(text, start, read):
            end = read


@inlined
def _is_gender_mark(cased: Bytes, text: Bytes, mark: int) -> bool:
    """Whether this is the mark in the German "Kund:innen" or "Ärzt*in"."""
    if load_up_to8(text, mark + 1, mark + 6) == _FEMININE_PLURAL:
        return bool(_GENDER_MARK[text[mark]])
    is_singular = load_up_to8(text, mark + 1, mark + 3) == _FEMININE and not IN_WORD[text[mark + 3]]
    return bool(is_singular and _SURE_GENDER_MARK[text[mark]] and LETTER[cased[mark + 1]])


@inlined
def _is_gershayim(text: Bytes, start: int, mark: int) -> bool:
    """Whether this is the mark inside a Hebrew acronym. After a mere prefix it opens a quotation."""
    last = mark - _HEBREW_LETTER_BYTES
    if text[mark] != _QUOTE or last < start or text[last] != _HEBREW or text[mark + 1] != _HEBREW:
        return False
    if not IN_WORD[text[mark + 1 + _HEBREW_LETTER_BYTES]] or last - start > _HEBREW_LETTER_BYTES:
        return True
    return not (_is_hebrew_prefix(text, start) and _is_hebrew_prefix(text, last))


@inlined
def _is_hebrew_prefix(text: Bytes, position: int) -> bool:
    return bool(text[position] == _HEBREW and is_among(decode(text, position)[0], _HEBREW_PREFIXES))
