"""The sweep over all topics that chooses the sixteen which an article most needs, and their alphas."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import unsigned, wrapping_product
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, load, maximum, prefetch, smallest, splat, store
from topicwire.operators.kernels.tiles import row_totals, zero_tile
from topicwire.operators.srem.statistics import Statistics
from topicwire.operators.srem.stories import youth
from topicwire.operators.srem.workspace import (
    ALPHA,
    CHOSEN,
    CONTENDER_DEMAND,
    CONTENDERS,
    DEMAND,
    EXPECTED,
    FAVOUR,
    INVERSE_SIZE,
    ORDER,
    PRIOR,
    RATIO,
    START,
    VOTE,
    Workspace,
    sort_row,
)

JITTER = 0.05  # A topic's start on an article varies this much, which lets the seed choose among equals.
MEAN_ALPHA = 0.02  # Only alpha's shape is learned: on headlines its size runs away, and takes the topics with it.
COMMON_ALPHA = 2.5  # Added for a topic that every article uses, so that it draws the filler words from the others.
YOUNG_FAVOUR = 0.27  # A newborn topic knows few of its story's words, and would lose half its articles without this.
EMPTY_FAVOUR = 2.0  # For a topic that stays empty, or half of 1,000 topics would never be used.
PATIENCE = 2  # That favour starts after this many articles for each topic.
PRIOR_USES = 10.0  # Each topic's alpha starts as if this many articles had used it.

MIXERS = 0x5851F42D4C957F2D, 0x2545F4914F6CDD1D
_WORDS_AT_ONCE = 4  # They share each load of the topics' values.
WORDS_AHEAD = 16  # A row of counts is fetched this many words before it is needed.
_ANY_DEMAND = np.finfo(np.float32).tiny


@inlined
def choose_topics(
    model: Statistics, distinct_words: int, mass: float, seed: int, is_learned: bool, work: Workspace
) -> None:
    _set_starts(model, mass, seed, work)
    _sweep_all_topics(model, distinct_words, work)
    _silence_empty_topics(model, is_learned, work)
    _keep_best(model, work)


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
                prefetch(word_topic, words[row + WORDS_AHEAD], block)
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
def _keep_best(model: Statistics, work: Workspace) -> None:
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
