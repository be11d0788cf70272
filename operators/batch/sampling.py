"""The collapsed Gibbs draw, which every sampler uses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.batch.counts import EXACT_BELOW, Counts, add_counts
from topicwire.operators.batch.numerics import Generator, topic_table, uniform
from topicwire.operators.kernels.byte_ops import unsigned
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, Floats, count_above, load, prefetch, splat, store

UNASSIGNED = -1
TOKEN_BYTES = 10  # In `Assignments`.
_LOOK_AHEAD = 4
_NEARLY_ONE = 1 - 2.0**-22  # Rounding must not take a target up to the sum that it is a share of.
_ONLY = np.eye(LANES, dtype=np.float32)
_ONWARDS = np.triu(np.ones_like(_ONLY))


class Assignments(NamedTuple):
    """Each token's word, article and topic."""

    words: NDArray[np.int32]
    articles: NDArray[np.int32]
    topics: NDArray[np.int16]

    @staticmethod
    def unassigned(words: NDArray[np.int32], articles: NDArray[np.int32]) -> Assignments:
        return Assignments(words, articles, np.full(len(words), UNASSIGNED, np.int16))


def mend_counts(counts: Counts, assignments: Sequence[Assignments], word_peaks: NDArray[np.int64]) -> None:
    """Make up for the steps that huge counts have missed, before one falls below zero and a draw leaves the table.

    `word_peaks` is the most that each word's counts can have added up to. The counts themselves do not tell: one that
    has missed steps usually lies a little below `EXACT_BELOW` again.
    """
    if word_peaks.sum() < EXACT_BELOW:
        return
    for word in np.flatnonzero(word_peaks >= EXACT_BELOW):
        topics = (part.topics[(part.words == word) & (part.topics != UNASSIGNED)] for part in assignments)
        counts.word_topic[word] = sum(np.bincount(drawn, minlength=counts.word_topic.shape[1]) for drawn in topics)
    counts.sum_totals()


def new_sums(num_topics: int) -> Floats:
    """Scratch for `redraw`."""
    return topic_table(2, num_topics)


@inlined
def add_token(counts: Counts, word: int, article: int, row: int, topic: int, change: int) -> None:
    """By whole lanes, since a wide read has to wait long for a narrow write."""
    block, step = topic & -LANES, load(_ONLY, topic & (LANES - 1), 0) * change
    add_counts(counts, word, article, row, block, step)


@inlined
def redraw(
    counts: Counts, word: int, article: int, row: int, old: int, sums: Floats, chance: float
) -> tuple[int, float]:
    """Move a token from topic `old`, if it has one, to a topic drawn given all others. Also return the weights' sum."""
    if old != UNASSIGNED:
        add_token(counts, word, article, row, old, -1)
    last, running = counts.alpha.shape[1] - LANES, splat(0)
    for block in range(0, last + LANES, LANES):
        in_article = load(counts.article_topic, article, block) + load(counts.alpha, 0, block)
        in_topic = load(counts.word_topic, word, block) + counts.word_prior
        running += in_article * in_topic / (load(counts.totals, row, block) + counts.total_prior)
        store(sums, 0, block, running)
    # First a lane, then a block within it. Counting needs no branch, and never stops where the weight is zero.
    even, odd = splat(0), splat(0)
    for lane in range(0, LANES, 2):
        even += load(_ONWARDS, lane, 0) * sums[0, unsigned(last + lane)]
        odd += load(_ONWARDS, lane + 1, 0) * sums[0, unsigned(last + lane + 1)]
    store(sums, 1, 0, even + odd)
    topic = lane = LANES - count_above(even + odd, np.float32(chance * _NEARLY_ONE) * sums[1, LANES - 1])
    # The chance's lower digits are as good as another one.
    target = np.float32((chance * 2**24 - int(chance * 2**24)) * _NEARLY_ONE) * sums[0, unsigned(last + lane)]
    for block in range(0, last, LANES):
        topic += LANES * (sums[0, unsigned(block + lane)] <= target)
    add_token(counts, word, article, row, topic, 1)
    return topic, sums[1, LANES - 1]


@kernel
def sample(
    tokens: Assignments,
    start: int,
    end: int,
    revisits: int,
    counts: Counts,
    row: int,
    sums: Floats,
    generator: Generator,
) -> None:
    """Draw the topics of these tokens in turn, and after each those of `revisits` tokens up to it, chosen at random."""
    for newest in range(start, end):
        coming = tokens.words[unsigned(min(newest + _LOOK_AHEAD, end - 1))]
        for block in range(0, counts.alpha.shape[1], LANES):
            prefetch(counts.word_topic, coming, block)
        for visit in range(revisits + 1):
            token = unsigned(int(uniform(generator) * (newest + 1)) if visit else newest)
            word, article, old = tokens.words[token], tokens.articles[token], tokens.topics[token]
            tokens.topics[token], _ = redraw(counts, word, article, row, old, sums, uniform(generator))
