"""The tuned sREM kernel, which both learns and labels. docs/algorithm.md states its rules and their reasons.

One sweep over all topics picks the sixteen that an article most needs. Their word probabilities are copied into a small
table with the words across the lanes, where further sweeps cost the same whatever the number of topics.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.bags import Bags
from topicwire.operators.byte_ops import inlined
from topicwire.operators.lanes import (
    LANES,
    Floats,
    Lanes,
    aligned,
    count_above,
    lanes_kernel,
    largest,
    load,
    maximum,
    prefetch,
    smallest,
    splat,
    sqrt,
    store,
    total,
    whole_lanes,
)

PRIOR_STRENGTH = 6.0  # A topic's prior is worth this many tokens, times the root of the average topic's size.
FLAT_SHARE = 0.2  # This much of the prior is spread evenly over the words; the rest follows their frequencies.
JITTER = 0.01  # Topics start an article this unequal, which is all that tells them apart at first.
NARROW_SWEEPS = 7
DISCOUNT = 0.4  # alpha + max(n - DISCOUNT, 0) stands in for exp(digamma(alpha + n)).
CUT = 0.01  # A topic this much weaker than the article's strongest learns nothing from it.
ALPHA_SHAPE, ALPHA_RATE = 10.0, 100.0  # The Gamma prior on each alpha, as a0 - 1 and b0.
GROWTH = 0.75  # Article j weighs about j ** GROWTH, so that early mistakes fade.
HORIZON = 200_000  # From here weights grow at a constant rate, or float32 counts would outgrow what is added to them.
MAX_WEIGHT = 2.0**16
NEGLIGIBLE = 1e-9

PROGRESS = np.dtype(
    [
        ("learned", np.int64),  # Articles that had a usable word.
        ("vocabulary", np.int64),
        ("weight", np.float64),  # Of the next article. Every sum in `Statistics` is weighted.
        ("tokens", np.float64),
        ("alpha_exposure", np.float64),  # The sum of the paper's b_j.
    ]
)


class Statistics(NamedTuple):
    """Everything learned. `word_topic` has a row for each possible word, padded with zeros to whole lanes."""

    word_topic: Floats
    word_totals: Floats
    topic_totals: NDArray[np.float64]
    alpha_counts: NDArray[np.float64]  # The sums of the paper's a_jt.
    progress: NDArray[Any]  # One PROGRESS record, so that the kernel can change it.


class Results(NamedTuple):
    """Article j's topics, heaviest first, are `topics[starts[j]:starts[j + 1]]`."""

    starts: NDArray[np.int64]
    topics: NDArray[np.int64]
    weights: NDArray[np.float64]
    tokens: NDArray[np.int64]
    fits: NDArray[np.float64]


class Workspace(NamedTuple):
    """Room to work on one article. No result depends on what it held before."""

    by_word: Floats
    by_topic: Floats
    places: NDArray[np.int64]


# Rows of `by_word`. Before them come the chosen topics' word probabilities, a row each.
_PRIOR, _COUNT, _VOTE, _RATIO, _LIKELIHOOD, _WORD_ROWS = range(LANES, LANES + 6)
# Rows of `by_topic`. From _THETA on, they have one lane for each chosen topic.
_INVERSE_SIZE, _START, _DEMAND, _CONTENDER_DEMAND, _THETA, _EXPECTED, _ALPHA, _TABLES, _TOPIC_ROWS = range(9)
# Rows of `places`.
_CONTENDERS, _TIES, _ORDER, _CHOSEN, _PLACE_ROWS = range(5)

_ROUNDING = 10_000
_CLEARLY = 1.001  # An empty topic equals the stream at large, and rounding must not make it look better.
_MIXERS = 0x5851F42D4C957F2D, 0x2545F4914F6CDD1D


def new_workspace(num_topics: int, max_distinct_words: int) -> Workspace:
    width = whole_lanes(num_topics) + LANES
    return Workspace(
        by_word=aligned(np.empty, _WORD_ROWS, whole_lanes(max_distinct_words)),
        by_topic=aligned(np.zeros, _TOPIC_ROWS, width),
        places=np.empty((_PLACE_ROWS, width), np.int64),
    )


