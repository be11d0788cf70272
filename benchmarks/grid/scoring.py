"""Held-out perplexity: learn from four fifths of each article's words, and predict the rest."""

import re
from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks.grid.peers.peer import Weights

STOP_WORDS = ENGLISH_STOP_WORDS | {"said", "says", "reuter"}
HELD_OUT, MIN_WORDS, FOLD_IN_SWEEPS = 0.2, 5, 20


class HeldOut:
    def __init__(self, texts: Sequence[str]) -> None:
        random, find = np.random.default_rng(0), re.compile(r"[^\W\d_]{3,}").findall
        train, test = [], []
        for text in texts:
            words = np.array([word for word in find(text.lower()) if word not in STOP_WORDS], object)
            if len(words) >= MIN_WORDS:
                is_held = random.random(len(words)) < HELD_OUT
                is_held[0] &= not is_held.all()
                train.append(words[~is_held].tolist())
                test.append(words[is_held].tolist())
        self.texts = list(map(" ".join, train))
        self.columns = {word: column for column, word in enumerate({word: 0 for words in train for word in words})}
        self._train, self._test = self._counts(train), self._counts(test)

    def perplexity(self, words: Sequence[str], topic_word: Weights) -> float:
        """A word that the model lacks gets its topic's least weight."""
        word_topic = np.tile(topic_word.min(axis=1), (len(self.columns), 1))
        known = [index for index, word in enumerate(words) if word in self.columns]
        word_topic[[self.columns[words[index]] for index in known]] = topic_word.T[known]
        word_topic = (word_topic / word_topic.sum(axis=0, dtype=np.float64)).astype(np.float32)
        train, test = ((part.indptr, part.indices, part.data) for part in (self._train, self._test))
        return float(np.exp(-_log_likelihood(train, test, word_topic) / self._test.sum()))

    def _counts(self, articles: list[list[str]]) -> sparse.csr_array:
        kept = [[self.columns[word] for word in words if word in self.columns] for words in articles]
        starts, columns = np.cumsum([0, *map(len, kept)]), [column for row in kept for column in row]
        counts = sparse.csr_array((np.ones(len(columns), np.float32), columns, starts))
        counts.sum_duplicates()
        return counts


_Counts = tuple[NDArray[np.integer], NDArray[np.integer], NDArray[np.float32]]


@numba.njit(fastmath=True, cache=True)
def _log_likelihood(train: _Counts, test: _Counts, word_topic: NDArray[np.float32]) -> float:
    topics, total = word_topic.shape[1], 0.0
    for article in range(len(train[0]) - 1):
        own, held = slice(train[0][article], train[0][article + 1]), slice(test[0][article], test[0][article + 1])
        rows, shares = word_topic[train[1][own]], np.full(topics, 1 / topics, np.float32)
        for _ in range(FOLD_IN_SWEEPS):
            shares = shares * ((train[2][own] / (rows @ shares + np.float32(1e-30))) @ rows)
            shares += np.float32(min(0.1, 5 / topics))
            shares /= shares.sum()
        if held.stop > held.start:
            total += (test[2][held] * np.log(word_topic[test[1][held]] @ shares + 1e-30)).sum()
    return total
