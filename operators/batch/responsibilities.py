"""What the deterministic algorithms share: each token's responsibilities, and the counts that they add up to."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from topicwire.operators.batch.alpha import refit_firmly
from topicwire.operators.batch.corpus import Corpus, Size, Tokens
from topicwire.operators.batch.counts import Counts
from topicwire.operators.batch.interface import CountingAlgorithm
from topicwire.operators.batch.numerics import Generator, add, copy_row, table_bytes, topic_table, uniform
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.kernels.jit import kernel
from topicwire.operators.kernels.lanes import LANES, Floats, load, store, whole_lanes

_RECOUNT_SWEEPS = 10  # Running sums in float32 drift, so they are made afresh this often.
_CELLS_AT_ONCE = 1 << 20


class Responsibilities(CountingAlgorithm):
    """A batch algorithm that stores a row of `phi` for each token, and refits alpha after each sweep."""

    starts_by_article = True

    def __init__(self, corpus: Corpus, options: FitOptions) -> None:
        super().__init__(corpus, options)
        self.tokens = corpus.tokens(self.generator)
        self.phi = random_phi(self.tokens, options.num_topics, self.generator, by_article=self.starts_by_article)

    @classmethod
    def memory(cls, size: Size, options: FitOptions) -> int:
        return super().memory(size, options) + 4 * size.tokens + table_bytes(size.tokens, options.num_topics)

    def steps(self) -> Iterator[float]:
        for sweep in range(self.options.sweeps):
            if not sweep % _RECOUNT_SWEEPS:
                self._recount()
            self._sweep()
            refit_firmly(self.counts, self.options.alpha)
            yield (sweep + 1) / self.options.sweeps

    def _recount(self) -> None:
        self._sum_into(self.counts, variances=False)

    def _sum_into(self, counts: Counts, *, variances: bool) -> None:
        counts.word_topic[:] = counts.article_topic[:] = 0
        tally(self.tokens, self.phi, counts.word_topic, counts.article_topic, variances)
        counts.sum_totals()

    @abstractmethod
    def _sweep(self) -> None: ...


def random_phi(tokens: Tokens, num_topics: int, generator: Generator, *, by_article: bool) -> Floats:
    """A draw for each token; or one for each article, which sets the topics further apart."""
    phi = topic_table(len(tokens.words), num_topics)
    _randomize(tokens, phi, num_topics, by_article, generator)
    return phi


def random_parts(
    corpus: Corpus, num_topics: int, generator: Generator, *, by_article: bool
) -> Iterator[tuple[Corpus, Tokens, Floats]]:
    """The corpus a little at a time, with random responsibilities, for algorithms that do not keep them."""
    for part in corpus.parts(_CELLS_AT_ONCE // whole_lanes(num_topics)):
        tokens = part.tokens(generator)
        yield part, tokens, random_phi(tokens, num_topics, generator, by_article=by_article)


def part_bytes(size: Size, num_topics: int) -> int:
    """The most that `random_parts` holds at once, which is two parts."""
    rows = min(_CELLS_AT_ONCE // whole_lanes(num_topics) + size.longest, size.tokens)
    return 2 * table_bytes(rows, num_topics)


@kernel
def _randomize(tokens: Tokens, phi: Floats, num_topics: int, by_article: bool, generator: Generator) -> None:
    for article in range(len(tokens.starts) - 1):
        first = tokens.starts[article]
        for token in range(first, tokens.starts[article + 1]):
            if by_article and token > first:
                copy_row(phi, first, phi, token)
                continue
            whole = 0.0
            for topic in range(num_topics):
                chance = 1 - uniform(generator)
                phi[token, topic] = draw = -np.log(chance) if by_article else chance
                whole += draw
            for block in range(0, phi.shape[1], LANES):
                store(phi, token, block, load(phi, token, block) * (1 / whole))


@kernel
def tally(tokens: Tokens, phi: Floats, word_topic: Floats, article_topic: Floats, variances: bool) -> None:
    """Add each token's responsibilities, or their variances, to its word's and its article's rows."""
    for article in range(len(tokens.starts) - 1):
        for token in range(tokens.starts[article], tokens.starts[article + 1]):
            for block in range(0, phi.shape[1], LANES):
                shares = load(phi, token, block)
                amounts = shares - shares * shares if variances else shares
                add(word_topic, tokens.words[token], block, amounts)
                add(article_topic, article, block, amounts)
