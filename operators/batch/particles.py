"""The Rao-Blackwellized particle filter of Canini, Shi and Griffiths (AISTATS 2009)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.batch.corpus import Corpus, Size
from topicwire.operators.batch.counts import EXACT_BELOW, Counts
from topicwire.operators.batch.gibbs import OnlineGibbs
from topicwire.operators.batch.numerics import Array, Generator, copy_row, table_bytes, topic_table, uniform
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.batch.particle_history import (
    BY_ARTICLE,
    BY_WORD,
    COLUMNS,
    History,
    gather_counts,
    gather_topics,
    hand_down,
    record,
)
from topicwire.operators.batch.sampling import redraw
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import Floats

_UNSHARED_TOKENS = 1024  # The log has room for each particle to differ from the root in about this many tokens.


class _Particles(NamedTuple):
    counts: Counts  # A row for each particle, of the word and the article at hand.
    topics: NDArray[np.int64]  # Of the token at hand.
    weights: Array  # Their sum is 1.
    heirs: NDArray[np.int64]
    sums: Floats
    generator: Generator


class ParticleFilter(OnlineGibbs):
    """Weighs several online samplers by how well each predicts the next word, and resamples when few weigh much."""

    def __init__(self, corpus: Corpus, options: FitOptions) -> None:
        super().__init__(corpus, options)
        count = options.particles
        self.history = History.rooted_in(self.tokens, self.counts, _capacity(options))
        by_word, by_article = (topic_table(count, options.num_topics) for _ in range(2))
        counts = self.counts.with_totals(count)._replace(word_topic=by_word, article_topic=by_article)
        topics, heirs = np.empty(count, np.int64), np.empty(count + 1, np.int64)
        self._particles = _Particles(counts, topics, np.full(count, 1 / count), heirs, self.sums, self.generator)

    @classmethod
    def memory(cls, size: Size, options: FitOptions) -> int:
        history = 8 * COLUMNS * _capacity(options) + 4 * (size.words + size.articles)
        return super().memory(size, options) + history + table_bytes(3 * options.particles, options.num_topics)

    def steps(self) -> Iterator[float]:
        yield from super().steps()
        # The result is one particle, drawn by weight.
        _inherit(self.history, self._particles, self.options.particles)

    def _draws_for_a_token(self) -> int:
        return self.options.particles

    def _read(self, start: int, end: int) -> None:
        # The root's totals serve while all particles agree, and where they are too large for the difference to show.
        root = self.counts.totals
        np.copyto(self._particles.counts.totals, root, where=(root >= EXACT_BELOW) | (self.history.size == 0))
        revisits, threshold = self.options.revisits, float(self.options.min_effective_particles)
        _filter(self.history, self._particles, start, end, revisits, threshold)


def _capacity(options: FitOptions) -> int:
    return options.particles * (_UNSHARED_TOKENS + 2 * options.revisits)


@kernel
def _filter(history: History, particles: _Particles, start: int, end: int, revisits: int, threshold: float) -> None:
    weights, count = particles.weights, len(particles.weights)
    for token in range(start, end):
        new_article = token == start or history.tokens.articles[token] != history.tokens.articles[token - 1]
        _draw(history, particles, token, new_article, True)
        whole = squares = 0.0
        for particle in range(count):
            whole += weights[particle]
        for particle in range(count):
            weights[particle] /= whole
            squares += weights[particle] ** 2
        if 1 / squares < threshold or history.size[0] + count > len(history.changes):
            _inherit(history, particles, 1)
            # Where the weights stay level, only chance thins the lineages. Resampling is sound at any time.
            while history.size[0] > len(history.changes) // 2 - count:
                _inherit(history, particles, 1)
            for _ in range(revisits):
                _draw(history, particles, int(uniform(particles.generator) * (token + 1)), True, False)
            start = token + 1  # The particles' rows are another article's now.


@inlined
def _draw(history: History, particles: _Particles, token: int, new_article: bool, weigh: bool) -> None:
    """Draw the token's topic in every particle. Unless `new_article`, the last draw's rows for the article serve."""
    root, counts = history.root, particles.counts
    word, article = history.tokens.words[token], history.tokens.articles[token]
    gather_counts(history, root.word_topic, word, history.newest_by_word[word], BY_WORD, counts.word_topic)
    if new_article:
        newest = history.newest_by_article[article]
        gather_counts(history, root.article_topic, article, newest, BY_ARTICLE, counts.article_topic)
    gather_topics(history, token, particles.topics)
    for particle in range(len(particles.topics)):
        old, chance = particles.topics[particle], uniform(particles.generator)
        new, likelihood = redraw(counts, particle, particle, particle, old, particles.sums, chance)
        if new != old:
            record(history, token, old, new, particle, particle + 1)
        if weigh:
            particles.weights[particle] *= likelihood


@kernel
def _inherit(history: History, particles: _Particles, copies: int) -> None:
    """Replace the particles with equal ones, drawn by weight. Each draw makes this many `copies`."""
    counts, weights, heirs, count = particles.counts, particles.weights, particles.heirs, len(particles.weights)
    for particle in range(count + 1):
        heirs[particle] = 0
    for _ in range(count // copies):
        chosen, rest = 0, uniform(particles.generator) - weights[0]
        while rest >= 0 and chosen < count - 1:
            chosen += 1
            rest -= weights[chosen]
        heirs[chosen + 1] += copies
    for particle in range(count):
        heirs[particle + 1] += heirs[particle]
        weights[particle] = 1 / count
        # The word's rows are free until the next draw.
        copy_row(counts.totals, particle, counts.word_topic, particle)
    for particle in range(count):
        for heir in range(heirs[particle], heirs[particle + 1]):
            copy_row(counts.word_topic, particle, counts.totals, heir)
    hand_down(history, heirs)
