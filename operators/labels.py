"""The words that set each topic apart, and the labels made from them."""

from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import trailing_zeros, unsigned, without_lowest
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, Floats, above, load, prefetch_row, splat, store, total
from topicwire.operators.kernels.tiles import zero_tile
from topicwire.operators.srem.model import Model
from topicwire.operators.srem.statistics import Statistics
from topicwire.operators.srem.stories import usual_rate
from topicwire.operators.text.tokenizer import Tokenizer

LABEL_WORDS = 3
STEADY_RANKS = 6  # A label stands while its words are all ranked this high.
BOILERPLATE_RATE = 0.03  # A word's score halves if this share of articles use it outside the topic.
_WORDS_AT_ONCE, _WORDS_AHEAD = 1024, 8
_ROUNDING_MARGIN = 0.99
_WORD_BITS = 2**32 - 1


def distinctive_words(model: Model, tokenizer: Tokenizer, count: int, only: int | None = None) -> list[list[str]]:
    """The best words of each slot, or of `only` that one, which was empty until the last article.

    A word scores its probability in the topic, times the topic's share of its probabilities in all topics. That is
    marked down by how many articles use it under other topics, which is what gives boilerplate away.
    """
    statistics, count = model.statistics, min(count, model.vocabulary_size)
    num_topics, width = len(statistics.topic_totals), statistics.word_topic.shape[1]
    best = np.zeros((num_topics, count), np.int64)
    if count:
        inverse_sizes, bars = np.zeros((2, 1, width), np.float32)
        inverse_sizes[0, :num_topics] = 1 / (statistics.topic_totals + model.prior_mass())
        words = np.arange(model.vocabulary_size) if only is None else model.last_words()
        if only is not None:
            bars[0, :only] = bars[0, only + 1 :] = np.inf
        _rank(statistics, words, inverse_sizes, bars, best)
    best = np.sort(best if only is None else best[only : only + 1])[:, ::-1]
    is_filled = best > 0
    spelled = tokenizer.words(~best[is_filled] & _WORD_BITS)
    return [spelled[start:end] for start, end in pairwise([0, *accumulate(is_filled.sum(axis=1).tolist())])]


@kernel
def _rank(
    model: Statistics, words: NDArray[np.int64], inverse_sizes: Floats, bars: Floats, best: NDArray[np.int64]
) -> None:
    """Fill in each topic's `best`, unsorted, and overwrite `words`. Its bar is its lowest score, which few pass."""
    for first in range(0, len(words), _WORDS_AT_ONCE):
        least_total, contenders = _least_total(model, inverse_sizes, bars), 0
        for index in range(first, min(first + _WORDS_AT_ONCE, len(words))):
            word = words[unsigned(contenders)] = words[unsigned(index)]
            contenders += model.word_totals[unsigned(word)] > least_total
        for index in range(contenders):
            prefetch_row(model.word_topic, words[unsigned(min(index + _WORDS_AHEAD, contenders - 1))])
            _rank_word(model, words[index], inverse_sizes, bars, best)


@inlined
def _least_total(model: Statistics, inverse_sizes: Floats, bars: Floats) -> float:
    """A rarer word passes no bar, since its score is at most its probability. Most rows then need not be read."""
    least = np.inf
    for topic in range(len(model.topic_totals)):
        least = min(least, bars[0, topic] / inverse_sizes[0, topic] if model.topic_totals[topic] else np.inf)
    return float(_ROUNDING_MARGIN * least)


@inlined
def _rank_word(model: Statistics, word: int, inverse_sizes: Floats, bars: Floats, best: NDArray[np.int64]) -> None:
    word_topic, word_total, sums, scores = model.word_topic, model.word_totals[word], splat(0), zero_tile()
    for block in range(0, word_topic.shape[1], LANES):
        sums += load(word_topic, word, block) * load(inverse_sizes, 0, block)
    if not total(sums):
        return
    inverse_sum = 1 / total(sums)
    for block in range(0, word_topic.shape[1], LANES):
        counts, bar = load(word_topic, word, block), load(bars, 0, block)
        probabilities = counts * load(inverse_sizes, 0, block)
        score = probabilities * inverse_sum * probabilities
        if above(score, bar):
            elsewhere = (splat(1) - counts / word_total) * (usual_rate(model, word) / BOILERPLATE_RATE)
            store(scores, 0, 0, score / (elsewhere * elsewhere + 1))
            lanes = above(load(scores, 0, 0), bar)
            while lanes:
                lane, lanes = trailing_zeros(lanes), without_lowest(lanes)
                bars[0, block + lane] = _insert(word, scores[0, lane], best[block + lane])


@inlined
def _insert(word: int, score: float, heap: NDArray[np.int64]) -> float:
    """Put the word in the place of the lowest, which a heap has first, and return the score that is now lowest.

    An entry is a score's bits above a word's inverted bits, so entries sort by score and then by age, with no branch.
    """
    entry = np.int64(np.float32(score).view(np.int32)) << 32 | (~word & _WORD_BITS)
    place, last = 0, len(heap) - 1
    while 2 * place < last:
        left = 2 * place + 1
        child = left + (heap[unsigned(min(left + 1, last))] < heap[unsigned(left)])
        lower = heap[unsigned(child)]
        heap[unsigned(place)], entry, place = min(lower, entry), max(lower, entry), child
    heap[unsigned(place)] = entry
    return float(np.int32(heap[0] >> 32).view(np.float32))


def steady_label(label_words: list[str], ranked: list[str]) -> list[str]:
    """The label's words after a new ranking. Near ties would otherwise reword it at every refresh."""
    if len(label_words) == LABEL_WORDS and set(label_words) <= set(ranked[:STEADY_RANKS]) and ranked[0] in label_words:
        return label_words
    return ranked[:LABEL_WORDS]
