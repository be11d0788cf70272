"""An article's words in order: their ids, their places in the text as written, and what lies between them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import CASE_BIT, Bytes, decode, unsigned
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.kernels.lanes import prefetch
from topicwire.operators.text.acronyms import is_acronym, may_be_acronym
from topicwire.operators.text.gaps import LINE, SPACE, gap_between
from topicwire.operators.text.passages import Passage, article_at, start_of
from topicwire.operators.text.scanner import MAX_SPANS, copy_with_case_bit, find_lines, find_words, span
from topicwire.operators.text.shifts import NO_SHIFTS, row_at, traced
from topicwire.operators.text.string_table import ABSENT, Table, find_or_add, find_or_add_from, home_slot, sort_newest

UNKNOWN, STOP = -1, -2
MAX_PLACED = 128
_CASELESS_FROM = 0x1EA00  # Adlam is the last script with capitals.
_CAPITAL_BITS = np.packbits(np.strings.istitle(np.arange(_CASELESS_FROM, dtype="u4").view("U1")), bitorder="little")


class Tokens(NamedTuple):
    """One element for each word of an article, stop words included.

    `starts` and `ends` are offsets into the article's UTF-8 as written, without a clitic or an elision. They and
    `capitals` are filled in for the first `MAX_PLACED` tokens only.
    """

    words: NDArray[np.int32]  # An id, STOP, or UNKNOWN for a word that is blocked or could not be added.
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    gaps: NDArray[np.uint8]  # What comes before the token: a constant from `gaps`. LINE for the first.
    capitals: NDArray[np.bool_]  # Whether it begins with one.


class Rules(NamedTuple):
    """If `is_split`, each line is a word. The table's first `num_stop_words` entries are the stop words."""

    is_split: bool
    num_stop_words: int


class ScanSpace(NamedTuple):
    """Room to scan one article. `tally` holds a zero for each entry of the table and two more, before and after."""

    spans: NDArray[np.int64]
    homes: NDArray[np.int64]
    sorting: NDArray[np.int64]
    tally: NDArray[np.int32]


def scan_space(entries: int) -> ScanSpace:
    spans, homes = np.empty((2, MAX_SPANS), np.int64)
    return ScanSpace(spans, homes, np.empty((entries, 2), np.int64), np.zeros(entries + 2, np.int32))


def new_tokens(capacity: int) -> Tokens:
    return Tokens(
        np.empty(capacity, np.int32),
        np.empty(capacity, np.int32),
        np.empty(capacity, np.int32),
        np.empty(capacity, np.uint8),
        np.empty(capacity, np.bool_),
    )


def token_capacity(passage: Passage) -> int:
    """Enough for any article of the passage. A token takes a byte and a separator at least."""
    return len(passage.scanned.data) // 2


@inlined
def read_tokens(
    passage: Passage,
    article: int,
    rules: Rules,
    table: Table,
    max_size: int,
    text: Bytes,
    space: ScanSpace,
    tokens: Tokens,
) -> int:
    """Fill in one article's `tokens`, and return how many there are.

    New words are added until the table has `max_size` entries. `text` has room for a copy of `passage.scanned`.
    """
    scanned, length = article_at(passage.scanned, article)
    has_mailbox = copy_with_case_bit(scanned, length, text, 0 if rules.is_split else CASE_BIT)
    position = mailbox_end = count = 0
    old_size = table.size[0]
    while position < length:
        ends = tokens.ends[count:]
        if rules.is_split:
            found, position = find_lines(text, position, length, space.spans, ends)
        else:
            found, position, mailbox_end = find_words(
                scanned[:length], text, position, has_mailbox, mailbox_end, space.spans, ends
            )
        _look_up(scanned, length, text, found, rules, table, max_size, space, tokens.words[count:])
        for token in range(found):
            tokens.starts[unsigned(count + token)] = span(space.spans[token])[0]
        count += found
    if table.size[0] - old_size > 1:
        _renumber_new_words(old_size, rules, table, text, space, tokens.words[:count])
    _find_gaps(scanned, rules, tokens, count)
    _place(passage, article, tokens, min(count, MAX_PLACED))
    return count


