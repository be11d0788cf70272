"""The tuned sREM kernel, which both learns and labels. docs/algorithm.md states its rules and their reasons.

One sweep over all topics picks the sixteen that an article most needs. Their word probabilities are copied into a small
table with the words across the lanes, where further sweeps cost the same whatever the number of topics.
"""

import math

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.bags import Bags
from topicwire.operators.byte_ops import wrapping_product
from topicwire.operators.jit import inlined, kernel
from topicwire.operators.lanes import (
    LANES,
    Floats,
    Lanes,
    count_above,
    largest,
    load,
    maximum,
    prefetch,
    smallest,
    splat,
    sqrt,
    store,
    total,
)
from topicwire.operators.learning import learn
from topicwire.operators.perplexity import perplexity
from topicwire.operators.srem_data import NONE, Candidates, Results, Statistics
from topicwire.operators.stories import warm_words, watch, youth
from topicwire.operators.workspace import (
    ALPHA,
    CHOSEN,
    CONTENDER_DEMAND,
    CONTENDERS,
    COUNT,
    DEMAND,
    EXPECTED,
    FAVOUR,
    INVERSE_SIZE,
    LIKELIHOOD,
    ORDER,
    PRIOR,
    RATIO,
    START,
    THETA,
    TIES,
    VOTE,
    Workspace,
)

PRIOR_STRENGTH = 6.5  # A topic's prior is worth this many tokens, times the root of the average topic's size.
FLAT_SHARE = 0.35  # This much of the prior is spread evenly over the words; the rest follows their frequencies.
JITTER = 0.05  # A topic's start on an article varies this much, which lets the seed choose among equals.
NARROW_SWEEPS = 7
DISCOUNT = 0.75  # alpha + max(n - DISCOUNT, 0) stands in for exp(digamma(alpha + n)).
MAX_DISCOUNTED = 0.8  # Of the largest n. A headline would otherwise lose every n, and never choose a topic.
CUT = 0.01  # A topic this much weaker than the article's strongest learns nothing from it.
MEAN_ALPHA = 0.02  # Only alpha's shape is learned: on headlines its size runs away, and takes the topics with it.
COMMON_ALPHA = 2.5  # Added for a topic that every article uses, so that it draws the filler words from the others.
YOUNG_FAVOUR = 0.27  # A newborn topic knows few of its story's words, and would lose half its articles without this.
EMPTY_FAVOUR = 2.0  # For a topic that stays empty, or half of 1,000 topics would never be used.
PATIENCE = 2  # That favour starts after this many articles for each topic.
PRIOR_USES = 10.0  # Each topic's alpha starts as if this many articles had used it.


_ROUNDING = 10_000
_CLEARLY = 1.001  # An empty topic equals the stream at large, and rounding must not make it look better.
MIXERS = 0x5851F42D4C957F2D, 0x2545F4914F6CDD1D


