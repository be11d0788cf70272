"""The tuned sREM kernel, which both learns and labels. docs/algorithm.md states its rules and their reasons.

One sweep over all topics picks the sixteen that an article most needs. Their word probabilities are copied into a small
table with the words across the lanes, where further sweeps cost the same whatever the number of topics.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.bags import Bags
from topicwire.operators.byte_ops import unsigned, wrapping_product
from topicwire.operators.jit import inlined, kernel
from topicwire.operators.lanes import (
    LANES,
    Floats,
    Lanes,
    as_tuple,
    gather,
    largest,
    load,
    maximum,
    prefetch,
    prefetch_row,
    smallest,
    splat,
    sqrt,
    store,
)
from topicwire.operators.learning import learn
from topicwire.operators.reporting import report_fit, report_topics
from topicwire.operators.srem_data import NONE, Candidates, Results, Statistics
from topicwire.operators.stories import warm_words, watch, youth
from topicwire.operators.tiles import row_totals, tile, zero_tile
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
    VOTE,
    Workspace,
    sort_row,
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

MIXERS = 0x5851F42D4C957F2D, 0x2545F4914F6CDD1D
_WORDS_AT_ONCE = 4  # They share each load of the topics' values.
_WORDS_AHEAD = 16  # A row of counts is fetched this many words before it is needed.
_ANY_DEMAND = np.finfo(np.float32).tiny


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
    _set_starts(model, mass, tuning.seed, work)
    _sweep_all_topics(model, len(words), work)
    _silence_empty_topics(model, is_learned, work)
    _choose_topics(model, work)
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
    for lane in range(2 * LANES):
        work.words[len(words) + lane] = 0
    for position in range(min(_WORDS_AHEAD, len(words))):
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
def _set_starts(model: Statistics, mass: float, seed: int, work: Workspace) -> None:
    """Each topic's weight in the first sweep. Small topics get a head start, so that few starve."""
    by_topic, width = work.by_topic, model.word_topic.shape[1]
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


@inlined
def _sweep_all_topics(model: Statistics, distinct_words: int, work: Workspace) -> None:
    """Find each topic's share of the votes, its demand."""
    word_topic, by_word, by_topic = model.word_topic, work.by_word, work.by_topic
    width = word_topic.shape[1]
    for first in range(0, distinct_words, _WORDS_AT_ONCE):
        words, priors, sums = work.words[first:], by_word[PRIOR, first:], zero_tile()
        for block in range(0, width, LANES):
            for row in range(_WORDS_AT_ONCE):
                prefetch(word_topic, words[row + _WORDS_AHEAD], block)
                likelihood = (load(word_topic, words[row], block) + priors[row]) * load(by_topic, START, block)
                store(sums, row, 0, load(sums, row, 0) + likelihood)
        store(by_word, RATIO, first, load(by_word, VOTE, first) / row_totals(sums))
        for row in range(_WORDS_AT_ONCE):
            prefetch(model.word_usage, words[row], 0)
            prefetch(model.word_heat, words[row], 0)
        for block in range(0, width, LANES):
            demand = load(by_topic, DEMAND, block)
            for row in range(_WORDS_AT_ONCE):
                demand += (load(word_topic, words[row], block) + priors[row]) * by_word[RATIO, first + row]
            store(by_topic, DEMAND, block, demand)
    for block in range(0, width, LANES):
        store(by_topic, DEMAND, block, load(by_topic, DEMAND, block) * load(by_topic, START, block))


@inlined
def _mix(counter: int) -> int:
    counter = wrapping_product(counter, MIXERS[0])
    return wrapping_product(counter ^ (counter >> 32), MIXERS[1])


@inlined
def _silence_empty_topics(model: Statistics, spare_first: bool, work: Workspace) -> None:
    """Empty topics are all alike, and would share an article evenly. One is enough, and only if it can learn."""
    any_empty = False  # Asking this first is a few vector instructions, and the answer is nearly always no.
    for topic in range(len(model.topic_totals)):
        any_empty |= not model.topic_totals[topic]
    for topic in range(len(model.topic_totals) if any_empty else 0):
        if not model.topic_totals[topic]:
            if not spare_first:
                work.by_topic[INVERSE_SIZE, topic] = work.by_topic[DEMAND, topic] = 0
            spare_first = False


@inlined
def _choose_topics(model: Statistics, work: Workspace) -> None:
    """Keep the `LANES` topics in most demand. Where there are fewer, padding with no probability fills the rest."""
    word_topic, by_topic, places = model.word_topic, work.by_topic, work.places
    # Each lane's best reaches this bar, so nothing below it can be among the best `LANES`.
    best = splat(0)
    for block in range(0, word_topic.shape[1], LANES):
        best = maximum(best, load(by_topic, DEMAND, block))
    bar, contenders = smallest(best), 0
    for topic in range(word_topic.shape[1]):
        places[CONTENDERS, unsigned(contenders)] = topic
        # With most topics empty the bar is zero, and sorting all those ties would take quadratic time.
        contenders += not by_topic[DEMAND, topic] < (bar if topic < LANES else max(bar, _ANY_DEMAND))
    for contender in range(contenders):
        by_topic[CONTENDER_DEMAND, contender] = by_topic[DEMAND, places[CONTENDERS, contender]]
    store(by_topic, CONTENDER_DEMAND, contenders, splat(0))
    sort_row(by_topic, CONTENDER_DEMAND, contenders, places)

    for lane in range(LANES):
        topic = places[CHOSEN, lane] = places[CONTENDERS, places[ORDER, lane]]
        by_topic[EXPECTED, lane] = by_topic[DEMAND, topic]
        by_topic[ALPHA, lane] = by_topic[FAVOUR, lane] = 0
        if by_topic[INVERSE_SIZE, topic]:
            by_topic[ALPHA, lane] = _alpha(model, topic)
            by_topic[FAVOUR, lane] = 1 + YOUNG_FAVOUR * youth(model, topic)
            if not model.topic_totals[topic] and model.progress[0].learned >= PATIENCE * len(model.topic_totals):
                by_topic[FAVOUR, lane] = EMPTY_FAVOUR


@inlined
def _copy_chosen(word_topic: Floats, distinct_words: int, work: Workspace) -> None:
    for block in range(0, distinct_words, LANES):
        words = as_tuple(work.words[block:], LANES)
        chosen, prior = tile(work.chosen, block), load(work.by_word, PRIOR, block)
        for lane in range(LANES):
            topic = work.places[CHOSEN, lane]
            store(chosen, lane, 0, (gather(word_topic, words, topic) + prior) * work.by_topic[INVERSE_SIZE, topic])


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
def _proportions(by_topic: Floats) -> Lanes:
    expected = load(by_topic, EXPECTED, 0)
    discount = min(DISCOUNT, MAX_DISCOUNTED * largest(expected))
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
