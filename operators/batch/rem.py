"""Reverse EM, as Sato, Kurihara and Nakagawa (NIPS 2010) state it: incremental (Algorithm 3) and single-pass (4)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from topicwire.operators.batch.alpha import Evidence, add_article
from topicwire.operators.batch.corpus import Corpus, Size, Tokens
from topicwire.operators.batch.counts import Counts
from topicwire.operators.batch.interface import Algorithm, Fitted, topic_uses
from topicwire.operators.batch.numerics import add, exp_digamma, table_bytes, topic_table
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.batch.responsibilities import Responsibilities, part_bytes, random_parts
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import (
    LANES,
    Floats,
    Lanes,
    largest,
    load,
    maximum,
    prefetch,
    splat,
    store,
    total,
)

# The paper gives no prior for alpha. Under a weak one, the first few articles would settle it.
PRIOR_EXPOSURE = 100.0
_MAX_SHIFT = 30.0  # The counts move during a sweep, and a larger one could then overflow.
_INVERSE_SIZE, _BEFORE, _OLD_ALPHA, _ROWS = range(4)


class _Scratch(NamedTuple):
    phi: Floats  # An article's new responsibilities, until they replace the old.
    by_topic: Floats

    @staticmethod
    def sized_for(corpus: Corpus, num_topics: int) -> _Scratch:
        return _Scratch(topic_table(corpus.size.longest, num_topics), topic_table(_ROWS, num_topics))


class Irem(Responsibilities):
    """Sweeps the corpus, and swaps each article's old counts for its new ones."""

    # An article's own counts are in its beta, and would hold it to whichever topics it started with.
    starts_by_article = False

    @classmethod
    def memory(cls, size: Size, options: FitOptions) -> int:
        return super().memory(size, options) + table_bytes(size.longest, options.num_topics)

    def _sweep(self) -> None:
        _sweep_corpus(self.tokens, self.phi, self.counts, _Scratch.sized_for(self.corpus, self.options.num_topics))


class PaperSrem(Algorithm):
    """Sweeps each article a few times, and discards it. Word ids must count up in the order of their first use.

    `counts.article_topic` has only the last step's articles.
    """

    def __init__(self, corpus: Corpus, options: FitOptions) -> None:
        super().__init__(corpus, options)
        self.counts = Counts.empty(corpus.num_words, 0, options)
        self._uses = np.zeros(options.num_topics)

    @classmethod
    def memory(cls, size: Size, options: FitOptions) -> int:
        return table_bytes(size.words + size.longest, options.num_topics) + part_bytes(size, options.num_topics)

    def steps(self) -> Iterator[float]:
        options, num_topics = self.options, self.options.num_topics
        evidence, trial = (Evidence.prior(options.alpha, num_topics, PRIOR_EXPOSURE) for _ in range(2))
        scratch, totals = _Scratch.sized_for(self.corpus, num_topics), np.zeros(num_topics)
        words_seen = done = 0
        for part, tokens, phi in random_parts(self.corpus, num_topics, self.generator, by_article=False):
            counts = self.counts = self.counts._replace(article_topic=topic_table(len(part.lengths), num_topics))
            words_seen = _single_pass(tokens, phi, counts, words_seen, options.article_sweeps, evidence, trial, scratch)
            # In float32, a long archive's totals would stop growing.
            totals += counts.article_topic[:, :num_topics].sum(axis=0, dtype=np.float64)
            counts.totals[0, :num_topics] = totals
            self._uses += topic_uses(counts, part.lengths)
            done += len(part.lengths)
            yield done / len(self.corpus.lengths)

    def fitted(self) -> Fitted:
        return Fitted(self.counts.word_topic[:, : self.options.num_topics], self._uses)


@kernel
def _sweep_corpus(tokens: Tokens, phi: Floats, counts: Counts, scratch: _Scratch) -> None:
    for article in range(len(tokens.starts) - 1):
        _sweep_article(tokens, article, phi, counts, counts.total_prior, 1.0, scratch)


@kernel
def _single_pass(
    tokens: Tokens,
    phi: Floats,
    counts: Counts,
    words_seen: int,
    sweeps: int,
    evidence: Evidence,
    trial: Evidence,
    scratch: _Scratch,
) -> int:
    """Learn the articles from their random `phi`, and return how many words have been seen."""
    alpha, old_alpha = counts.alpha[0], scratch.by_topic[_OLD_ALPHA]
    for article in range(len(tokens.starts) - 1):
        for token in range(tokens.starts[article], tokens.starts[article + 1]):
            words_seen = max(words_seen, tokens.words[token] + 1)
            for block in range(0, phi.shape[1], LANES):
                add(counts.article_topic, article, block, load(phi, token, block))
        for topic in range(counts.num_topics):
            old_alpha[topic] = alpha[topic]
        for sweep in range(sweeps):
            _sweep_article(tokens, article, phi, counts, words_seen * counts.word_prior, 1.0 if sweep else 0.0, scratch)
            _copy(evidence, trial)
            add_article(old_alpha, counts.article_topic[article], trial)
            for topic in range(counts.num_topics):
                alpha[topic] = trial.gains[topic] / trial.exposure[0]
        _copy(trial, evidence)
    return words_seen


@inlined
def _copy(source: Evidence, target: Evidence) -> None:
    for topic in range(len(source.gains)):
        target.gains[topic] = source.gains[topic]
    target.exposure[0] = source.exposure[0]


@kernel
def _sweep_article(
    tokens: Tokens, article: int, phi: Floats, counts: Counts, total_prior: float, counted: float, scratch: _Scratch
) -> None:
    """Equation 12 for each token in turn, then the swap. `counted` is 1 if the words' counts hold the old `phi`."""
    start, end, width = tokens.starts[article], tokens.starts[article + 1], phi.shape[1]
    (fresh, by_topic), article_topic, best = scratch, counts.article_topic, splat(0)
    for block in range(0, width, LANES):
        store(by_topic, _INVERSE_SIZE, block, splat(1) / (load(counts.totals, 0, block) + total_prior))
        store(by_topic, _BEFORE, block, load(article_topic, article, block))
        best = maximum(best, load(article_topic, article, block) + load(counts.alpha, 0, block))
    shift = min(1 / largest(best), _MAX_SHIFT)
    for token in range(start, end):
        word, coming, whole = tokens.words[token], tokens.words[min(token + 2, len(phi) - 1)], splat(0)
        for block in range(0, width, LANES):
            prefetch(counts.word_topic, coming, block)
            beta = (load(counts.word_topic, word, block) + counts.word_prior) * load(by_topic, _INVERSE_SIZE, block)
            weights = beta * exp_digamma(load(article_topic, article, block) + load(counts.alpha, 0, block), shift)
            store(fresh, token - start, block, weights)
            whole += weights
        scale = splat(1) / total(whole)
        for block in range(0, width, LANES):
            new = load(fresh, token - start, block) * scale
            store(fresh, token - start, block, new)
            _swap(article_topic, article, block, load(phi, token, block), new)
    for token in range(start, end):
        for block in range(0, width, LANES):
            new = load(fresh, token - start, block)
            _swap(counts.word_topic, tokens.words[token], block, load(phi, token, block) * counted, new)
            store(phi, token, block, new)
    for block in range(0, width, LANES):
        _swap(counts.totals, 0, block, load(by_topic, _BEFORE, block) * counted, load(article_topic, article, block))


@inlined
def _swap(table: Floats, row: int, block: int, old: Lanes, new: Lanes) -> None:
    # Rounding could take it below zero.
    store(table, row, block, maximum(load(table, row, block) + (new - old), 0))
