"""The tuned sREM kernel, which both learns and labels. docs/algorithm.md states its rules and their reasons.

One sweep over all topics picks the sixteen that an article most needs. Their word probabilities are copied into a small
table with the words across the lanes, where further sweeps cost the same whatever the number of topics.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.jit import inlined, kernel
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
    prefetch_row,
    splat,
    sqrt,
    store,
)
from topicwire.operators.kernels.tiles import row_totals, tile, zero_tile
from topicwire.operators.srem.choosing import WORDS_AHEAD, choose_topics
from topicwire.operators.srem.learning import learn
from topicwire.operators.srem.reporting import report_fit, report_topics
from topicwire.operators.srem.statistics import NONE, Candidates, Results, Statistics
from topicwire.operators.srem.stories import warm_words, watch
from topicwire.operators.srem.workspace import (
    ALPHA,
    CHOSEN,
    COUNT,
    EXPECTED,
    FAVOUR,
    INVERSE_SIZE,
    LIKELIHOOD,
    PRIOR,
    RATIO,
    THETA,
    VOTE,
    Workspace,
)
from topicwire.operators.text.bags import Bags

PRIOR_STRENGTH = 6.5  # A topic's prior is worth this many tokens, times the root of the average topic's size.
FLAT_SHARE = 0.35  # This much of the prior is spread evenly over the words; the rest follows their frequencies.
NARROW_SWEEPS = 7
DISCOUNT = 0.75  # alpha + max(n - DISCOUNT, 0) stands in for exp(digamma(alpha + n)).
MAX_DISCOUNTED = 0.8  # Of the largest n. A headline would otherwise lose every n, and never choose a topic.
CUT = 0.01  # A topic this much weaker than the article's strongest learns nothing from it.


class Tuning(NamedTuple):
    seed: int
    half_life: int


@kernel
def run(
    model: Statistics,
    candidates: Candidates,
    tuning: Tuning,
    bags: Bags,
    first: int,
    is_learning: bool,
    min_weight: float,
    work: Workspace,
    results: Results,
) -> int:
    """`take_article` for the bags from number `first` on, until the model `needs_attention`. Returns the next."""
    for article in range(first, len(bags.unknown)):
        start, end = bags.starts[article], bags.starts[article + 1]
        # The sum widens the last to the type that the engine passes, so that `take_article` is compiled once.
        bag = bags.words[start:end], bags.counts[start:end], bags.unknown[article] + 0
        take_article(model, candidates, tuning, bag, is_learning, min_weight, work, results, article)
        if is_learning and needs_attention(model):
            return article + 1
    return len(bags.unknown)


@inlined
def needs_attention(model: Statistics) -> bool:
    """Whether the last article set `first_used` or `ripe`, which the caller must take before the next is learned."""
    return bool(model.progress[0].first_used != NONE or model.progress[0].ripe != NONE)


@inlined
def take_article(
    model: Statistics,
    candidates: Candidates,
    tuning: Tuning,
    bag: tuple[NDArray[np.int32], NDArray[np.int32], int],
    is_learned: bool,
    min_weight: float,
    work: Workspace,
    results: Results,
    article: int,
) -> None:
    """Label a bag of words, counts and unknown tokens as number `article` of the results, and perhaps learn it."""
    (words, counts, unknown), progress, outcome = bag, model.progress[0], results.outcomes[article]
    length, new_tokens, vocabulary = _read_article(model, words, counts, work)
    progress.articles += is_learned
    outcome.first = outcome.last = results.outcomes[article - 1].last if article else 0
    outcome.tokens, outcome.unknown, outcome.articles = length + unknown, new_tokens + unknown, progress.articles
    outcome.fit = outcome.perplexity = 0
    if not length:
        return

    mass = _set_priors(model, len(words), length, vocabulary, work)
    choose_topics(model, len(words), mass, tuning.seed, is_learned, work)
    _copy_chosen(model.word_topic, len(words), work)
    for _ in range(NARROW_SWEEPS):
        _sweep(_proportions(work.by_topic), VOTE, len(words), work)
    report_fit(counts, length, mass, work, results, article)
    _share_out(len(words), work)
    report_topics(length, min_weight, work, results, article)
    if is_learned:
        progress.vocabulary = vocabulary
        novelty = warm_words(model, words, work)
        learn(model, words, length, tuning.half_life, work)
        watch(model, candidates, words, counts, novelty, mass, work)


@inlined
def _read_article(
    model: Statistics, words: NDArray[np.int32], counts: NDArray[np.int32], work: Workspace
) -> tuple[int, int, int]:
    """Fill in the words, their counts and totals. Returns the tokens, the new ones, and the vocabulary with those."""
    known = vocabulary = model.progress[0].vocabulary
    length = new_tokens = 0
    for position in range(len(words)):
        word, count = words[position], counts[position]
        work.words[position], work.by_word[COUNT, position] = word, count
        work.by_word[PRIOR, position] = model.word_totals[np.uint32(word)]
        length += count
        new_tokens += count * (word >= known)
        vocabulary = max(vocabulary, word + 1)
    store(work.by_word, COUNT, len(words), splat(0))
    store(work.by_word, PRIOR, len(words), splat(0))
    # As far as the first sweep looks ahead.
    for lane in range(2 * LANES):
        work.words[len(words) + lane] = 0
    for position in range(min(WORDS_AHEAD, len(words))):
        prefetch_row(model.word_topic, words[position])
    return length, new_tokens, vocabulary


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
    for block in range(0, distinct_words, LANES):
        words = as_tuple(work.words[block:], LANES)
        chosen, prior = tile(work.chosen, block), load(work.by_word, PRIOR, block)
        for lane in range(LANES):
            topic = work.places[CHOSEN, lane]
            store(chosen, lane, 0, (gather(word_topic, words, topic) + prior) * work.by_topic[INVERSE_SIZE, topic])


@inlined
def _proportions(by_topic: Floats) -> Lanes:
    expected = load(by_topic, EXPECTED, 0)
    # The CPU guesses the answer, and need not wait for the largest.
    discount = DISCOUNT if above(expected, DISCOUNT / MAX_DISCOUNTED) else MAX_DISCOUNTED * largest(expected)
    return (maximum(expected - discount, 0) + load(by_topic, ALPHA, 0)) * load(by_topic, FAVOUR, 0)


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