@lanes_kernel
def run(
    model: Statistics, bags: Bags, seed: int, learn_until: int, min_weight: float, work: Workspace, results: Results
) -> int:
    """Label articles in turn and return how many. Unless `learn_until` is 0, learn them, and stop at that count."""
    progress = model.progress[0]
    results.starts[0] = 0
    for article in range(len(bags.unknown)):
        start, end = bags.starts[article], bags.starts[article + 1]
        words, counts = bags.words[start:end], bags.counts[start:end]
        length, vocabulary = 0, progress.vocabulary
        for position in range(len(words)):
            length += counts[position]
            vocabulary = max(vocabulary, words[position] + 1)
        results.tokens[article] = length + bags.unknown[article]
        results.starts[article + 1] = results.starts[article]
        results.fits[article] = 0
        if not length:
            continue

        mass = _set_priors(model, words, counts, length, vocabulary, work)
        _sweep_all_topics(model, words, mass, seed, work)
        _choose_topics(model, words, work)
        _prefetch_rows(model.word_topic, bags.words[end : bags.starts[min(article + 2, len(bags.unknown))]])
        _settle(len(words), work.by_word, work.by_topic)
        _report(counts, length, mass, min_weight, work, results, article)
        if learn_until:
            progress.vocabulary = vocabulary
            _learn(model, words, length, work)
            if progress.learned == learn_until:
                return article + 1
    return len(bags.unknown)


