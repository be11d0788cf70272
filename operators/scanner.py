"""The kernel that finds the words in folded text and counts them. docs/tokenizer.md has the rules."""

import string
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.acronyms import is_acronym, may_be_acronym
from topicwire.operators.bags import Bags
from topicwire.operators.byte_ops import (
    BLOCK,
    CASE_BIT,
    Bytes,
    is_among,
    load_up_to8,
    packed,
    trailing_zeros,
    unsigned,
    without_lowest,
    word_bits,
)
from topicwire.operators.jit import hot_kernel, inlined
from topicwire.operators.lanes import prefetch
from topicwire.operators.passages import Text
from topicwire.operators.vocabulary import ABSENT, MAX_WORD_BYTES, Table, find_or_add, find_or_add_from, home_slot


def _byte_set(members: bytes) -> NDArray[np.bool_]:
    return np.isin(np.arange(256), list(members))


_ENDINGS = np.array([packed(ending) for ending in ("s", "d", "m", "ll", "re", "ve")])
_FRENCH_ELISIONS = ("c", "d", "j", "l", "m", "n", "s", "t", "qu", "jusqu", "lorsqu", "puisqu", "quoiqu")
_ITALIAN_ELISIONS = ("un", "all", "coll", "dall", "dell", "nell", "sull", "quell", "quest")
_ELISIONS = np.array([packed(elision) for elision in _FRENCH_ELISIONS + _ITALIAN_ELISIONS])
_WWW, _AFTER_SCHEME = packed("www."), packed("://")
_LENGTH_BITS = MAX_WORD_BYTES.bit_length()
_APOSTROPHE, _DOT, _AT, _SPACE, _NEWLINE, _CAPITAL_A = b"'.@ \nA"

_WORD_BYTES = (string.ascii_lowercase + string.digits).encode() + bytes(range(0x80, 0x100))
_IN_WORD = _byte_set(_WORD_BYTES)
_IN_MAILBOX = _byte_set(_WORD_BYTES + b"._+%'-")
_IN_DOMAIN = _byte_set(_WORD_BYTES + b".-")
_IN_URL = ~_byte_set(bytes(range(_SPACE + 1)) + b'<>"')
_MAY_JOIN = _byte_set(b"._+%'-@:")
_LETTER = _byte_set(string.ascii_lowercase.encode())
_DIGIT = _byte_set(string.digits.encode())
_AFTER_DIGIT_IN_NAME = _byte_set(b"dg")
_CHARACTER_LENGTH = (1 + np.searchsorted([0xC0, 0xE0, 0xF0], np.arange(256), "right")).astype(np.uint8)


class Growth(NamedTuple):
    """How many entries each article may add, unless it is a repeat. Counting pauses once over `pause_size`."""

    allowance: int
    repeats: NDArray[np.bool_]
    pause_size: int


@hot_kernel
def count_words(
    articles: Text,
    first: int,
    is_split: bool,
    table: Table,
    num_stop_words: int,
    max_size: int,
    growth: Growth,
    text: Bytes,
    tokens: NDArray[np.int64],
    homes: NDArray[np.int64],
    tally: NDArray[np.int32],
    bags: Bags,
) -> tuple[int, int]:
    """Fill `bags` from the articles from number `first` on. Returns how many are done, and where their words end.

    If `is_split`, each line is a word. The table's first entries are the stop words. `text` has room for a copy of the
    articles, and `tokens` and `homes` for any one's tokens. `tally` holds a zero for each entry, before and after.
    """
    written, ends = articles
    article_start = ends[first - 1] if first else 0
    _copy_with_case_bit(written[article_start:], text[article_start:], 0 if is_split else CASE_BIT)
    bags.starts[0] = 0
    for done in range(len(ends) - first):
        article = first + done
        article_end = ends[article]
        # Several short loops beat one long one, since the CPU can overlap their cache misses.
        if is_split:
            found = _find_lines(text, article_start, article_end, tokens)
        else:
            found = _find_words(text, article_start, article_end, tokens)
        for token in range(found):
            start, end = _span(tokens[token])
            if may_be_acronym(written, start) and not is_split:
                _capitalise_acronym(written, article_start, article_end, text, start, end, table, num_stop_words)
            homes[token] = home = home_slot(table, text, start, end)
            prefetch(table.slots, home, 0)
        for token in range(found):
            prefetch(table.heads, table.slots[unsigned(homes[token])] - 1, 0)
        known, allowed_size = 0, 0 if growth.repeats[article] else min(table.size[0] + growth.allowance, max_size)
        for token in range(found):
            start, end = _span(tokens[token])
            entry = find_or_add_from(homes[token], table, text, start, end, allowed_size)
            tokens[unsigned(known)] = entry
            known += entry != ABSENT
        bags.starts[done + 1] = _fill_bag(tokens, known, num_stop_words, tally, bags, bags.starts[done])
        bags.unknown[done] = found - known
        if table.size[0] > growth.pause_size:
            return done + 1, bags.starts[done + 1]
        article_start = article_end
    return len(ends) - first, bags.starts[len(ends) - first]


