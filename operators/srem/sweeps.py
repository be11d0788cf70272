"""Divides an article's words among sixteen chosen topics. docs/algorithm.md states the rules and their reasons.

The topics' word probabilities are copied into a small table with the words across the lanes, where a sweep costs the
same whatever the number of topics.
"""

import math

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.jit import inlined
from topicwire.operators.kernels.lanes import (
    LANES,
    Floats,
    Lanes,
    above,
    as_tuple,
    gather,
    largest,
    load,
    maximum,
    prefetch,
    splat,
    sqrt,
    store,
    total,
)
from topicwire.operators.kernels.series import exp2, log2
from topicwire.operators.kernels.tiles import row_totals, tile, zero_tile
from topicwire.operators.srem.statistics import Statistics
from topicwire.operators.srem.workspace import (
    ALPHA,
    CHOSEN,
    COUNT,
    EXPECTED,
    FAVOUR,
    GUIDE,
    INVERSE_SIZE,
    LIKELIHOOD,
    PRIOR,
    RATIO,
    THETA,
    VOTE,
    Workspace,
)

PRIOR_STRENGTH = 6.5  # A topic's prior is worth this many tokens, times the root of the average topic's size.
FLAT_SHARE = 0.35  # This much of the prior is spread evenly over the words; the rest follows their frequencies.
NARROW_SWEEPS = 7
DISCOUNT = 0.75  # alpha + max(n - DISCOUNT, 0) stands in for exp(digamma(alpha + n)).
MAX_DISCOUNTED = 0.8  # Of the largest n. A headline would otherwise lose every n, and never choose a topic.
CUT = 0.01  # A topic this much weaker than the article's strongest learns nothing from it.
_CLEARLY = 1.001  # An empty topic equals the stream at large, and rounding must not make it look better.


@inlined
def read_bag(
    model: Statistics, words: NDArray[np.int32], counts: NDArray[np.int32], work: Workspace
) -> tuple[int, float]:
    """Fill in the words, their counts and priors. Returns the number of tokens, and the prior's whole mass."""
    length, vocabulary = 0, model.progress[0].vocabulary
    for position in range(len(words)):
        word, count = words[position], counts[position]
        work.words[position], work.by_word[COUNT, position] = word, count
        work.by_word[PRIOR, position] = model.word_totals[np.uint32(word)]
        length += count
        vocabulary = max(vocabulary, word + 1)
    store(work.by_word, COUNT, len(words), splat(0))
    store(work.by_word, PRIOR, len(words), splat(0))
    # As far as any sweep looks ahead.
    for lane in range(2 * LANES):
        work.words[len(words) + lane] = 0
    return length, _set_priors(model, len(words), length, vocabulary, work)


@inlined
def divide(model: Statistics, distinct_words: int, length: int, mass: float, work: Workspace) -> tuple[float, float]:
    """Fill in EXPECTED. Returns how many tokens are likelier than in the stream at large, and the perplexity.

    With no topic in favour, the stream at large is all that there is.
    """
    by_word, by_topic = work.by_word, work.by_topic
    if not above(load(by_topic, FAVOUR, 0), 0):
        store(by_topic, EXPECTED, 0, splat(0))
        return 0.0, _perplexity(by_word, PRIOR, 1 / mass, distinct_words, length)
    _copy_chosen(model.word_topic, distinct_words, work)
    for _ in range(NARROW_SWEEPS):
        _sweep(_proportions(by_topic), VOTE, distinct_words, work)
    theta_sum = total(load(by_topic, THETA, 0))
    perplexity = _perplexity(by_word, LIKELIHOOD, 1 / theta_sum, distinct_words, length)
    explained, scale = 0.0, np.float32(_CLEARLY * theta_sum / mass)
    for position in range(distinct_words):
        explained += by_word[COUNT, position] * (by_word[LIKELIHOOD, position] > by_word[PRIOR, position] * scale)
    _share_out(distinct_words, work)
    return explained, perplexity