@inlined
def _set_priors(
    model: Statistics, words: NDArray[np.int32], counts: NDArray[np.int32], length: int, size: int, work: Workspace
) -> float:
    """Fill in the words' counts and priors, and return the prior's whole mass. Both count this article in."""
    by_word, weight = work.by_word, model.progress[0].weight
    tokens = model.progress[0].tokens + weight * length
    mass: float = PRIOR_STRENGTH * math.sqrt(weight * tokens / len(model.topic_totals))
    store(by_word, _COUNT, (len(words) - 1) // LANES * LANES, splat(0))
    store(by_word, _PRIOR, (len(words) - 1) // LANES * LANES, splat(0))
    for position in range(len(words)):
        by_word[_COUNT, position] = counts[position]
        by_word[_PRIOR, position] = model.word_totals[words[position]]
    for block in range(0, len(words), LANES):
        count = load(by_word, _COUNT, block)
        frequency = load(by_word, _PRIOR, block) + count * weight
        store(by_word, _PRIOR, block, frequency * (mass * (1 - FLAT_SHARE) / tokens) + mass * FLAT_SHARE / size)
        # Words come in bursts, so repeats say less about the topic than the first use: a vote is count ** 0.75.
        store(by_word, _VOTE, block, sqrt(count * sqrt(count)))
    return mass


@inlined
def _sweep_all_topics(model: Statistics, words: NDArray[np.int32], mass: float, seed: int, work: Workspace) -> None:
    """From nearly equal proportions, find each topic's share of the votes: its demand."""
    word_topic, by_word, by_topic = model.word_topic, work.by_word, work.by_topic
    width = word_topic.shape[1]
    key = _mix(_mix(seed) + model.progress[0].learned)
    for topic in range(len(model.topic_totals)):
        by_topic[_INVERSE_SIZE, topic] = model.topic_totals[topic] + mass
        by_topic[_START, topic] = (_mix(key + topic) >> 40) & 0xFFFF
    for topic in range(len(model.topic_totals), width):
        by_topic[_INVERSE_SIZE, topic] = np.inf
    for block in range(0, width, LANES):
        inverse_size = splat(1) / load(by_topic, _INVERSE_SIZE, block)
        store(by_topic, _INVERSE_SIZE, block, inverse_size)
        store(by_topic, _START, block, (load(by_topic, _START, block) * (JITTER / 0x10000) + 1) * inverse_size)
        store(by_topic, _DEMAND, block, splat(0))

    for position in range(len(words)):
        word, prior, likelihood = words[position], by_word[_PRIOR, position], splat(0)
        for block in range(0, width, LANES):
            likelihood += (load(word_topic, word, block) + prior) * load(by_topic, _START, block)
        by_word[_RATIO, position] = by_word[_VOTE, position] / total(likelihood)
    for position in range(len(words)):
        word, prior, ratio = words[position], by_word[_PRIOR, position], by_word[_RATIO, position]
        for block in range(0, width, LANES):
            store(
                by_topic,
                _DEMAND,
                block,
                load(by_topic, _DEMAND, block) + (load(word_topic, word, block) + prior) * ratio,
            )
    for block in range(0, width, LANES):
        store(by_topic, _DEMAND, block, load(by_topic, _DEMAND, block) * load(by_topic, _START, block))


@inlined
def _mix(counter: int) -> int:
    counter *= _MIXERS[0]
    return (counter ^ (counter >> 32)) * _MIXERS[1]


@inlined
def _choose_topics(model: Statistics, words: NDArray[np.int32], work: Workspace) -> None:
    """Keep the `LANES` topics in most demand. Where there are fewer, padding with no probability fills the rest."""
    word_topic, (by_word, by_topic, places) = model.word_topic, work
    # Each lane's best reaches this bar, so nothing below it can be among the best `LANES`.
    best = splat(0)
    for block in range(0, word_topic.shape[1], LANES):
        best = maximum(best, load(by_topic, _DEMAND, block))
    bar, contenders = smallest(best), 0
    for topic in range(word_topic.shape[1]):
        places[_CONTENDERS, contenders] = topic
        by_topic[_CONTENDER_DEMAND, contenders] = by_topic[_DEMAND, topic]
        contenders += not by_topic[_DEMAND, topic] < bar
    store(by_topic, _CONTENDER_DEMAND, contenders, splat(0))
    _sort(by_topic, _CONTENDER_DEMAND, contenders, places)

    weight = model.progress[0].weight
    for lane in range(LANES):
        topic = places[_CHOSEN, lane] = places[_CONTENDERS, places[_ORDER, lane]]
        by_topic[_EXPECTED, lane] = by_topic[_DEMAND, topic]
        by_topic[_ALPHA, lane] = model.alpha_counts[min(topic, len(model.alpha_counts) - 1)]
        store(by_word, lane, (len(words) - 1) // LANES * LANES, splat(0))
    rate = model.progress[0].alpha_exposure + ALPHA_RATE * weight
    store(by_topic, _ALPHA, 0, (load(by_topic, _ALPHA, 0) + ALPHA_SHAPE * weight) / rate)
    for position in range(len(words)):
        row = word_topic[words[position]]
        for lane in range(LANES):
            by_word[lane, position] = row[np.uint64(places[_CHOSEN, lane])]
    for block in range(0, len(words), LANES):
        prior = load(by_word, _PRIOR, block)
        for lane in range(LANES):
            inverse_size = by_topic[_INVERSE_SIZE, np.uint64(places[_CHOSEN, lane])]
            store(by_word, lane, block, (load(by_word, lane, block) + prior) * inverse_size)


@inlined
def _sort(values: Floats, row: int, count: int, places: NDArray[np.int64]) -> None:
    """Put the positions of a row's values in _ORDER, largest value first. Counting ranks needs no branch."""
    for position in range(count):
        places[_TIES, position] = 0
    for position in range(count):
        rank = 0
        for block in range(0, count, LANES):
            rank += count_above(load(values, row, block), values[row, position])
        places[_ORDER, np.uint64(rank + places[_TIES, np.uint64(rank)])] = position
        places[_TIES, np.uint64(rank)] += 1


@inlined
def _prefetch_rows(word_topic: Floats, words: NDArray[np.int32]) -> None:
    for position in range(len(words)):
        for block in range(0, word_topic.shape[1], LANES):
            prefetch(word_topic, words[position], block)


@inlined
def _settle(distinct_words: int, by_word: Floats, by_topic: Floats) -> None:
    """Sweep until the proportions settle, then share out the true counts under sharpened ones."""
    for sweep in range(NARROW_SWEEPS + 1):
        theta = maximum(load(by_topic, _EXPECTED, 0) - DISCOUNT, 0) + load(by_topic, _ALPHA, 0)
        if sweep == NARROW_SWEEPS:
            theta = theta * sqrt(theta)
            theta = maximum(theta - largest(theta) * CUT, 0)
        store(by_topic, _THETA, 0, theta)
        amounts = _COUNT if sweep == NARROW_SWEEPS else _VOTE
        for block in range(0, distinct_words, LANES):
            likelihood = splat(0)
            for lane in range(LANES):
                likelihood += load(by_word, lane, block) * by_topic[_THETA, lane]
            store(by_word, _LIKELIHOOD, block, likelihood)
            store(by_word, _RATIO, block, load(by_word, amounts, block) / likelihood)
        for lane in range(LANES):
            share = splat(0)
            for block in range(0, distinct_words, LANES):
                share += load(by_word, lane, block) * load(by_word, _RATIO, block)
            by_topic[_EXPECTED, lane] = total(share)
        store(by_topic, _EXPECTED, 0, load(by_topic, _EXPECTED, 0) * theta)


@inlined
def _report(
    counts: NDArray[np.int32],
    length: int,
    mass: float,
    min_weight: float,
    work: Workspace,
    results: Results,
    article: int,
) -> None:
    by_word, by_topic, places = work
    explained, scale = 0, np.float32(_CLEARLY * total(load(by_topic, _THETA, 0)) / mass)
    for position in range(len(counts)):
        explained += counts[position] * (by_word[_LIKELIHOOD, position] > by_word[_PRIOR, position] * scale)
    results.fits[article] = _rounded(explained / results.tokens[article])

    _sort(by_topic, _EXPECTED, LANES, places)
    for rank in range(LANES):
        lane, slot = places[_ORDER, rank], results.starts[article + 1]
        weight = _rounded(by_topic[_EXPECTED, lane] / length)
        if not weight >= min_weight:
            break
        results.topics[slot], results.weights[slot] = places[_CHOSEN, lane], weight
        results.starts[article + 1] += 1


@inlined
def _rounded(share: float) -> float:
    return int(share * _ROUNDING + 0.5) / _ROUNDING


@inlined
def _learn(model: Statistics, words: NDArray[np.int32], length: int, work: Workspace) -> None:
    (by_word, by_topic, places), progress = work, model.progress[0]
    weight = progress.weight
    store(by_topic, _TABLES, 0, _tables(load(by_topic, _ALPHA, 0), load(by_topic, _EXPECTED, 0)))
    alpha_sum = len(model.alpha_counts) * ALPHA_SHAPE * weight
    for topic in range(len(model.alpha_counts)):
        alpha_sum += model.alpha_counts[topic]
    alpha_sum /= progress.alpha_exposure + ALPHA_RATE * weight
    progress.alpha_exposure += weight * largest(_tables(splat(alpha_sum), splat(length))) / alpha_sum

    for lane in range(LANES):
        if by_topic[_EXPECTED, lane] > 0:
            chosen, scale = np.uint64(places[_CHOSEN, lane]), np.float32(weight * by_topic[_THETA, lane])
            model.topic_totals[chosen] += weight * by_topic[_EXPECTED, lane]
            model.alpha_counts[chosen] += weight * by_topic[_TABLES, lane]
            for position in range(len(words)):
                share = by_word[lane, position] * by_word[_RATIO, position] * scale
                model.word_topic[np.uint32(words[position]), chosen] += share
    for position in range(len(words)):
        model.word_totals[np.uint32(words[position])] += np.float32(weight) * by_word[_COUNT, position]

    progress.tokens += weight * length
    progress.learned += 1
    progress.weight *= 1 + GROWTH / min(progress.learned, HORIZON)
    if progress.weight >= MAX_WEIGHT:
        _rescale(model)


@inlined
def _tables(alpha: Lanes, count: Lanes) -> Lanes:
    """Nearly alpha * (digamma(alpha + count) - digamma(alpha)), without libm, whose last bit differs between CPUs."""
    root = sqrt(sqrt(sqrt(count / (alpha + 0.5) + 1)))
    logarithm = (root * root - 1) * 24 / (root * (root + 4) + 1)  # Eight times the root's, by Pade.
    return count / (alpha + count) + alpha * logarithm


@inlined
def _rescale(model: Statistics) -> None:
    """Only ratios matter, so divide everything by a power of two."""
    progress = model.progress[0]
    for word in range(progress.vocabulary):
        _shrink(model.word_topic[word])
    _shrink(model.word_totals[: progress.vocabulary])
    _shrink(model.topic_totals)
    _shrink(model.alpha_counts)
    progress.weight /= MAX_WEIGHT
    progress.tokens /= MAX_WEIGHT
    progress.alpha_exposure /= MAX_WEIGHT


@inlined
def _shrink(sums: NDArray[Any]) -> None:
    # What has faded goes to zero before it can turn denormal, which would slow the arithmetic.
    for index in range(len(sums)):
        sums[index] = sums[index] / MAX_WEIGHT if sums[index] > NEGLIGIBLE * MAX_WEIGHT else 0
