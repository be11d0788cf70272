"""What every algorithm is given: an archive as word ids."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.batch.numerics import Generator, uniform
from topicwire.operators.kernels.jit import kernel
from topicwire.operators.text.bags import Bags

TOKENS_AT_ONCE = 1 << 18  # Keeps numpy's temporary arrays small beside the corpus.


class Size(NamedTuple):
    articles: int
    tokens: int
    words: int
    longest: int  # The most tokens in one article.


class Tokens(NamedTuple):
    """Article j's tokens are `words[starts[j]:starts[j + 1]]`."""

    starts: NDArray[np.int64]
    words: NDArray[np.int32]

    def articles(self) -> NDArray[np.int32]:
        """The article of each token."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))


class Corpus(NamedTuple):
    """Article j's distinct words are `words[starts[j]:starts[j + 1]]`, and it has `lengths[j]` tokens, at least one."""

    starts: NDArray[np.int64]
    words: NDArray[np.int32]
    counts: NDArray[np.int32]
    lengths: NDArray[np.int64]
    num_words: int

    @staticmethod
    def of(parts: Iterable[Bags], num_words: int) -> Corpus:
        """The articles that have a word. The ids of all words must be below `num_words`."""
        distinct, lengths = [np.zeros(1, np.int64)], [np.zeros(0, np.int64)]
        words, counts = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
        for bags in parts:
            bounds = np.unique(bags.starts)
            words.append(bags.words[bounds[0] : bounds[-1]])
            counts.append(bags.counts[bounds[0] : bounds[-1]])
            distinct.append(np.diff(bounds))
            lengths.append(np.add.reduceat(counts[-1], bounds[:-1] - bounds[0], dtype=np.int64))
        starts = np.concatenate(distinct).cumsum()
        corpus = Corpus(starts, np.concatenate(words), np.concatenate(counts), np.concatenate(lengths), num_words)
        if (highest := corpus.words.max(initial=-1)) >= num_words:
            raise ValueError(f"an article has the word id {highest:,}, but num_words is {num_words:,}")
        return corpus

    @property
    def size(self) -> Size:
        return Size(len(self.lengths), int(self.lengths.sum()), self.num_words, int(self.lengths.max(initial=0)))

    def bags(self) -> Bags:
        return Bags(self.starts, self.words, self.counts, np.zeros(len(self.lengths), np.int32))

    def parts(self, tokens: int) -> Iterator[Corpus]:
        """Runs of articles with about this many tokens each."""
        firsts = np.flatnonzero(np.diff(self.lengths.cumsum() // tokens, prepend=-1))
        for first, end in pairwise([*firsts.tolist(), len(self.lengths)]):
            yield self._replace(starts=self.starts[first : end + 1], lengths=self.lengths[first:end])

    def entries(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The words and counts of these articles alone. A part shares its arrays with the whole corpus."""
        own = slice(self.starts[0], self.starts[-1])
        return self.words[own], self.counts[own]

    def frequencies(self) -> NDArray[np.int64]:
        """How many tokens each word has."""
        frequencies = np.zeros(self.num_words, np.int64)
        for part in self.parts(TOKENS_AT_ONCE):
            frequencies += np.bincount(*part.entries(), self.num_words).astype(np.int64)
        return frequencies

    def tokens(self, generator: Generator) -> Tokens:
        """Each article's tokens in a random order. Repeats in a row would mislead the algorithms that read in order."""
        starts = np.concatenate([[0], self.lengths.cumsum()])
        tokens = Tokens(starts, np.empty(starts[-1], np.int32))
        _spell_out(self, tokens, generator)
        return tokens


@kernel
def _spell_out(corpus: Corpus, tokens: Tokens, generator: Generator) -> None:
    for article in range(len(corpus.lengths)):
        start = end = tokens.starts[article]
        for cell in range(corpus.starts[article], corpus.starts[article + 1]):
            for _ in range(corpus.counts[cell]):
                place = start + int(uniform(generator) * (end + 1 - start))
                tokens.words[end] = tokens.words[place]
                tokens.words[place] = corpus.words[cell]
                end += 1
