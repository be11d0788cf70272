"""Collapsed variational Bayes (Teh, Newman and Welling, 2007), and its zero-order form (Asuncion et al., 2009)."""

from topicwire.operators.batch.corpus import Corpus, Size, Tokens
from topicwire.operators.batch.counts import Counts, add_counts
from topicwire.operators.batch.numerics import exp, table_bytes
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.batch.responsibilities import Responsibilities
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, Floats, Lanes, load, maximum, prefetch, splat, store, total

_HIGHEST_EXPONENT = 30.0


class Cvb0(Responsibilities):
    """Sets each token's responsibilities to the Gibbs sampler's odds, on the other tokens' expected counts."""

    def _sweep(self) -> None:
        _sweep(self.tokens, self.phi, self.counts, self.counts, False)


class Cvb(Responsibilities):
    """`Cvb0`, with a correction for the counts' variances."""

    def __init__(self, corpus: Corpus, options: FitOptions) -> None:
        super().__init__(corpus, options)
        self._variances = Counts.empty(corpus.num_words, len(corpus.lengths), options)
        self._variances.totals[:] = 0

    @classmethod
    def memory(cls, size: Size, options: FitOptions) -> int:
        return super().memory(size, options) + table_bytes(size.words + size.articles, options.num_topics)

    def _recount(self) -> None:
        super()._recount()
        self._sum_into(self._variances, variances=True)

    def _sweep(self) -> None:
        _sweep(self.tokens, self.phi, self.counts, self._variances, True)


@kernel
def _sweep(tokens: Tokens, phi: Floats, counts: Counts, variances: Counts, second_order: bool) -> None:
    for article in range(len(tokens.starts) - 1):
        for token in range(tokens.starts[article], tokens.starts[article + 1]):
            word, coming, whole = tokens.words[token], tokens.words[min(token + 2, len(phi) - 1)], splat(0)
            for block in range(0, phi.shape[1], LANES):
                prefetch(counts.word_topic, coming, block)
                old = load(phi, token, block)
                of_word, of_article, of_all = _take_out(counts, word, article, block, old)
                of_word, of_all = of_word + counts.word_prior, of_all + counts.total_prior
                of_article += load(counts.alpha, 0, block)
                weights = of_word * of_article / of_all
                if second_order:
                    by_word, by_article, by_all = _take_out(variances, word, article, block, old - old * old)
                    doubt = by_word / (of_word * of_word) + by_article / (of_article * of_article)
                    doubt = doubt - by_all / (of_all * of_all)
                    weights = weights * exp(maximum(doubt * 0.5, -_HIGHEST_EXPONENT) * -1)
                store(phi, token, block, weights)
                whole += weights
            scale = splat(1) / total(whole)
            for block in range(0, phi.shape[1], LANES):
                new = load(phi, token, block) * scale
                store(phi, token, block, new)
                add_counts(counts, word, article, 0, block, new)
                if second_order:
                    add_counts(variances, word, article, 0, block, new - new * new)


@inlined
def _take_out(counts: Counts, word: int, article: int, block: int, amounts: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """What is left of the word's, the article's and the total counts."""
    of_word = _reduce(counts.word_topic, word, block, amounts)
    return of_word, _reduce(counts.article_topic, article, block, amounts), _reduce(counts.totals, 0, block, amounts)


@inlined
def _reduce(table: Floats, row: int, block: int, amounts: Lanes) -> Lanes:
    # Rounding could take it below zero.
    rest = maximum(load(table, row, block) - amounts, 0)
    store(table, row, block, rest)
    return rest