@inlined
def _perplexity(by_word: Floats, row: int, scale: float, distinct_words: int, length: int) -> float:
    """The inverse geometric mean of the tokens' probabilities, which are this row times `scale`."""
    bits = splat(0)
    for block in range(0, distinct_words, LANES):
        bits += load(by_word, COUNT, block) * log2(load(by_word, row, block) * scale)
    return exp2(-total(bits) / length)


@inlined
def _set_priors(model: Statistics, distinct_words: int, length: int, size: int, work: Workspace) -> float:
    """Turn the words' totals into priors, and return the prior's whole mass. Both count this article in."""
    by_word, weight = work.by_word, model.progress[0].weight
    tokens = model.progress[0].tokens + weight * length
    mass: float = PRIOR_STRENGTH * math.sqrt(weight * tokens / len(model.topic_totals))
    for block in range(0, distinct_words, LANES):
        count = load(by_word, COUNT, block)
        frequency = load(by_word, PRIOR, block) + count * weight
        store(by_word, PRIOR, block, frequency * (mass * (1 - FLAT_SHARE) / tokens) + mass * FLAT_SHARE / size)
        # Words come in bursts, so repeats say less about the topic than the first use: a vote is count ** 0.75.
        store(by_word, VOTE, block, sqrt(count * sqrt(count)))
    return mass


@inlined
def _copy_chosen(word_topic: Floats, distinct_words: int, work: Workspace) -> None:
    """Nearly every count is a miss of the cache, so only those of the topics in favour are read."""
    for block in range(0, distinct_words, LANES):
        words = as_tuple(work.words[block:], LANES)
        chosen, prior = tile(work.chosen, block), load(work.by_word, PRIOR, block)
        for lane in range(LANES):
            topic = work.places[CHOSEN, lane]
            if work.by_topic[FAVOUR, lane]:
                for ahead in range(block + LANES, block + 2 * LANES):
                    prefetch(word_topic, work.words[ahead], topic)
                counts = gather(word_topic, words, topic)
                store(chosen, lane, 0, (counts + prior) * work.by_topic[INVERSE_SIZE, topic])
            else:
                store(chosen, lane, 0, splat(0))


@inlined
def _proportions(by_topic: Floats) -> Lanes:
    expected = load(by_topic, EXPECTED, 0)
    # The CPU guesses the answer, and need not wait for the largest.
    discount = DISCOUNT if above(expected, DISCOUNT / MAX_DISCOUNTED) else MAX_DISCOUNTED * largest(expected)
    prior = load(by_topic, ALPHA, 0) + load(by_topic, GUIDE, 0)
    return (maximum(expected - discount, 0) + prior) * load(by_topic, FAVOUR, 0)


@inlined
def _sweep(theta: Lanes, amounts: int, distinct_words: int, work: Workspace) -> None:
    """Divide the words' `amounts` among the chosen topics: t gets theta[t] * chosen[t, w] * ratio[w] of word w."""
    by_word, by_topic, shares = work.by_word, work.by_topic, zero_tile()
    store(by_topic, THETA, 0, theta)
    for block in range(0, distinct_words, LANES):
        chosen, likelihood = tile(work.chosen, block), splat(0)
        for lane in range(LANES):
            likelihood += load(chosen, lane, 0) * by_topic[THETA, lane]
        ratio = load(by_word, amounts, block) / likelihood
        for lane in range(LANES):
            store(shares, lane, 0, load(shares, lane, 0) + load(chosen, lane, 0) * ratio)
        store(by_word, LIKELIHOOD, block, likelihood)
        store(by_word, RATIO, block, ratio)
    store(by_topic, EXPECTED, 0, row_totals(shares) * theta)


@inlined
def _share_out(distinct_words: int, work: Workspace) -> None:
    """The sweep that is learned and reported. Sharper proportions keep an article's words together."""
    theta = _proportions(work.by_topic)
    theta = theta * sqrt(sqrt(theta))
    _sweep(maximum(theta - largest(theta) * CUT, 0), COUNT, distinct_words, work)
