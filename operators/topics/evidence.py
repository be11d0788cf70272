"""Weighs the evidence for each topic in an article, and lets the topic that leads it learn from it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.labels import relabel
from topicwire.operators.clusters.profiles import COSINE, LARGEST_PART, add_keywords, fade
from topicwire.operators.clusters.state import NONE
from topicwire.operators.clusters.terms import offer_terms
from topicwire.operators.kernels.byte_ops import Bytes
from topicwire.operators.kernels.jit import inlined, spliced
from topicwire.operators.kernels.lanes import LANES, Floats, load, splat, store, total
from topicwire.operators.srem.choosing import keep_best
from topicwire.operators.srem.statistics import Statistics
from topicwire.operators.srem.workspace import CHOSEN, DEMAND, EXPECTED, FAVOUR, GUIDE, ORDER, Workspace, sort_row
from topicwire.operators.text.weighing import Keywords
from topicwire.operators.topics.state import Topics

# A topic's support is its cosine, less these shares of what one word gives, and of what any article would.
ONE_WORD_DISCOUNT, BACKGROUND_DISCOUNT = 0.5, 0.5
MIN_SUPPORT = 0.075  # An article bears a topic out from here.
HELD_FACTOR = 1.5  # A topic that an editor has named or pinned needs this much more to learn.
CONTENDER_SHARE = 0.2  # A topic with less than this share of the best cosine gets none of the article's words.
GUIDANCE = 0.15  # sREM starts as if this share of the article's tokens had gone to the topics by their support.
ENOUGH_TOPICS = 400  # With fewer, sREM's counts learn from weaker support, since they must still cover the stream.
MEMORY = 250  # A topic's profile fades over this many of its own articles.
BACKGROUND_ARTICLES = 500
SUPPORT, WEIGHT, EVIDENCE_ROWS = range(3)  # Rows of a table with a lane for each chosen topic.
_START = 1.75  # sREM's first guess at every chosen topic's tokens.

SLOT_WEIGHT = np.dtype([("slot", np.int64), ("weight", np.float64)])
_ROUNDING = 10_000


@inlined
def choose_topics(
    topics: Topics, matches: Floats, model: Statistics, length: int, mass: float, work: Workspace, evidence: Floats
) -> None:
    """Give sREM the topics with the highest cosines, and guide it by their support."""
    for block in range(0, topics.backgrounds.shape[1], LANES):
        store(work.by_topic, DEMAND, block, load(matches, COSINE, block))
    keep_best(model, mass, work)
    for lane in range(LANES):
        slot = work.places[CHOSEN, lane]
        discount = ONE_WORD_DISCOUNT * matches[LARGEST_PART, slot] + BACKGROUND_DISCOUNT * topics.backgrounds[0, slot]
        work.by_topic[FAVOUR, lane] *= (
            matches[COSINE, slot] >= CONTENDER_SHARE * matches[COSINE, work.places[CHOSEN, 0]]
        )
        evidence[SUPPORT, lane] = max(matches[COSINE, slot] - discount, 0.0) * work.by_topic[FAVOUR, lane]
    square = load(evidence, SUPPORT, 0) * load(evidence, SUPPORT, 0)
    pull = total(square * square)
    store(evidence, WEIGHT, 0, square * square)
    store(work.by_topic, GUIDE, 0, square * square / pull * (GUIDANCE * length) if pull > 1e-30 else splat(0))
    store(work.by_topic, EXPECTED, 0, load(work.by_topic, FAVOUR, 0) * _START)


@inlined
def weigh_topics(work: Workspace, evidence: Floats) -> int:
    """A weight is the support to the fourth power, times sREM's share. Returns the leading lane, or NONE."""
    weights = load(evidence, WEIGHT, 0) * load(work.by_topic, EXPECTED, 0)
    store(evidence, WEIGHT, 0, weights / total(weights) if total(weights) > 1e-30 else splat(0))
    sort_row(evidence, WEIGHT, LANES, work.places)
    lane = np.int64(work.places[ORDER, 0])
    return int(lane if evidence[SUPPORT, lane] >= MIN_SUPPORT and evidence[WEIGHT, lane] > 0 else NONE)


@inlined
def list_topics(work: Workspace, evidence: Floats, min_weight: float, min_support: float, listed: NDArray[Any]) -> int:
    """List the topics that reach both bars, heaviest first, and return how many."""
    count = 0
    for rank in range(LANES):
        lane = work.places[ORDER, rank]
        weight = rounded(evidence[WEIGHT, lane])
        if weight >= min_weight and evidence[SUPPORT, lane] >= min_support:
            listed[count].slot, listed[count].weight = work.places[CHOSEN, lane], weight
            count += 1
    return count


@inlined
def rounded(share: float) -> float:
    return int(share * _ROUNDING + 0.5) / _ROUNDING


@inlined
def note_background(topics: Topics, matches: Floats, leader: int, articles: int) -> None:
    own = topics.backgrounds[0, max(leader, 0)]
    for block in range(0, topics.backgrounds.shape[1], LANES):
        # The small addition keeps the mean from turning denormal.
        usual, cosine = load(topics.backgrounds, 0, block), load(matches, COSINE, block) + 1e-9
        store(topics.backgrounds, 0, block, usual + (cosine - usual) * (1 / min(articles + 1, BACKGROUND_ARTICLES)))
    if leader != NONE:
        topics.backgrounds[0, leader] = own


@inlined
def credit_topics(topics: Topics, work: Workspace, evidence: Floats, lead: int) -> None:
    topics.clusters.slots[work.places[CHOSEN, lead]].activity += 1
    for lane in range(LANES):
        if evidence[SUPPORT, lane] >= MIN_SUPPORT:
            topics.period[work.places[CHOSEN, lane]] += evidence[WEIGHT, lane]


@inlined
def lessons(topics: Topics, slot: int, support: float) -> tuple[bool, bool]:
    """Whether sREM's counts, and whether the profile, learn from an article whose nearest topic has this support."""
    bar = MIN_SUPPORT * (HELD_FACTOR if topics.is_held[slot] else 1.0)
    return support >= bar * min(len(topics.period) / ENOUGH_TOPICS, 1.0), support >= bar


@spliced
def teach_topic(
    topics: Topics, slot: int, keywords: Keywords, headline: NDArray[Any], story_articles: int, words: int, text: Bytes
) -> bool:
    """Add an article to the topic that leads it. Returns whether the label changed.

    Each further article of one story counts for less, so that no event takes a topic over. A topic that an editor
    holds forgets nothing.
    """
    clusters, cluster = topics.clusters, topics.clusters.slots[slot]
    cluster.articles += 1
    if not topics.is_held[slot]:
        fade(clusters, slot, 1 / MEMORY, words)
    add_keywords(clusters, slot, keywords, 1 / math.sqrt(story_articles))
    offer_terms(clusters, slot, headline)
    return relabel(clusters, slot, cluster.articles & (cluster.articles - 1) == 0, text)