@inlined
def _look_up(
    scanned: Bytes,
    length: int,
    text: Bytes,
    found: int,
    rules: Rules,
    table: Table,
    max_size: int,
    space: ScanSpace,
    words: NDArray[np.int32],
) -> None:
    """Find the word of each span. Short loops beat a long one, since their cache misses overlap."""
    spans, homes = space.spans, space.homes
    for token in range(found):
        start, end = span(spans[token])
        homes[token] = home = home_slot(table, text, start, end)
        prefetch(table.slots, home, 0)
    for token in range(found):
        prefetch(table.heads, table.slots[unsigned(homes[token])] - 1, 0)
    for token in range(found):
        start, end = span(spans[token])
        entry = find_or_add_from(homes[token], table, text, start, end, max_size)
        may_be_wrong = (unsigned(entry) < unsigned(rules.num_stop_words)) & may_be_acronym(scanned, start)
        if may_be_wrong and not rules.is_split and is_acronym(scanned, length, text, start, end):
            # It goes back into capitals, in which it is no stop word.
            for letter in range(start, end):
                text[letter] ^= CASE_BIT
            entry = find_or_add(table, text, start, end, max_size)
        words[token] = entry
    for token in range(found):
        entry = words[token]
        words[token] = entry - rules.num_stop_words if entry >= rules.num_stop_words else STOP
        words[token] = UNKNOWN if entry == ABSENT else words[token]


@inlined
def _renumber_new_words(
    old_size: int, rules: Rules, table: Table, text: Bytes, space: ScanSpace, words: NDArray[np.int32]
) -> None:
    """In order of use, the new words in a snapshot would spell out parts of the article."""
    sort_newest(table, old_size, text, space.sorting)
    first_new = old_size - rules.num_stop_words
    for token in range(len(words)):
        if words[token] >= first_new:
            words[token] = space.sorting[words[token] - first_new, 0] - rules.num_stop_words


@inlined
def _find_gaps(scanned: Bytes, rules: Rules, tokens: Tokens, count: int) -> None:
    tokens.gaps[0] = LINE
    for token in range(1, count):
        start, end = tokens.ends[unsigned(token - 1)], tokens.starts[unsigned(token)]
        tokens.gaps[unsigned(token)] = SPACE if rules.is_split else gap_between(scanned, start, end)


@inlined
def _place(passage: Passage, article: int, tokens: Tokens, count: int) -> None:
    """Turn offsets in the scanned article into offsets in the written one, and see which words have capitals."""
    written, folded, scanned, folding, segmenting = passage
    written_start, scanned_start = start_of(written, article), start_of(scanned, article)
    folding_row, segmenting_row = row_at(folding, start_of(folded, article)), row_at(segmenting, scanned_start)
    for token in range(count):
        start, end = scanned_start + tokens.starts[token], scanned_start + tokens.ends[token]
        if len(segmenting) > len(NO_SHIFTS):
            start, segmenting_row = traced(segmenting, segmenting_row, start)
            end, segmenting_row = traced(segmenting, segmenting_row, end)
        if len(folding) > len(NO_SHIFTS):
            start, folding_row = traced(folding, folding_row, start)
            end, last_row = traced(folding, folding_row, end)
            # One character may have become several words, each of which leads back to it.
            start, end = min(start, folding[folding_row + 1, 1] - 1), min(end, folding[last_row + 1, 1])
        start, end = _whole_characters(written.data, start, end)
        tokens.starts[token], tokens.ends[token] = start - written_start, end - written_start
        tokens.capitals[token] = _is_capital(written.data, start)


@inlined
def _whole_characters(text: Bytes, start: int, end: int) -> tuple[int, int]:
    while text[unsigned(start)] & 0xC0 == 0x80:
        start -= 1
    while text[unsigned(end)] & 0xC0 == 0x80:
        end += 1
    return start, end


@inlined
def _is_capital(text: Bytes, position: int) -> bool:
    first = text[unsigned(position)]
    code_point: int = min(decode(text, position)[0], _CASELESS_FROM - 1) if first > 0x7F else first & 0x7F
    return bool(_CAPITAL_BITS[unsigned(code_point >> 3)] >> (code_point & 7) & 1)
