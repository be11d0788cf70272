"""Makes a topic of a story, with any that are akin to it, once they have shown a subject that no topic covers."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.labels import relabel
from topicwire.operators.clusters.profiles import COSINE, column_of, open_slot
from topicwire.operators.clusters.state import NONE, SLOT_MASK, Clusters
from topicwire.operators.clusters.terms import offer_terms, pour
from topicwire.operators.kernels.byte_ops import Bytes, trailing_zeros, without_lowest
from topicwire.operators.kernels.jit import inlined, spliced
from topicwire.operators.kernels.lanes import LANES, Floats, above, count_above, largest, load, maximum, splat
from topicwire.operators.srem.learning import hand_down, seed_word
from topicwire.operators.srem.statistics import Statistics
from topicwire.operators.stories.following import Stories
from topicwire.operators.text.weighing import TELLING_HEADLINE, Keywords
from topicwire.operators.topics.state import Topics

COVERED = 0.2  # An article with such a cosine to its topic needs no other.
# While there are few, a topic may hold several subjects. One that gains this much leaves it, even though it is covered.
FEW_TOPICS = 32
SPLITTING_GAIN = 0.3
NEAR = 0.16  # One founder must be this near, since many faint likenesses add up by chance.
AKIN, AKIN_SHARE = 0.04, 0.3  # Stories may join in a birth from this cosine, and this share of the nearest one's.
MIN_ARTICLES = 3
STORY_ARTICLES = 3  # A story's gain counts for this many of its articles at most.
# What a birth must gain in cosines. The bar rises from the first to the second as topics come to fill
# the slots, or `MANY_TOPICS` if there are fewer.
FIRST_GAIN, LAST_GAIN = 0.05, 1.5
MANY_TOPICS = 400
DISPLACING = 0.3  # With no slot free, a birth displaces a topic that has under this share of its founders' activity.
NEWBORN_ACTIVITY = 5.0
NEWBORN_COVER = 0.3


@inlined
def slot_for_birth(
    topics: Topics,
    stories: Stories,
    matches: Floats,
    keywords: Keywords,
    cover: float,
    has_topic: bool,
    founders: NDArray[np.bool_],
) -> int:
    """Mark the stories that would found a topic with this article, and return the slot that they earn, or NONE.

    `cover` is the article's cosine with its nearest topic.
    """
    live = 0
    for block in range(0, topics.clusters.scales.shape[1], LANES):
        live += count_above(load(topics.clusters.scales, 0, block), 0)
    is_split = has_topic and cover >= COVERED
    if is_split and live >= FEW_TOPICS:
        return NONE
    fullness = live / max(len(topics.clusters.slots), MANY_TOPICS)
    bar = SPLITTING_GAIN if is_split else FIRST_GAIN + (LAST_GAIN - FIRST_GAIN) * fullness * fullness
    gain, articles, activity = _find_founders(stories, matches, cover, founders)
    if articles < MIN_ARTICLES or gain < bar or not _shares_headline(stories.clusters, keywords, founders):
        return NONE
    clusters, found, least = topics.clusters, NONE, activity * DISPLACING
    for slot in range(len(clusters.slots)):
        own_activity = clusters.slots[slot].activity if clusters.scales[0, slot] else -1.0
        if own_activity < least and not topics.is_held[slot]:
            found, least = slot, own_activity
    return found


@inlined
def _find_founders(
    stories: Stories, matches: Floats, cover: float, founders: NDArray[np.bool_]
) -> tuple[float, int, float]:
    """Mark the stories that are nearer to an article than it and they are to any topic.

    Returns how much nearer they are in all, and their articles and activity with this one.
    """
    gain, articles, activity, is_near = 0.0, 1, 1.0, False
    for slot in range(len(founders)):
        founders[slot] = False
    nearest = splat(0)
    for block in range(0, len(founders), LANES):
        nearest = maximum(nearest, load(matches, COSINE, block))
    bar = max(AKIN, AKIN_SHARE * largest(nearest), cover)
    for block in range(0, len(founders), LANES):
        lanes = above(load(matches, COSINE, block), bar)
        while lanes:
            slot, lanes = block + trailing_zeros(lanes), without_lowest(lanes)
            story = stories.clusters.slots[slot]
            nearer = matches[COSINE, slot] - max(cover, stories.records[slot].cover)
            if nearer > 0 and story.articles:
                founders[slot], is_near = True, is_near or matches[COSINE, slot] >= NEAR
                gain += nearer * min(story.articles, STORY_ARTICLES)
                articles, activity = articles + story.articles, activity + min(story.activity, story.articles)
    return gain * is_near, articles, activity


@inlined
def _shares_headline(stories: Clusters, keywords: Keywords, founders: NDArray[np.bool_]) -> bool:
    """Articles whose headlines have nothing in common are alike by some accident, and there is no label for them."""
    for word in keywords.words[: keywords.in_headline]:
        for cell in stories.cells[word]:
            slot = cell.tag & SLOT_MASK
            if cell.mentions and founders[slot] and stories.tags[slot] == cell.tag:
                return True
    return keywords.in_headline < TELLING_HEADLINE


@spliced
def give_birth(
    topics: Topics,
    slot: int,
    stories: Stories,
    matches: Floats,
    founders: NDArray[np.bool_],
    headline: NDArray[Any],
    model: Statistics,
    length: int,
    text: Bytes,
    poured: NDArray[np.int32],
) -> None:
    """Put the sum of the founders in the slot. `length` is that of their last article, which sREM takes as usual."""
    clusters, words = topics.clusters, model.progress[0].vocabulary
    open_slot(clusters, slot, words)
    count = pour(stories.clusters, founders, clusters, slot, poured[:words])
    offer_terms(clusters, slot, headline)
    relabel(clusters, slot, True, text)
    clusters.slots[slot].activity = max(clusters.slots[slot].articles, NEWBORN_ACTIVITY)
    topics.backgrounds[0, slot] = 0
    for story in range(len(founders)):
        if founders[story]:
            record = stories.records[story]
            record.cover = max(record.cover, matches[COSINE, story], NEWBORN_COVER)
    hand_down(model, slot, slot)
    for word in poured[:count]:
        weight = clusters.cells[word, column_of(clusters, slot, word)].weight
        seed_word(model, slot, word, weight * math.sqrt(length))
