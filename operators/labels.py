"""The words that set each topic apart, and the labels made from them."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.byte_ops import trailing_zeros, without_lowest
from topicwire.operators.jit import inlined, kernel
from topicwire.operators.lanes import LANES, Floats, above, load, splat, store, total
from topicwire.operators.model import Model
from topicwire.operators.srem_data import NONE, Statistics
from topicwire.operators.stories import usual_rate
from topicwire.operators.tiles import zero_tile
from topicwire.operators.tokenizer import Tokenizer

LABEL_WORDS = 3
STEADY_RANKS = 6  # A label stands while its words are all ranked this high.
BOILERPLATE_RATE = 0.03  # A word's score halves if this share of articles use it outside the topic.


def distinctive_words(model: Model, tokenizer: Tokenizer, count: int, only: int | None = None) -> list[list[str]]:
    """The best words of each slot, or of `only` that one, which was empty until the last article.

    A word scores its probability in the topic, times the topic's share of its probabilities in all topics. That is
    marked down by how many articles use it under other topics, which is what gives boilerplate away.
    """
    statistics, count = model.statistics, min(count, model.vocabulary_size)
    num_topics, used = len(statistics.topic_totals), statistics.word_topic[: model.vocabulary_size]
    best = np.full((num_topics, count), NONE, np.int32)
    if count:
        inverse_sizes, bars = np.zeros((2, 1, used.shape[1]), np.float32)
        inverse_sizes[0, :num_topics] = 1 / (statistics.topic_totals + model.prior_mass())
        words = np.arange(len(used)) if only is None else model.last_words()
        if only is not None:
            bars[0, np.arange(used.shape[1]) != only] = np.inf
        _rank(statistics, words, inverse_sizes, bars, np.zeros(best.shape, np.float32), best)
    best = best if only is None else best[only : only + 1]
    is_filled = best != NONE
    spelled = tokenizer.words(best[is_filled])
    return [spelled[start:end] for start, end in pairwise([0, *is_filled.sum(axis=1).cumsum().tolist()])]


@kernel
def _rank(
    model: Statistics,
    words: NDArray[np.int64],
    inverse_sizes: Floats,
    bars: Floats,
    scores: Floats,
    best: NDArray[np.int32],
) -> None:
    """Insertion sort into each topic's `best`. Its bar is the score of its last, which few words pass."""
    word_topic, candidates = model.word_topic, zero_tile()
    for index in range(len(words)):
        word, sums = words[index], splat(0)
        for block in range(0, word_topic.shape[1], LANES):
            sums += load(word_topic, word, block) * load(inverse_sizes, 0, block)
        word_total = model.word_totals[word]
        if not (total(sums) and word_total):
            continue
        inverse_sum = 1 / total(sums)
        for block in range(0, word_topic.shape[1], LANES):
            counts, bar = load(word_topic, word, block), load(bars, 0, block)
            probabilities = counts * load(inverse_sizes, 0, block)
            score = probabilities * inverse_sum * probabilities
            if above(score, bar):
                elsewhere = (splat(1) - counts / word_total) * (usual_rate(model, word) / BOILERPLATE_RATE)
                store(candidates, 0, 0, score / (elsewhere * elsewhere + 1))
                lanes = above(load(candidates, 0, 0), bar)
                while lanes:
                    lane, lanes = trailing_zeros(lanes), without_lowest(lanes)
                    bars[0, block + lane] = _insert(word, candidates[0, lane], scores[block + lane], best[block + lane])


@inlined
def _insert(word: int, score: float, scores: Floats, best: NDArray[np.int32]) -> float:
    """Put the word in its place, and return the last score."""
    place = len(best) - 1
    while place and score > scores[place - 1]:
        scores[place], best[place] = scores[place - 1], best[place - 1]
        place -= 1
    scores[place], best[place] = score, word
    return float(scores[-1])


def steady_label(label_words: list[str], ranked: list[str]) -> list[str]:
    """The label's words after a new ranking. Near ties would otherwise reword it at every refresh."""
    if len(label_words) == LABEL_WORDS and set(label_words) <= set(ranked[:STEADY_RANKS]) and ranked[0] in label_words:
        return label_words
    return ranked[:LABEL_WORDS]