@kernel
def run(
    model: Statistics,
    candidates: Candidates,
    bags: Bags,
    repeats: NDArray[np.bool_],
    seed: int,
    half_life: int,
    learn_until: int,
    min_weight: float,
    work: Workspace,
    results: Results,
) -> int:
    """Label articles and return how many. Unless `learn_until` is 0, learn all but repeats, up to that count.

    It also stops after an article that sets `first_used` or `ripe`, for the caller to attend to.
    """
    progress = model.progress[0]
    results.starts[0] = 0
    for article in range(len(bags.unknown)):
        start, end = bags.starts[article], bags.starts[article + 1]
        words, counts = bags.words[start:end], bags.counts[start:end]
        length, new_tokens, vocabulary = 0, 0, progress.vocabulary
        for position in range(len(words)):
            length += counts[position]
            new_tokens += counts[position] * (words[position] >= progress.vocabulary)
            vocabulary = max(vocabulary, words[position] + 1)
        results.tokens[article] = length + bags.unknown[article]
        results.unknown[article] = new_tokens + bags.unknown[article]
        results.starts[article + 1] = results.starts[article]
        results.fits[article] = results.perplexities[article] = 0
        is_learned = learn_until > 0 and not repeats[article]
        progress.articles += is_learned
        results.articles[article] = progress.articles
        if not length:
            continue

        mass = _set_priors(model, words, counts, length, vocabulary, work)
        _sweep_all_topics(model, words, mass, seed, work)
        _silence_empty_topics(model, is_learned, work)
        _choose_topics(model, words, work)
        _prefetch_rows(model.word_topic, bags.words[end : bags.starts[min(article + 2, len(bags.unknown))]])
        for _ in range(NARROW_SWEEPS):
            _sweep(_proportions(work.by_topic), VOTE, len(words), work)
        results.fits[article] = _rounded(_explained_tokens(counts, mass, work) / results.tokens[article])
        results.perplexities[article] = _rounded(perplexity(counts, length, work))
        _share_out(len(words), work)
        _report(length, min_weight, work, results, article)
        if is_learned:
            progress.vocabulary = vocabulary
            novelty = warm_words(model, words, work)
            learn(model, words, length, half_life, work)
            watch(model, candidates, words, counts, novelty, mass, work)
            if progress.learned >= learn_until or progress.first_used != NONE or progress.ripe != NONE:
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
    store(by_word, COUNT, (len(words) - 1) // LANES * LANES, splat(0))
    store(by_word, PRIOR, (len(words) - 1) // LANES * LANES, splat(0))
    for position in range(len(words)):
        by_word[COUNT, position] = counts[position]
        by_word[PRIOR, position] = model.word_totals[words[position]]
    for block in range(0, len(words), LANES):
        count = load(by_word, COUNT, block)
        frequency = load(by_word, PRIOR, block) + count * weight
        store(by_word, PRIOR, block, frequency * (mass * (1 - FLAT_SHARE) / tokens) + mass * FLAT_SHARE / size)
        # Words come in bursts, so repeats say less about the topic than the first use: a vote is count ** 0.75.
        store(by_word, VOTE, block, sqrt(count * sqrt(count)))
    return mass


@inlined
def _sweep_all_topics(model: Statistics, words: NDArray[np.int32], mass: float, seed: int, work: Workspace) -> None:
    """Find each topic's share of the votes, its demand. Small topics get a head start, so that few starve."""
    word_topic, by_word, by_topic = model.word_topic, work.by_word, work.by_topic
    width = word_topic.shape[1]
    key = _mix(_mix(seed) + model.progress[0].learned)
    for topic in range(len(model.topic_totals)):
        by_topic[INVERSE_SIZE, topic] = model.topic_totals[topic] + mass
        by_topic[START, topic] = (_mix(key + topic) >> 40) & 0xFFFF
    for topic in range(len(model.topic_totals), width):
        by_topic[INVERSE_SIZE, topic] = np.inf
    for block in range(0, width, LANES):
        inverse_size = splat(1) / load(by_topic, INVERSE_SIZE, block)
        store(by_topic, INVERSE_SIZE, block, inverse_size)
        theta = (load(by_topic, START, block) * (JITTER / 0x10000) + 1) * (inverse_size * mass)
        store(by_topic, START, block, theta * inverse_size)
        store(by_topic, DEMAND, block, splat(0))

    for position in range(len(words)):
        word, prior, likelihood = words[position], by_word[PRIOR, position], splat(0)
        for block in range(0, width, LANES):
            likelihood += (load(word_topic, word, block) + prior) * load(by_topic, START, block)
        by_word[RATIO, position] = by_word[VOTE, position] / total(likelihood)
    for position in range(len(words)):
        word, prior, ratio = words[position], by_word[PRIOR, position], by_word[RATIO, position]
        for block in range(0, width, LANES):
            store(
                by_topic,
                DEMAND,
                block,
                load(by_topic, DEMAND, block) + (load(word_topic, word, block) + prior) * ratio,
            )
    for block in range(0, width, LANES):
        store(by_topic, DEMAND, block, load(by_topic, DEMAND, block) * load(by_topic, START, block))


@inlined
def _mix(counter: int) -> int:
    counter = wrapping_product(counter, MIXERS[0])
    return wrapping_product(counter ^ (counter >> 32), MIXERS[1])


@inlined
def _silence_empty_topics(model: Statistics, spare_first: bool, work: Workspace) -> None:
    """Empty topics are all alike, and would share an article evenly. One is enough, and only if it can learn."""
    for topic in range(len(model.topic_totals)):
        if not model.topic_totals[topic]:
            if not spare_first:
                work.by_topic[INVERSE_SIZE, topic] = work.by_topic[DEMAND, topic] = 0
            spare_first = False


@inlined
def _choose_topics(model: Statistics, words: NDArray[np.int32], work: Workspace) -> None:
    """Keep the `LANES` topics in most demand. Where there are fewer, padding with no probability fills the rest."""
    word_topic, (by_word, by_topic, places) = model.word_topic, work
    # Each lane's best reaches this bar, so nothing below it can be among the best `LANES`.
    best = splat(0)
    for block in range(0, word_topic.shape[1], LANES):
        best = maximum(best, load(by_topic, DEMAND, block))
    bar, contenders = smallest(best), 0
    for topic in range(word_topic.shape[1]):
        places[CONTENDERS, contenders] = topic
        by_topic[CONTENDER_DEMAND, contenders] = by_topic[DEMAND, topic]
        contenders += not by_topic[DEMAND, topic] < bar
    store(by_topic, CONTENDER_DEMAND, contenders, splat(0))
    _sort(by_topic, CONTENDER_DEMAND, contenders, places)

    for lane in range(LANES):
        topic = places[CHOSEN, lane] = places[CONTENDERS, places[ORDER, lane]]
        by_topic[EXPECTED, lane] = by_topic[DEMAND, topic]
        by_topic[ALPHA, lane] = by_topic[FAVOUR, lane] = 0
        if by_topic[INVERSE_SIZE, topic]:
            by_topic[ALPHA, lane] = _alpha(model, topic)
            by_topic[FAVOUR, lane] = 1 + YOUNG_FAVOUR * youth(model, topic)
            if not model.topic_totals[topic] and model.progress[0].learned >= PATIENCE * len(model.topic_totals):
                by_topic[FAVOUR, lane] = EMPTY_FAVOUR
        store(by_word, lane, (len(words) - 1) // LANES * LANES, splat(0))
    for position in range(len(words)):
        row = word_topic[words[position]]
        for lane in range(LANES):
            by_word[lane, position] = row[np.uint64(places[CHOSEN, lane])]
    for block in range(0, len(words), LANES):
        prior = load(by_word, PRIOR, block)
        for lane in range(LANES):
            inverse_size = by_topic[INVERSE_SIZE, np.uint64(places[CHOSEN, lane])]
            store(by_word, lane, block, (load(by_word, lane, block) + prior) * inverse_size)


@inlined
def _alpha(model: Statistics, topic: int) -> float:
    progress, num_topics = model.progress[0], len(model.topic_uses)
    prior_uses = PRIOR_USES * progress.weight
    shape = (model.topic_uses[topic] + prior_uses) / (progress.uses / num_topics + prior_uses)
    reach = model.topic_uses[topic] / (progress.weighted_articles + prior_uses * num_topics)
    return float(MEAN_ALPHA * shape + COMMON_ALPHA * reach * reach)


@kernel
def fill_alpha(model: Statistics, alpha: NDArray[np.float64]) -> None:
    for topic in range(len(alpha)):
        alpha[topic] = _alpha(model, topic)


@inlined
def _sort(values: Floats, row: int, count: int, places: NDArray[np.int64]) -> None:
    """Put the positions of a row's values in ORDER, largest value first. Counting ranks needs no branch."""
    for position in range(count):
        places[TIES, position] = 0
    for position in range(count):
        rank = 0
        for block in range(0, count, LANES):
            rank += count_above(load(values, row, block), values[row, position])
        places[ORDER, np.uint64(rank + places[TIES, np.uint64(rank)])] = position
        places[TIES, np.uint64(rank)] += 1


@inlined
def _prefetch_rows(word_topic: Floats, words: NDArray[np.int32]) -> None:
    for position in range(len(words)):
        for block in range(0, word_topic.shape[1], LANES):
            prefetch(word_topic, words[position], block)


@inlined
def _proportions(by_topic: Floats) -> Lanes:
    expected = load(by_topic, EXPECTED, 0)
    discount = min(DISCOUNT, MAX_DISCOUNTED * largest(expected))
    return (maximum(expected - discount, 0) + load(by_topic, ALPHA, 0)) * load(by_topic, FAVOUR, 0)


@inlined
def _sweep(theta: Lanes, amounts: int, distinct_words: int, work: Workspace) -> None:
    """Divide the words' `amounts` among the chosen topics: t gets theta[t] * by_word[t, w] * ratio[w] of word w."""
    by_word, by_topic, _ = work
    store(by_topic, THETA, 0, theta)
    for block in range(0, distinct_words, LANES):
        likelihood = splat(0)
        for lane in range(LANES):
            likelihood += load(by_word, lane, block) * by_topic[THETA, lane]
        store(by_word, LIKELIHOOD, block, likelihood)
        store(by_word, RATIO, block, load(by_word, amounts, block) / likelihood)
    for lane in range(LANES):
        share = splat(0)
        for block in range(0, distinct_words, LANES):
            share += load(by_word, lane, block) * load(by_word, RATIO, block)
        by_topic[EXPECTED, lane] = total(share)
    store(by_topic, EXPECTED, 0, load(by_topic, EXPECTED, 0) * theta)


@inlined
def _explained_tokens(counts: NDArray[np.int32], mass: float, work: Workspace) -> int:
    by_word, by_topic, _ = work
    explained, scale = 0, np.float32(_CLEARLY * total(load(by_topic, THETA, 0)) / mass)
    for position in range(len(counts)):
        explained += counts[position] * (by_word[LIKELIHOOD, position] > by_word[PRIOR, position] * scale)
    return explained


@inlined
def _share_out(distinct_words: int, work: Workspace) -> None:
    """The sweep that is learned and reported. Sharper proportions keep an article's words together."""
    theta = _proportions(work.by_topic)
    theta = theta * sqrt(sqrt(theta))
    _sweep(maximum(theta - largest(theta) * CUT, 0), COUNT, distinct_words, work)


@inlined
def _report(length: int, min_weight: float, work: Workspace, results: Results, article: int) -> None:
    _, by_topic, places = work
    _sort(by_topic, EXPECTED, LANES, places)
    for rank in range(LANES):
        lane, slot = places[ORDER, rank], results.starts[article + 1]
        weight = _rounded(by_topic[EXPECTED, lane] / length)
        if not weight >= min_weight:
            break
        results.topics[slot], results.weights[slot] = places[CHOSEN, lane], weight
        results.starts[article + 1] += 1


@inlined
def _rounded(share: float) -> float:
    return int(share * _ROUNDING + 0.5) / _ROUNDING
