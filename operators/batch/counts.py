"""The tables that the algorithms keep."""

from typing import NamedTuple

import numpy as np

from topicwire.operators.batch.numerics import add, topic_table
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.kernels.lanes import Floats, Lanes

EXACT_BELOW = 2**24  # From here on, float32 cannot count in ones.


class Counts(NamedTuple):
    """Tokens by topic, and their priors. The totals are infinite in the padding, so no token lands there."""

    word_topic: Floats
    article_topic: Floats
    totals: Floats  # One row, or one for each thread or particle.
    alpha: Floats  # One row.
    word_prior: float
    total_prior: float  # That of all words together.
    num_topics: int

    @staticmethod
    def empty(words: int, articles: int, options: FitOptions) -> Counts:
        num_topics, prior = options.num_topics, float(options.word_prior)
        word_topic, article_topic, totals, alpha = (topic_table(rows, num_topics) for rows in (words, articles, 1, 1))
        totals[:, num_topics:], alpha[:] = np.inf, options.alpha
        return Counts(word_topic, article_topic, totals, alpha, prior, words * prior, num_topics)

    def with_totals(self, rows: int) -> Counts:
        """The same tables, but for this many copies of the totals."""
        totals = topic_table(rows, self.num_topics)
        totals[:] = self.totals[0]
        return self._replace(totals=totals)

    def sum_totals(self) -> None:
        self.totals[:, : self.num_topics] = self.word_topic[:, : self.num_topics].sum(axis=0, dtype=np.float64)


@inlined
def add_counts(counts: Counts, word: int, article: int, row: int, block: int, amounts: Lanes) -> None:
    add(counts.word_topic, word, block, amounts)
    add(counts.article_topic, article, block, amounts)
    add(counts.totals, row, block, amounts)
