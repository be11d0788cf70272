"""What every algorithm offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.batch.corpus import Corpus, Size
from topicwire.operators.batch.counts import EXACT_BELOW, Counts
from topicwire.operators.batch.numerics import Array, new_generator, table_bytes
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.kernels.lanes import Floats

_USED_SHARE = 0.05  # An article uses a topic that has this much of it, and half a token at least.


class Fitted(NamedTuple):
    """Each word's tokens by topic, and how many articles use each topic."""

    word_topic: Floats
    topic_uses: Array


class Algorithm(ABC):
    """Fits topics to a corpus. The result depends on nothing but that and the options."""

    def __init__(self, corpus: Corpus, options: FitOptions) -> None:
        if not len(corpus.lengths):
            raise ValueError("no article of the corpus has a word, so there is nothing that topics could be fitted to")
        if corpus.size.longest >= EXACT_BELOW:
            raise ValueError(f"an article has {corpus.size.longest:,} tokens, and the limit is {EXACT_BELOW - 1:,}")
        self.corpus, self.options = corpus, options
        self.generator = new_generator(options.seed)

    @classmethod
    @abstractmethod
    def memory(cls, size: Size, options: FitOptions) -> int:
        """About how many bytes it needs beside the corpus."""

    @abstractmethod
    def steps(self) -> Iterator[float]:
        """Do the work, and between steps say what share is done. A batch algorithm's step is a sweep."""

    @abstractmethod
    def fitted(self) -> Fitted:
        """The result after the last step. A batch algorithm has one after every step."""

    def run(self) -> Fitted:
        for _ in self.steps():
            pass
        return self.fitted()


class CountingAlgorithm(Algorithm):
    """One that keeps each word's and each article's counts."""

    def __init__(self, corpus: Corpus, options: FitOptions) -> None:
        super().__init__(corpus, options)
        self.counts = Counts.empty(corpus.num_words, len(corpus.lengths), options)

    @classmethod
    def memory(cls, size: Size, options: FitOptions) -> int:
        return table_bytes(size.words + size.articles + size.articles // 4, options.num_topics)

    def fitted(self) -> Fitted:
        word_topic = self.counts.word_topic[:, : self.options.num_topics]
        return Fitted(word_topic, topic_uses(self.counts, self.corpus.lengths))


def topic_uses(counts: Counts, lengths: NDArray[np.int64]) -> Array:
    least = np.maximum(_USED_SHARE * lengths, 0.5).astype(np.float32)
    uses: Array = (counts.article_topic[: len(lengths), : counts.num_topics] >= least[:, None]).sum(axis=0, dtype=float)
    return uses
