"""Held-out perplexity: every contender learns from the same four fifths of the tokens, and predicts the rest."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.corpus import Corpus, each_bag, in_order, split_of
from benchmarks.invented_words import spelled
from topicwire.operators.batch.evaluation import score


class HeldOut:
    """`texts` has the words to learn from, respelt so that every tokenizer finds the same ones."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._split = split_of(Corpus("", list(texts), [[] for _ in texts]))
        words = np.array(spelled(np.arange(self._split.training.num_words)[:, None]), object)
        self._words = [word.strip() for word in words]
        self.texts = ["".join(words[ids.repeat(counts)]) for ids, counts in each_bag(self._split.training.bags())]

    def perplexity(self, path: Path) -> float:
        """Of a file with the arrays `words` and `topic_word`."""
        with np.load(path) as model:
            return score(self._split, in_order(self._words, model["words"].tolist(), model["topic_word"])).perplexity
