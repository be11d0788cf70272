"""Writes what the sweeps found for an article into the results."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.jit import inlined
from topicwire.operators.kernels.lanes import LANES, load, total
from topicwire.operators.srem.perplexity import perplexity
from topicwire.operators.srem.statistics import Results
from topicwire.operators.srem.workspace import CHOSEN, EXPECTED, LIKELIHOOD, ORDER, PRIOR, THETA, Workspace, sort_row

_ROUNDING = 10_000
_CLEARLY = 1.001  # An empty topic equals the stream at large, and rounding must not make it look better.


@inlined
def report_fit(
    counts: NDArray[np.int32], length: int, mass: float, work: Workspace, results: Results, article: int
) -> None:
    outcome = results.outcomes[article]
    outcome.fit = _rounded(_explained_tokens(counts, mass, work) / outcome.tokens)
    outcome.perplexity = _rounded(perplexity(len(counts), length, work))


@inlined
def _explained_tokens(counts: NDArray[np.int32], mass: float, work: Workspace) -> int:
    by_word, by_topic = work.by_word, work.by_topic
    explained, scale = 0, np.float32(_CLEARLY * total(load(by_topic, THETA, 0)) / mass)
    for position in range(len(counts)):
        explained += counts[position] * (by_word[LIKELIHOOD, position] > by_word[PRIOR, position] * scale)
    return explained


@inlined
def report_topics(length: int, min_weight: float, work: Workspace, results: Results, article: int) -> None:
    by_topic, places, outcome = work.by_topic, work.places, results.outcomes[article]
    sort_row(by_topic, EXPECTED, LANES, places)
    for rank in range(LANES):
        lane = places[ORDER, rank]
        weight = _rounded(by_topic[EXPECTED, lane] / length)
        if not weight >= min_weight:
            break
        topic = results.topics[outcome.last]
        topic.slot, topic.weight = places[CHOSEN, lane], weight
        outcome.last += 1


@inlined
def _rounded(share: float) -> float:
    return int(share * _ROUNDING + 0.5) / _ROUNDING
