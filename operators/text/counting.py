"""Counts an article's tokens."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import Bytes, unsigned
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.text.bags import Bags
from topicwire.operators.text.passages import Passage
from topicwire.operators.text.string_table import Table
from topicwire.operators.text.tokens import STOP, UNKNOWN, Rules, ScanSpace, Tokens, read_tokens


@kernel
def fill_bags(
    passage: Passage,
    rules: Rules,
    table: Table,
    max_size: int,
    text: Bytes,
    space: ScanSpace,
    tokens: Tokens,
    bags: Bags,
) -> None:
    bags.starts[0] = 0
    for article in range(len(passage.scanned.ends)):
        first = bags.starts[article]
        found = read_tokens(passage, article, rules, table, max_size, text, space, tokens)
        distinct, bags.unknown[article] = count_words(
            tokens.words[:found], space.tally, bags.words[first:], bags.counts[first:]
        )
        bags.starts[article + 1] = first + distinct


@inlined
def count_words(
    used: NDArray[np.int32], tally: NDArray[np.int32], words: NDArray[np.int32], counts: NDArray[np.int32]
) -> tuple[int, int]:
    """Fill in `words` and `counts` from `Tokens.words`. Returns how many there are, and how many tokens have no id."""
    distinct = unknown = 0
    for token in range(len(used)):
        # No branches: whether a word is a repeat or a stop word is too hard for the CPU to predict.
        word = used[token]
        counted = word >= 0
        words[unsigned(distinct)] = word
        distinct += counted & (tally[unsigned(word - STOP)] == 0)
        tally[unsigned(word - STOP)] += counted
        unknown += word == UNKNOWN
    for index in range(distinct):
        place = unsigned(words[index] - STOP)
        counts[index], tally[place] = tally[place], 0
    return distinct, unknown
