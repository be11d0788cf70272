"""Chooses the sixteen topics among which an article is divided, and their alphas."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import unsigned
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, load, maximum, smallest, splat, store
from topicwire.operators.srem.statistics import Statistics
from topicwire.operators.srem.workspace import (
    ALPHA,
    CHOSEN,
    CONTENDER_DEMAND,
    CONTENDERS,
    DEMAND,
    EXPECTED,
    FAVOUR,
    GUIDE,
    INVERSE_SIZE,
    ORDER,
    Workspace,
    sort_row,
)

MEAN_ALPHA = 0.02  # Only alpha's shape is learned: on headlines its size runs away, and takes the topics with it.
COMMON_ALPHA = 2.5  # Added for a topic that every article uses, so that it draws the filler words from the others.
PRIOR_USES = 10.0  # Each topic's alpha starts as if this many articles had used it.
_ANY_DEMAND = np.finfo(np.float32).tiny


@inlined
def keep_best(model: Statistics, mass: float, work: Workspace) -> None:
    """Choose the `LANES` topics in most demand. Those in none, and any padding, are out of favour."""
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
        by_topic[ALPHA, lane] = by_topic[GUIDE, lane] = by_topic[FAVOUR, lane] = by_topic[INVERSE_SIZE, topic] = 0
        if by_topic[DEMAND, topic] > 0:
            by_topic[ALPHA, lane], by_topic[FAVOUR, lane] = _alpha(model, topic), 1
            by_topic[INVERSE_SIZE, topic] = np.float32(1) / np.float32(model.topic_totals[topic] + mass)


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
