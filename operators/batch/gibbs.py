"""Batch Gibbs sampling, and the o-LDA and incremental Gibbs samplers of Canini, Shi and Griffiths (AISTATS 2009)."""

from collections.abc import Iterator

import numpy as np

from topicwire.operators.batch.corpus import Corpus, Size
from topicwire.operators.batch.interface import CountingAlgorithm, Fitted
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.batch.sampling import TOKEN_BYTES, Assignments, mend_counts, new_sums, sample

_BATCH_PART = 10  # The online samplers start with batch sweeps over this part of the articles.
_DRAWS_IN_A_STEP = 1 << 20
_OVERWHELMING = 1e15


class Gibbs(CountingAlgorithm):
    """Draws each token's topic given all the others, sweep after sweep, from a random start."""

    def __init__(self, corpus: Corpus, options: FitOptions) -> None:
        super().__init__(corpus, options)
        self._frequencies = corpus.frequencies()
        tokens = corpus.tokens(self.generator)
        self.tokens = Assignments.unassigned(tokens.words, tokens.articles())
        self.sums = new_sums(options.num_topics)

    @classmethod
    def memory(cls, size: Size, options: FitOptions) -> int:
        return super().memory(size, options) + TOKEN_BYTES * size.tokens

    def steps(self) -> Iterator[float]:
        return self._sweeps(len(self.tokens.words))

    def fitted(self) -> Fitted:
        self._mend_counts()
        return super().fitted()

    def _mend_counts(self) -> None:
        mend_counts(self.counts, [self.tokens], self._frequencies)

    def _sweeps(self, end: int) -> Iterator[float]:
        # Priors that drown the counts make the first draw uniform.
        alpha = np.full_like(self.counts.alpha, _OVERWHELMING)
        flat = self.counts._replace(alpha=alpha, word_prior=_OVERWHELMING, total_prior=_OVERWHELMING)
        sample(self.tokens, 0, end, 0, flat, 0, self.sums, self.generator)
        for sweep in range(self.options.sweeps):
            self._mend_counts()
            sample(self.tokens, 0, end, 0, self.counts, 0, self.sums, self.generator)
            yield (sweep + 1) / self.options.sweeps


class OnlineGibbs(Gibbs):
    """After a batch start, draws each token's topic given those before it, then redraws `revisits` earlier ones."""

    def steps(self) -> Iterator[float]:
        lengths, count, draws = self.corpus.lengths, len(self.tokens.words), self._draws_for_a_token()
        first = int(lengths[: len(lengths) // _BATCH_PART].sum())
        batch_work = first * self.options.sweeps
        work = batch_work + (count - first) * draws
        for share in self._sweeps(first) if first else ():
            yield share * batch_work / work
        step = max(_DRAWS_IN_A_STEP // draws, 1)
        for start in range(first, count, step):
            end = min(start + step, count)
            self._mend_counts()
            self._read(start, end)
            yield (batch_work + (end - first) * draws) / work

    def _draws_for_a_token(self) -> int:
        return 1 + self.options.revisits

    def _read(self, start: int, end: int) -> None:
        sample(self.tokens, start, end, self.options.revisits, self.counts, 0, self.sums, self.generator)
