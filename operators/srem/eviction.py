"""Which words stay when the vocabulary outgrows `max_words`, and how the rest go. docs/tokenizer.md has the rules."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.jit import kernel
from topicwire.operators.kernels.lanes import LANES, load, splat, store
from topicwire.operators.srem.statistics import MAX_USES, USE_BITS, Statistics

_FREED_PART = 8  # Freeing this part of the vocabulary at once keeps the cost for each new word small.
_SHELTERED_PART = 4  # The newest words, up to this part of the vocabulary, get time to be used again.


def max_new_words(max_words: int) -> int:
    """How many words one article may add. The vocabulary can be over by this many until that article is learned."""
    return min(max(max_words // _FREED_PART, 256), 4096)


def surviving_words(word_usage: NDArray[np.int64], learned: int, max_words: int) -> NDArray[np.int64]:
    """The ids to keep, in ascending order: the newest, then those used most and most lately."""
    # A first use counts for nothing, so no amount of junk outranks a word that came back.
    returns = (word_usage & MAX_USES) - 1
    scores = returns / (learned - (word_usage >> USE_BITS) + 1)
    scores[-max(1, max_words // _SHELTERED_PART) :] = MAX_USES
    staying = max_words - max_words // _FREED_PART
    bar = np.partition(scores, -staying)[-staying]
    stays, tied = scores > bar, np.flatnonzero(scores == bar)
    # Ids are in order of arrival, and ties go to the newer word.
    stays[tied[np.count_nonzero(stays) - staying :]] = True
    return np.flatnonzero(stays)


@kernel
def compact(model: Statistics, kept: NDArray[np.int64]) -> None:
    """Move the rows of the `kept` words to the front, clear the rest, and sum the topics afresh."""
    word_topic, progress, topic_totals = model.word_topic, model.progress[0], model.topic_totals
    for topic in range(len(topic_totals)):
        topic_totals[topic] = 0
    for word in range(progress.vocabulary):
        stays = word < len(kept)
        old = kept[word] if stays else word
        for topic in range(len(topic_totals) if stays else 0):
            topic_totals[topic] += word_topic[old, topic]
        for block in range(0, word_topic.shape[1], LANES):
            store(word_topic, word, block, load(word_topic, old, block) if stays else splat(0))
        model.word_totals[word] = model.word_totals[old] * stays
        model.word_usage[word] = model.word_usage[old] * stays
        for column in range(model.word_heat.shape[1]):
            model.word_heat[word, column] = model.word_heat[old, column] * stays
    progress.vocabulary = len(kept)
