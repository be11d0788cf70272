"""Adds a labelled article to the statistics, with a weight that grows so that older articles fade."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import trailing_zeros, without_lowest
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, above, load, prefetch, store
from topicwire.operators.kernels.series import LN_2
from topicwire.operators.srem.statistics import Statistics
from topicwire.operators.srem.workspace import ADDITION, ALPHA, CHOSEN, COUNT, EXPECTED, RATIO, THETA, Workspace

GROWTH = 0.75  # Article j weighs about j ** GROWTH, so that early mistakes fade, until the half-life asks for more.
EARLY_GROWTH = 2.0  # The first articles meet topics that are little more than chance, and must fade faster still.
EARLY_ARTICLES = 300
MAX_WEIGHT = 2.0**16
NEGLIGIBLE = 1e-9
_WORDS_AHEAD = 64


@inlined
def learn_topics(model: Statistics, distinct_words: int, work: Workspace) -> None:
    """Give each chosen topic its part of the article. `count_article` must follow."""
    by_word, by_topic, progress = work.by_word, work.by_topic, model.progress[0]
    weight, lanes = progress.weight, above(load(by_topic, EXPECTED, 0), 0)
    while lanes:
        lane = trailing_zeros(lanes)
        lanes = without_lowest(lanes)
        topic, expected = work.places[CHOSEN, lane], by_topic[EXPECTED, lane]
        model.topic_totals[topic] += weight * expected
        use = weight * expected / (expected + by_topic[ALPHA, lane])
        model.topic_uses[topic] += use
        progress.uses += use
        scale = weight * by_topic[THETA, lane]
        for block in range(0, distinct_words, LANES):
            store(by_word, ADDITION, block, load(work.chosen, block + lane, 0) * load(by_word, RATIO, block) * scale)
        for position in range(distinct_words):
            model.word_topic[work.words[position], topic] += by_word[ADDITION, position]


@inlined
def count_article(model: Statistics, words: NDArray[np.int32], length: int, half_life: int, work: Workspace) -> None:
    """Add the article to the stream at large, whether or not any topic has learned it."""
    by_word, progress = work.by_word, model.progress[0]
    weight = progress.weight
    for position in range(len(words)):
        progress.vocabulary = max(progress.vocabulary, words[position] + 1)
        word = np.uint32(words[position])
        model.word_totals[word] += np.float32(weight) * by_word[COUNT, position]
    progress.tokens += weight * length
    progress.learned += 1
    progress.weighted_articles += weight
    progress.weight *= 1 + _growth(progress.learned, half_life)
    if progress.weight >= MAX_WEIGHT:
        _rescale(model)


@kernel
def hand_down(model: Statistics, topic: int, heir: int) -> None:
    """Empty a topic into its heir. If the two are the same, its counts are dropped."""
    word_topic, progress = model.word_topic, model.progress[0]
    if not model.topic_totals[topic]:
        return
    for word in range(progress.vocabulary):
        prefetch(word_topic, word + _WORDS_AHEAD, topic)
        if word_topic[word, topic]:
            word_topic[word, heir] += word_topic[word, topic]
            word_topic[word, topic] = 0
    progress.uses = max(progress.uses - model.topic_uses[topic] * (heir == topic), 0.0)
    for sums in (model.topic_totals, model.topic_uses):
        sums[heir] += sums[topic]
        sums[topic] = 0


@inlined
def seed_word(model: Statistics, topic: int, word: int, tokens: float) -> None:
    """Give a newborn topic so many tokens of a word, which the stream at large has counted already."""
    count = np.float32(tokens * model.progress[0].weight)
    model.word_topic[word, topic] += count
    model.topic_totals[topic] += count


@inlined
def _growth(learned: int, half_life: int) -> float:
    """How much more the next article weighs. Old counts fade beside new ones without ever being touched."""
    rate = LN_2 / half_life
    return max((EARLY_GROWTH if learned < EARLY_ARTICLES else GROWTH) / learned, rate + rate * rate / 2)


@inlined
def _rescale(model: Statistics) -> None:
    """Only ratios matter, so divide everything by a power of two."""
    progress = model.progress[0]
    for word in range(progress.vocabulary):
        _divide(model.word_topic[word], MAX_WEIGHT)
    _divide(model.word_totals[: progress.vocabulary], MAX_WEIGHT)
    _divide(model.topic_totals, MAX_WEIGHT)
    _divide(model.topic_uses, MAX_WEIGHT)
    progress.weight /= MAX_WEIGHT
    progress.tokens /= MAX_WEIGHT
    progress.uses /= MAX_WEIGHT
    progress.weighted_articles /= MAX_WEIGHT


@inlined
def _divide(sums: NDArray[Any], divisor: float) -> None:
    # What has faded goes to zero before it can turn denormal, which would slow the arithmetic.
    for index in range(len(sums)):
        sums[index] = sums[index] / divisor if sums[index] > NEGLIGIBLE * divisor else 0
