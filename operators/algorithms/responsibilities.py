"""What the deterministic algorithms share: each token's responsibilities, and the counts that they add up to."""

from abc import abstractmethod
from collections.abc import Iterator

from topicwire.operators.algorithms.alpha import refit
from topicwire.operators.algorithms.corpus import Corpus, Size, Tokens
from topicwire.operators.algorithms.counts import Counts
from topicwire.operators.algorithms.interface import CountingAlgorithm
from topicwire.operators.algorithms.numerics import Generator, table_bytes, topic_table, uniform
from topicwire.operators.algorithms.options import FitOptions
from topicwire.operators.jit import inlined, kernel
from topicwire.operators.lanes import LANES, Floats, Lanes, load, store, whole_lanes

_RECOUNT_SWEEPS = 10  # Running sums in float32 drift, so they are made afresh this often.
_CELLS_AT_ONCE = 1 << 20


class Responsibilities(CountingAlgorithm):
    """A batch algorithm that stores a row of `phi` for each token, and refits alpha after each sweep."""

    def __init__(self, corpus: Corpus, options: FitOptions) -> None:
        super().__init__(corpus, options)
        self.tokens = corpus.tokens(self.generator)
        self.phi = random_phi(len(self.tokens.words), options.num_topics, self.generator)

    @classmethod
    def memory(cls, size: Size, options: FitOptions) -> int:
        return super().memory(size, options) + 4 * size.tokens + table_bytes(size.tokens, options.num_topics)

    def steps(self) -> Iterator[float]:
        for sweep in range(self.options.sweeps):
            if not sweep % _RECOUNT_SWEEPS:
                self._recount()
            self._sweep()
            refit(self.counts, self.options.alpha)
            yield (sweep + 1) / self.options.sweeps

    def _recount(self) -> None:
        self._sum_into(self.counts, variances=False)

    def _sum_into(self, counts: Counts, *, variances: bool) -> None:
        counts.word_topic[:] = counts.article_topic[:] = 0
        tally(self.tokens, self.phi, counts.word_topic, counts.article_topic, variances)
        counts.sum_totals()

    @abstractmethod
    def _sweep(self) -> None: ...


def random_phi(tokens: int, num_topics: int, generator: Generator) -> Floats:
    phi = topic_table(tokens, num_topics)
    _randomize(phi, num_topics, generator)
    return phi


def random_parts(corpus: Corpus, num_topics: int, generator: Generator) -> Iterator[tuple[Corpus, Tokens, Floats]]:
    """The corpus a little at a time, with random responsibilities, for algorithms that do not keep them."""
    for part in corpus.parts(_CELLS_AT_ONCE // whole_lanes(num_topics)):
        tokens = part.tokens(generator)
        yield part, tokens, random_phi(len(tokens.words), num_topics, generator)


def part_bytes(size: Size, num_topics: int) -> int:
    """The most that `random_parts` holds at once, which is two parts."""
    rows = min(_CELLS_AT_ONCE // whole_lanes(num_topics) + size.longest, size.tokens)
    return 2 * table_bytes(rows, num_topics)


@kernel
def _randomize(phi: Floats, num_topics: int, generator: Generator) -> None:
    for token in range(len(phi)):
        whole = 0.0
        for topic in range(num_topics):
            phi[token, topic] = draw = 1 - uniform(generator)
            whole += draw
        for block in range(0, phi.shape[1], LANES):
            store(phi, token, block, load(phi, token, block) * (1 / whole))


@inlined
def add(table: Floats, row: int, block: int, amounts: Lanes) -> None:
    store(table, row, block, load(table, row, block) + amounts)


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
