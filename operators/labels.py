"""The words that set each topic apart, and the labels made from them."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.lanes import LANES, Floats, count_above, lanes_kernel, load
from topicwire.operators.model import Model
from topicwire.operators.tokenizer import Tokenizer

LABEL_WORDS = 3
NO_WORD = -1


def distinctive_words(model: Model, count: int) -> NDArray[np.int32]:
    """Each topic's best word ids, padded with NO_WORD.

    A word scores its count in the topic times the topic's share of its uses, so one that every topic uses scores low.
    """
    statistics, used = model.statistics, model.vocabulary_size
    words = np.full((len(statistics.topic_totals), count), NO_WORD, np.int32)
    if count:
        bars = np.zeros((1, statistics.word_topic.shape[1]), np.float32)
        _rank(statistics.word_topic, statistics.word_totals[:used], bars, np.zeros(words.shape, np.float32), words)
    return words


@lanes_kernel
def _rank(word_topic: Floats, word_totals: Floats, bars: Floats, scores: Floats, words: NDArray[np.int32]) -> None:
    """Insertion sort into each topic's `words`. Its bar is the score of its last, which few words pass."""
    for word in range(len(word_totals)):
        if not word_totals[word]:
            continue
        inverse_total = np.float32(1) / word_totals[word]
        for block in range(0, word_topic.shape[1], LANES):
            counts = load(word_topic, word, block)
            if not count_above(counts * inverse_total * counts - load(bars, 0, block), 0):
                continue
            for topic in range(block, min(block + LANES, len(words))):
                score = word_topic[word, topic] * inverse_total * word_topic[word, topic]
                if score > bars[0, topic]:
                    place = words.shape[1] - 1
                    while place and score > scores[topic, place - 1]:
                        scores[topic, place], words[topic, place] = scores[topic, place - 1], words[topic, place - 1]
                        place -= 1
                    scores[topic, place], words[topic, place] = score, word
                    bars[0, topic] = scores[topic, -1]


def label_words(model: Model) -> NDArray[np.int32]:
    """The word ids of each topic's label. An empty topic is all prior, so it takes the stream's commonest words."""
    words = distinctive_words(model, LABEL_WORDS)
    empty = words[:, 0] == NO_WORD
    if empty.any():
        totals = model.statistics.word_totals[: model.vocabulary_size].copy()
        for place in range(min(LABEL_WORDS, len(totals))):
            words[empty, place] = commonest = totals.argmax()
            totals[commonest] = -1
    return words


def spell(word_ids: NDArray[np.int32], tokenizer: Tokenizer) -> list[str]:
    return tokenizer.words([word for word in word_ids.tolist() if word != NO_WORD])


class Labels(dict[int, str]):
    """Labels by topic id, as of one refresh. Each is spelled out when first asked for, since many never are."""

    def __init__(self, words: NDArray[np.int32], tokenizer: Tokenizer) -> None:
        self.words = words
        self._tokenizer = tokenizer

    def renumbered(self, kept: NDArray[np.int64], tokenizer: Tokenizer) -> "Labels":
        """The same labels, for a tokenizer that holds only the `kept` words, which include theirs."""
        words = np.where(self.words == NO_WORD, NO_WORD, np.searchsorted(kept, self.words))
        return Labels(words.astype(np.int32), tokenizer)

    def __missing__(self, topic: int) -> str:
        label = self[topic] = " ".join(spell(self.words[topic], self._tokenizer)) or f"topic {topic}"
        return label
