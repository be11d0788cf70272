"""Gives the scanner's words their numbers, and counts them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import CASE_BIT, Bytes, unsigned
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import prefetch
from topicwire.operators.text.acronyms import is_acronym, may_be_acronym
from topicwire.operators.text.bags import Bags
from topicwire.operators.text.passages import Text, article_at
from topicwire.operators.text.scanner import MAX_SPANS, copy_with_case_bit, find_lines, find_words, span
from topicwire.operators.text.string_table import ABSENT, Table, find_or_add, find_or_add_from, home_slot


class Rules(NamedTuple):
    """If `is_split`, each line is a word. The table's first `num_stop_words` entries are the stop words."""

    is_split: bool
    num_stop_words: int


class ScanSpace(NamedTuple):
    """Room to scan one article. `tally` holds a zero for each entry of the table and one more, before and after."""

    spans: NDArray[np.int64]
    homes: NDArray[np.int64]
    tally: NDArray[np.int32]


def scan_space(entries: int) -> ScanSpace:
    spans, homes = np.empty((2, MAX_SPANS), np.int64)
    return ScanSpace(spans, homes, np.zeros(entries + 1, np.int32))


@kernel
def fill_bags(
    articles: Text, rules: Rules, table: Table, max_size: int, text: Bytes, space: ScanSpace, bags: Bags
) -> None:
    bags.starts[0] = 0
    for article in range(len(articles.ends)):
        first = bags.starts[article]
        distinct, bags.unknown[article] = count_words(
            articles, article, rules, table, max_size, text, space, bags.words[first:], bags.counts[first:]
        )
        bags.starts[article + 1] = first + distinct


@inlined
def count_words(
    articles: Text,
    article: int,
    rules: Rules,
    table: Table,
    max_size: int,
    text: Bytes,
    space: ScanSpace,
    words: NDArray[np.int32],
    counts: NDArray[np.int32],
) -> tuple[int, int]:
    """Fill in one article's `words` and `counts`. Returns how many there are, and how many tokens got no id.

    New words are added until the table has `max_size` entries. `text` has room for a copy of the articles.
    """
    (written, length), (spans, _, tally) = article_at(articles, article), space
    has_mailbox = copy_with_case_bit(written, length, text, 0 if rules.is_split else CASE_BIT)
    position = mailbox_end = distinct = unknown = 0
    while position < length:
        if rules.is_split:
            found, position = find_lines(text, position, length, spans)
        else:
            found, position, mailbox_end = find_words(text, position, length, has_mailbox, mailbox_end, spans)
        _look_up(written, length, text, found, rules, table, max_size, space)
        for token in range(found):
            # No branches: whether a word is a repeat or a stop word is too hard for the CPU to predict.
            entry = spans[token]
            counted = entry >= rules.num_stop_words
            words[unsigned(distinct)] = entry - rules.num_stop_words
            distinct += counted & (tally[unsigned(entry + 1)] == 0)
            tally[unsigned(entry + 1)] += counted
            unknown += entry == ABSENT
    for word in range(distinct):
        place = unsigned(words[word] + rules.num_stop_words + 1)
        counts[word], tally[place] = tally[place], 0
    return distinct, unknown


@inlined
def _look_up(
    written: Bytes, length: int, text: Bytes, found: int, rules: Rules, table: Table, max_size: int, space: ScanSpace
) -> None:
    """Replace each span by its word's entry. Short loops beat a long one, since their cache misses overlap."""
    spans, homes, _ = space
    for token in range(found):
        start, end = span(spans[token])
        homes[token] = home = home_slot(table, text, start, end)
        prefetch(table.slots, home, 0)
    for token in range(found):
        prefetch(table.heads, table.slots[unsigned(homes[token])] - 1, 0)
    for token in range(found):
        start, end = span(spans[token])
        entry = find_or_add_from(homes[token], table, text, start, end, max_size)
        may_be_wrong = (unsigned(entry) < unsigned(rules.num_stop_words)) & may_be_acronym(written, start)
        if may_be_wrong and not rules.is_split and is_acronym(written, length, text, start, end):
            # It goes back into capitals, in which it is no stop word.
            for letter in range(start, end):
                text[letter] ^= CASE_BIT
            entry = find_or_add(table, text, start, end, max_size)
        spans[token] = entry
