"""Variational Bayes (Blei, Ng and Jordan, 2003), on the schedule of Sato et al.'s Algorithm 1."""

from collections.abc import Iterator

import numpy as np

from topicwire.operators.batch.alpha import refit_firmly
from topicwire.operators.batch.corpus import Corpus, Size
from topicwire.operators.batch.counts import Counts
from topicwire.operators.batch.interface import CountingAlgorithm
from topicwire.operators.batch.numerics import add, digamma, exp_digamma, table_bytes, topic_table
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.batch.responsibilities import part_bytes, random_parts, tally
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, Floats, largest, load, maximum, splat, store, total

_THETA, _INVERSE_SIZE, _WORD_PRIOR = range(3)


class Vb(CountingAlgorithm):
    """Each sweep finds all responsibilities from the last sweep's counts, so it need not store them."""

    def __init__(self, corpus: Corpus, options: FitOptions) -> None:
        super().__init__(corpus, options)
        articles = self.counts.article_topic
        for part, tokens, phi in random_parts(corpus, options.num_topics, self.generator, by_article=True):
            tally(tokens, phi, self.counts.word_topic, articles, False)
            articles = articles[len(part.lengths) :]

    @classmethod
    def memory(cls, size: Size, options: FitOptions) -> int:
        beta = table_bytes(size.words, options.num_topics)
        return super().memory(size, options) + max(beta, part_bytes(size, options.num_topics))

    def steps(self) -> Iterator[float]:
        beta, scratch = (topic_table(rows, self.options.num_topics) for rows in (self.corpus.num_words, 3))
        for sweep in range(self.options.sweeps):
            self.counts.sum_totals()
            _sweep(self.corpus, self.counts, beta, scratch)
            refit_firmly(self.counts, self.options.alpha)
            yield (sweep + 1) / self.options.sweeps


@kernel
def _sweep(corpus: Corpus, counts: Counts, beta: Floats, scratch: Floats) -> None:
    width = beta.shape[1]
    for block in range(0, width, LANES):
        store(scratch, _WORD_PRIOR, block, splat(counts.word_prior))
    for topic in range(counts.num_topics):
        # An empty topic under a tiny prior would overflow. It has no word that could use the difference.
        scratch[_INVERSE_SIZE, topic] = np.exp(min(-digamma(counts.totals[0, topic] + counts.total_prior), 1.0))
    for word in range(len(beta)):
        _take_weights(counts.word_topic, word, scratch, _WORD_PRIOR, beta, word)
        for block in range(0, width, LANES):
            store(beta, word, block, load(beta, word, block) * load(scratch, _INVERSE_SIZE, block))
    for article in range(len(corpus.lengths)):
        _take_weights(counts.article_topic, article, counts.alpha, 0, scratch, _THETA)
        for cell in range(corpus.starts[article], corpus.starts[article + 1]):
            word, whole = corpus.words[cell], splat(0)
            for block in range(0, width, LANES):
                whole += load(beta, word, block) * load(scratch, _THETA, block)
            scale = splat(corpus.counts[cell]) / total(whole)
            for block in range(0, width, LANES):
                shares = load(beta, word, block) * load(scratch, _THETA, block) * scale
                add(counts.word_topic, word, block, shares)
                add(counts.article_topic, article, block, shares)


@inlined
def _take_weights(table: Floats, row: int, priors: Floats, prior_row: int, weights: Floats, weight_row: int) -> None:
    """Empty a row of counts, and keep exp(digamma(count + prior)) in proportion."""
    best = splat(0)
    for block in range(0, table.shape[1], LANES):
        best = maximum(best, load(table, row, block) + load(priors, prior_row, block))
    shift = 1 / largest(best)
    for block in range(0, table.shape[1], LANES):
        store(weights, weight_row, block, exp_digamma(load(table, row, block) + load(priors, prior_row, block), shift))
        store(table, row, block, splat(0))
