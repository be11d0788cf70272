"""Adds a labelled article to the statistics, with a weight that grows so that older articles fade."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import trailing_zeros, without_lowest
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.kernels.lanes import LANES, above, load, store
from topicwire.operators.srem.perplexity import LN_2
from topicwire.operators.srem.statistics import MAX_USES, USE_BITS, Statistics
from topicwire.operators.srem.workspace import ADDITION, ALPHA, CHOSEN, COUNT, EXPECTED, RATIO, THETA, Workspace

GROWTH = 0.75  # Article j weighs about j ** GROWTH, so that early mistakes fade, until the half-life asks for more.
EARLY_GROWTH = 2.0  # The first articles meet topics that are little more than chance, and must fade faster still.
EARLY_ARTICLES = 300
ACTIVITY_SPAN = 20  # Activity halves after this many articles for each topic.
MAX_WEIGHT = 2.0**16
NEGLIGIBLE = 1e-9


@inlined
def learn(model: Statistics, words: NDArray[np.int32], length: int, half_life: int, work: Workspace) -> None:
    by_word, by_topic, progress = work.by_word, work.by_topic, model.progress[0]
    weight, lanes = progress.weight, above(load(by_topic, EXPECTED, 0), 0)
    while lanes:
        lane = trailing_zeros(lanes)
        lanes = without_lowest(lanes)
        topic, expected = work.places[CHOSEN, lane], by_topic[EXPECTED, lane]
        if not model.topic_totals[topic]:
            progress.first_used = topic
        model.topic_totals[topic] += weight * expected
        model.topic_activity[topic] += expected / length
        model.topic_period[topic] += expected / length
        use = weight * expected / (expected + by_topic[ALPHA, lane])
        model.topic_uses[topic] += use
        progress.uses += use
        scale = weight * by_topic[THETA, lane]
        for block in range(0, len(words), LANES):
            store(by_word, ADDITION, block, load(work.chosen, block + lane, 0) * load(by_word, RATIO, block) * scale)
        for position in range(len(words)):
            model.word_topic[work.words[position], topic] += by_word[ADDITION, position]
    for position in range(len(words)):
        word = np.uint32(words[position])
        model.word_totals[word] += np.float32(weight) * by_word[COUNT, position]
        uses = min((model.word_usage[word] & MAX_USES) + 1, MAX_USES)
        model.word_usage[word] = (progress.learned + 1) << USE_BITS | uses

    progress.tokens += weight * length
    progress.learned += 1
    progress.activity += 1
    progress.weighted_articles += weight
    progress.weight *= 1 + _growth(progress.learned, half_life)
    if not progress.learned % (ACTIVITY_SPAN * len(model.topic_totals)):
        _divide(model.topic_activity, 2)
        progress.activity /= 2
    if progress.weight >= MAX_WEIGHT:
        _rescale(model)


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
