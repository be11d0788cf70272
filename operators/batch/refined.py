"""The default for an archive: sREM's pass, then a few Gibbs sweeps. docs/batch-algorithms.md has the rules."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.batch.alpha import refit
from topicwire.operators.batch.cells import cut_into_cells, number_of_bands
from topicwire.operators.batch.corpus import Corpus, Size
from topicwire.operators.batch.interface import CountingAlgorithm, Fitted
from topicwire.operators.batch.numerics import new_generator
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.batch.sampling import TOKEN_BYTES, mend_counts, new_sums, sample
from topicwire.operators.batch.tuned import Srem
from topicwire.operators.kernels.lanes import Floats

_SORTING_PART = 3  # In the first third of the sweeps, common words are hurried towards few topics.
_AVERAGED_PART = 3  # The result is the mean of the last third.
_COMMON_WORDS, _COMMON_TOKENS = 1000, 100  # A common word is among this many, and has this many tokens.
_PULL = 0.8  # A common word's count in a topic grows by this, times the topic's share of the word.
_FILLER_PART = 10  # The most used tenth of the topics are offered the words that every article has.
_FILLER_ALPHA = 0.017  # For each token of the average article.

_SREM_SWEEPS = 2  # sREM's pass takes about as long as this many.

Map = Callable[..., Iterator[None]]


class Refined(CountingAlgorithm):
    """Threads sample cells that share no article and no word, so none waits for another.

    The cells depend only on the corpus, and so the result does not depend on the number of threads.
    """

    def __init__(self, corpus: Corpus, options: FitOptions) -> None:
        super().__init__(corpus, options)
        self._bands = number_of_bands(corpus.size.tokens)
        self.counts = self.counts.with_totals(self._bands)
        self._sums = [new_sums(options.num_topics) for _ in range(self._bands)]
        self._generators = [new_generator(options.seed, band) for band in range(self._bands)]
        self._frequencies = corpus.frequencies()
        self._cells = cut_into_cells(corpus, self._frequencies, self._bands)
        self._mean: Floats | None = None

    @classmethod
    def memory(cls, size: Size, options: FitOptions) -> int:
        return super().memory(size, options) + TOKEN_BYTES * size.tokens + Srem.memory(size, options)

    def steps(self) -> Iterator[float]:
        sweeps, counts, srem = self.options.sweeps, self.counts, Srem(self.corpus, self.options)
        for share in srem.steps():
            yield share * _SREM_SWEEPS / (_SREM_SWEEPS + sweeps)
        start, uses = srem.fitted()
        del srem
        common = np.argsort(-self._frequencies, kind="stable")[:_COMMON_WORDS]
        common = common[self._frequencies[common] >= _COMMON_TOKENS]
        fillers = np.argsort(-uses, kind="stable")[: max(counts.num_topics // _FILLER_PART, 1)]
        averaged = max(sweeps // _AVERAGED_PART, 1)

        with ThreadPoolExecutor(self.options.threads) as pool:
            each: Map = pool.map if min(self.options.threads, self._bands) > 1 else map
            with self._pretending(slice(None), start):
                self._sweep(each)
            summed = start  # Its memory is free now.
            summed[:] = 0
            for sweep in range(sweeps):
                if sweep < sweeps // _SORTING_PART:
                    self._sorting_sweep(each, common, fillers)
                else:
                    self._sweep(each)
                    mend_counts(counts, self._cells, self._frequencies)
                if sweep % 2:
                    refit(counts, self.options.alpha, strength=1)
                if sweep >= sweeps - averaged:
                    summed += counts.word_topic[:, : counts.num_topics]
                yield (_SREM_SWEEPS + sweep + 1) / (_SREM_SWEEPS + sweeps)
        summed /= averaged
        self._mean = summed

    def fitted(self) -> Fitted:
        fitted = super().fitted()
        return fitted if self._mean is None else fitted._replace(word_topic=self._mean)

    def _sorting_sweep(self, each: Map, common: NDArray[np.int64], fillers: NDArray[np.int64]) -> None:
        """Large counts drift slowly. Left alone, words such as "year" would take hundreds of sweeps to leave topics."""
        self.counts.alpha[0, fillers] = max(_FILLER_ALPHA * self.corpus.lengths.mean(), self.options.alpha)
        rows = self.counts.word_topic[common, : self.counts.num_topics]
        pulled = _PULL * rows * rows / rows.sum(axis=1, keepdims=True)
        with self._pretending(common, pulled.astype(np.float32)):
            self._sweep(each)

    @contextmanager
    def _pretending(self, words: slice | NDArray[np.int64], extra: Floats) -> Iterator[None]:
        """Sample as if the words had these counts too. They are rounded, so that they can be taken out exactly."""
        counts, topics = self.counts, slice(self.counts.num_topics)
        totals = np.rint(extra, out=extra).sum(axis=0, dtype=np.float64)
        word_peaks = self._frequencies.copy()
        word_peaks[words] += extra.sum(axis=1, dtype=np.float64).astype(np.int64)
        counts.word_topic[words, topics] += extra
        counts.totals[:, topics] += totals
        yield
        counts.word_topic[words, topics] -= extra
        counts.totals[:, topics] -= totals
        mend_counts(counts, self._cells, word_peaks)

    def _sweep(self, each: Map) -> None:
        totals = self.counts.totals[:, : self.counts.num_topics]
        for shift in range(self._bands):
            before = totals[0].astype(np.float64)
            list(each(self._sample_cell, range(self._bands), [shift] * self._bands))
            # Each band has seen only its own changes to the totals.
            totals[:] = before + (totals - before).sum(axis=0)

    def _sample_cell(self, band: int, shift: int) -> None:
        cell = self._cells[band * self._bands + (band + shift) % self._bands]
        sample(cell, 0, len(cell.words), 0, self.counts, band, self._sums[band], self._generators[band])
