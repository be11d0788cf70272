"""Held-out perplexity: every contender learns from the same four fifths of the tokens, and predicts the rest."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.corpus import Corpus, each_bag, split_of
from benchmarks.soak import spelled
from topicwire.operators.algorithms.evaluation import score


class HeldOut:
    """`texts` has the words to learn from, respelt so that every tokenizer finds the same ones."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._split = split_of(Corpus("", list(texts), [[] for _ in texts]))
        words = np.array(spelled(np.arange(self._split.training.num_words)[:, None]), object)
        self._columns = {word.strip(): column for column, word in enumerate(words)}
        self.texts = ["".join(words[ids.repeat(counts)]) for ids, counts in each_bag(self._split.training.bags())]

    def perplexity(self, path: Path) -> float:
        """Of a file with the arrays `words` and `topic_word`. A word that it lacks gets its topic's least weight."""
        with np.load(path) as model:
            words, weights = model["words"].tolist(), model["topic_word"]
        topic_word = weights.min(axis=1, keepdims=True).repeat(len(self._columns), axis=1).astype(np.float64)
        topic_word[:, list(map(self._columns.__getitem__, words))] = weights
        return score(self._split, topic_word / topic_word.sum(axis=1, keepdims=True)).perplexity
