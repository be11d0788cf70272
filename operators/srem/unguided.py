"""sREM on word ids alone, for an archive: one sweep over all topics finds those that an article most needs."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import wrapping_product
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, load, prefetch, splat, store
from topicwire.operators.kernels.tiles import row_totals, zero_tile
from topicwire.operators.srem.choosing import keep_best
from topicwire.operators.srem.learning import count_article, learn_topics
from topicwire.operators.srem.statistics import Statistics
from topicwire.operators.srem.sweeps import divide, read_bag
from topicwire.operators.srem.workspace import (
    CHOSEN,
    DEMAND,
    EXPECTED,
    FAVOUR,
    INVERSE_SIZE,
    PRIOR,
    RATIO,
    START,
    VOTE,
    Workspace,
)
from topicwire.operators.text.bags import Bags

JITTER = 0.05  # A topic's start on an article varies this much, which lets the seed choose among equals.
EMPTY_FAVOUR = 2.0  # For a topic that stays empty, or half of 1,000 topics would never be used.
PATIENCE = 2  # That favour starts after this many articles for each topic.

MIXERS = 0x5851F42D4C957F2D, 0x2545F4914F6CDD1D
_WORDS_AT_ONCE = 4  # They share each load of the topics' values.
WORDS_AHEAD = 16  # A row of counts is fetched this many words before it is needed.


@kernel
def run(
    model: Statistics,
    bags: Bags,
    seed: int,
    half_life: int,
    is_learning: bool,
    work: Workspace,
    amounts: NDArray[np.float64],
) -> None:
    """Divide each article among the topics, add its shares to `amounts`, and perhaps learn it."""
    for article in range(len(bags.unknown)):
        start, end = bags.starts[article], bags.starts[article + 1]
        if start == end:
            continue
        words = bags.words[start:end]
        length, mass = read_bag(model, words, bags.counts[start:end], work)
        _set_starts(model, mass, seed, work)
        _sweep_all_topics(model, len(words), work)
        _silence_empty_topics(model, is_learning, work)
        keep_best(model, mass, work)
        _favour_empty_topics(model, work)
        divide(model, len(words), length, mass, work)
        for lane in range(LANES):
            if work.by_topic[FAVOUR, lane]:
                amounts[work.places[CHOSEN, lane]] += work.by_topic[EXPECTED, lane] / length
        if is_learning:
            learn_topics(model, len(words), work)
            count_article(model, words, length, half_life, work)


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
                work.by_topic[DEMAND, topic] = 0
            spare_first = False


@inlined
def _favour_empty_topics(model: Statistics, work: Workspace) -> None:
    for lane in range(LANES if model.progress[0].learned >= PATIENCE * len(model.topic_totals) else 0):
        if work.by_topic[FAVOUR, lane] and not model.topic_totals[work.places[CHOSEN, lane]]:
            work.by_topic[FAVOUR, lane] = EMPTY_FAVOUR
