"""The default for an archive: sREM's pass, then a few Gibbs sweeps. docs/fitting.md has the rules and reasons."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.algorithms.alpha import refit
from topicwire.operators.algorithms.corpus import Corpus, Size
from topicwire.operators.algorithms.interface import CountingAlgorithm, Fitted
from topicwire.operators.algorithms.numerics import new_generator
from topicwire.operators.algorithms.options import FitOptions
from topicwire.operators.algorithms.sampling import TOKEN_BYTES, Assignments, new_sums, sample
from topicwire.operators.algorithms.tuned import Srem
from topicwire.operators.lanes import Floats

SORTING_PART = 3  # In the first third of the sweeps, common words are hurried towards few topics.
AVERAGED_PART = 3  # The result is the mean of the last third.
COMMON_WORDS, COMMON_TOKENS = 1000, 100  # A common word is among this many, and has this many tokens.
PULL = 0.8  # A common word's count in a topic grows by this, times the topic's share of the word.
FILLER_PART = 10  # The most used tenth of the topics are offered the words that every article has.
FILLER_ALPHA = 0.017  # For each token of the average article.

_SREM_SWEEPS = 2  # sREM's pass takes about as long as this many.
_CELL_TOKENS = 20_000  # A thread's task must dwarf the cost of handing it over.
_MAX_BANDS = 16
_TOKENS_AT_ONCE = 1 << 18

Map = Callable[..., Iterator[None]]


class Refined(CountingAlgorithm):
    """Articles and words are each cut into bands. Threads sample cells that share neither, so none waits for another.

    The bands depend only on the corpus, and so the result does not depend on the number of threads.
    """

    def __init__(self, corpus: Corpus, options: FitOptions) -> None:
        super().__init__(corpus, options)
        self._bands = _number_of_bands(corpus.size.tokens)
        self.counts = self.counts.with_totals(self._bands)
        self._sums = [new_sums(options.num_topics) for _ in range(self._bands)]
        self._generators = [new_generator(options.seed, band) for band in range(self._bands)]
        self._frequencies = _frequencies(corpus)
        self._cells = _cut_into_cells(corpus, self._frequencies, self._bands)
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
        common = np.argsort(-self._frequencies, kind="stable")[:COMMON_WORDS]
        common = common[self._frequencies[common] >= COMMON_TOKENS]
        fillers = np.argsort(-uses, kind="stable")[: max(counts.num_topics // FILLER_PART, 1)]
        averaged = max(sweeps // AVERAGED_PART, 1)

        with ThreadPoolExecutor(self.options.threads) as pool:
            each: Map = pool.map if min(self.options.threads, self._bands) > 1 else map
            with self._pretending(slice(None), start):
                self._sweep(each)
            summed = start  # Its memory is free now.
            summed[:] = 0
            for sweep in range(sweeps):
                if sweep < sweeps // SORTING_PART:
                    self._sorting_sweep(each, common, fillers)
                else:
                    self._sweep(each)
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
        self.counts.alpha[0, fillers] = max(FILLER_ALPHA * self.corpus.lengths.mean(), self.options.alpha)
        rows = self.counts.word_topic[common, : self.counts.num_topics]
        with self._pretending(common, PULL * rows * rows / rows.sum(axis=1, keepdims=True)):
            self._sweep(each)

    @contextmanager
    def _pretending(self, words: slice | NDArray[np.int64], extra: Floats) -> Iterator[None]:
        """Sample as if the words had these counts too. They are rounded, so that they can be taken out exactly."""
        counts, topics = self.counts, slice(self.counts.num_topics)
        totals = np.rint(extra, out=extra).sum(axis=0, dtype=np.float64)
        counts.word_topic[words, topics] += extra
        counts.totals[:, topics] += totals
        yield
        counts.word_topic[words, topics] -= extra
        counts.totals[:, topics] -= totals

    def _sweep(self, each: Map) -> None:
        totals = self.counts.totals[:, : self.counts.num_topics]
        for shift in range(self._bands):
            before = totals[0].astype(np.float64)
            list(each(self._sample_cell, range(self._bands), [shift] * self._bands))
            # Each band has seen only its own changes to the totals.
            totals[:] = before + (totals - before).sum(axis=0)
        self.counts.mend_totals()

    def _sample_cell(self, band: int, shift: int) -> None:
        cell = self._cells[band * self._bands + (band + shift) % self._bands]
        sample(cell, 0, len(cell.words), 0, self.counts, band, self._sums[band], self._generators[band])


def _number_of_bands(tokens: int) -> int:
    """A power of two, so that it divides among most machines' cores."""
    return min(1 << max(math.isqrt(tokens // _CELL_TOKENS).bit_length() - 1, 0), _MAX_BANDS)


def _frequencies(corpus: Corpus) -> NDArray[np.int64]:
    frequencies = np.zeros(corpus.num_words, np.int64)
    for part in corpus.parts(_TOKENS_AT_ONCE):
        cells = slice(part.starts[0], part.starts[-1])
        frequencies += np.bincount(part.words[cells], part.counts[cells], corpus.num_words).astype(np.int64)
    return frequencies


def _cut_into_cells(corpus: Corpus, frequencies: NDArray[np.int64], bands: int) -> list[Assignments]:
    """The tokens of each band of articles, by band of words. Every cell has about as many."""
    word_bands = ((frequencies.cumsum() - frequencies) * bands // frequencies.sum()).astype(np.uint8)

    def entries() -> Iterator[tuple[NDArray[np.int32], ...]]:
        """Words, articles, counts and cells, a part at a time."""
        first = 0
        for part in corpus.parts(_TOKENS_AT_ONCE):
            words, counts = (column[part.starts[0] : part.starts[-1]] for column in (part.words, part.counts))
            articles = np.repeat(np.arange(first, first + len(part.lengths), dtype=np.int32), np.diff(part.starts))
            yield words, articles, counts, articles % bands * bands + word_bands[words]
            first += len(part.lengths)

    sizes = np.sum([np.bincount(places, counts, bands**2) for _, _, counts, places in entries()], axis=0)
    cells = [Assignments.unassigned(*np.empty((2, int(size)), np.int32)) for size in sizes]
    filled = [0] * len(cells)
    for words, articles, counts, places in entries():
        order = np.argsort(places.astype(np.uint8), kind="stable")
        for place, chosen in enumerate(np.split(order, np.bincount(places, minlength=len(cells)).cumsum()[:-1])):
            tokens = np.repeat(chosen, counts[chosen])
            room = slice(filled[place], filled[place] + len(tokens))
            cells[place].words[room], cells[place].articles[room] = words[tokens], articles[tokens]
            filled[place] = room.stop
    return cells