@inlined
def _span(token: int) -> tuple[int, int]:
    start = token >> _LENGTH_BITS
    return start, start + (token & ((1 << _LENGTH_BITS) - 1))


@inlined
def _capitalise_acronym(
    written: Bytes,
    article_start: int,
    article_end: int,
    text: Bytes,
    start: int,
    end: int,
    table: Table,
    num_stop_words: int,
) -> None:
    """Put an acronym back in capitals if it would otherwise be a stop word."""
    is_listed = is_acronym(written, article_start, article_end, text, start, end)
    if is_listed and ABSENT < find_or_add(table, text, start, end, 0) < num_stop_words:
        for position in range(start, end):
            text[position] ^= CASE_BIT


@inlined
def _find_lines(text: Bytes, start: int, article_end: int, spans: NDArray[np.int64]) -> int:
    found = 0
    for end in range(start, article_end):
        if text[end] == _NEWLINE:
            spans[found] = start << _LENGTH_BITS | (end - start)
            found, start = found + 1, end + 1
    return found


@inlined
def _copy_with_case_bit(written: Bytes, text: Bytes, case_bit: int) -> None:
    for position in range(len(written)):
        byte = written[position]
        text[position] = byte | np.uint8(case_bit if np.uint8(byte - _CAPITAL_A) < 26 else 0)


@inlined
def _find_words(text: Bytes, article_start: int, article_end: int, spans: NDArray[np.int64]) -> int:
    """Write each word's start and length to `spans`, and return how many there are."""
    found = consumed = mailbox_end = carry = 0
    for block in range(article_start, article_end, BLOCK):
        bits = word_bits(text, block)
        run_starts = bits & ~(bits << 1 | carry)
        carry = (bits >> (BLOCK - 1)) & 1
        end_after_block = _run_end(text, block + BLOCK) if run_starts else 0
        while run_starts:
            start = block + trailing_zeros(run_starts)
            run_starts = without_lowest(run_starts)
            if start >= article_end:
                break
            if start < consumed:
                continue
            end = block + trailing_zeros(~bits & (-1 << (start - block)))
            end = end if end < block + BLOCK else end_after_block
            if _MAY_JOIN[text[unsigned(end)]] & (text[unsigned(end + 1)] > _SPACE):
                # Looking ahead once for all the runs of a would-be mailbox keeps "a-b-c-..." linear.
                if end > mailbox_end:
                    mailbox_end = _skip(text, end, _IN_MAILBOX)
                start, end, consumed = _joined_word(text, start, end, mailbox_end)
            spans[unsigned(found)] = start << _LENGTH_BITS | (end - start)
            found += _is_word(text, start, end)
    return found


@inlined
def _fill_bag(
    entries: NDArray[np.int64], count: int, num_stop_words: int, tally: NDArray[np.int32], bags: Bags, first: int
) -> int:
    """Count `entries[:count]` into `bags` from position `first`, and return where the bag ends."""
    filled = first
    for token in range(count):
        # No branches: whether a word is a repeat or a stop word is too hard for the CPU to predict.
        entry = entries[token]
        counted = entry >= num_stop_words
        bags.words[unsigned(filled)] = entry - num_stop_words
        filled += counted & (tally[unsigned(entry)] == 0)
        tally[unsigned(entry)] += counted
    for position in range(first, filled):
        entry = bags.words[unsigned(position)] + num_stop_words
        bags.counts[unsigned(position)] = tally[unsigned(entry)]
        tally[unsigned(entry)] = 0
    return filled


@inlined
def _is_word(text: Bytes, start: int, end: int) -> bool:
    length, first = end - start, text[unsigned(start)]
    is_name_like_5g = (length == 2) & _AFTER_DIGIT_IN_NAME[text[unsigned(start + 1)]]
    fits = (length > _CHARACTER_LENGTH[first]) & (length <= MAX_WORD_BYTES)
    return bool(fits & (is_name_like_5g | ~_DIGIT[first]))


@inlined
def _joined_word(text: Bytes, start: int, end: int, mailbox_end: int) -> tuple[int, int, int]:
    """Read on from a run that punctuation may join to more: the word's start and end, and where the whole ends."""
    is_www = load_up_to8(text, start, end + 1) == _WWW and _IN_WORD[text[end + 1]]
    if is_www or load_up_to8(text, end, end + 3) == _AFTER_SCHEME:
        return start, start, _skip(text, end, _IN_URL)
    if text[mailbox_end] == _AT and _IN_WORD[text[mailbox_end + 1]]:
        return start, start, _skip(text, mailbox_end + 1, _IN_DOMAIN)
    if text[end] == _APOSTROPHE:
        return _without_clitics(text, start, end)
    consumed = end
    if end - start == 1 and _LETTER[text[start]]:
        while text[consumed] == _DOT and _LETTER[text[consumed + 1]] and not _IN_WORD[text[consumed + 2]]:
            text[end] = text[consumed + 1]
            end += 1
            consumed += 2
    return start, end, consumed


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
