"""Makes a topic of a story, with any that are akin to it, once they have shown a subject that no topic covers."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.labels import relabel
from topicwire.operators.clusters.profiles import COSINE, column_of, open_slot
from topicwire.operators.clusters.state import NONE
from topicwire.operators.clusters.terms import offer_terms, pour
from topicwire.operators.kernels.byte_ops import Bytes, trailing_zeros, without_lowest
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, Floats, above, load
from topicwire.operators.srem.learning import hand_down, seed_word
from topicwire.operators.srem.statistics import Statistics
from topicwire.operators.stories.following import Stories
from topicwire.operators.topics.state import Topics

COVERED = 0.17  # An article with such a cosine to its topic needs no other.
AKIN = 0.07  # Stories from this cosine may join in a birth.
MIN_ARTICLES = 3
STORY_ARTICLES = 3  # A story's gain counts for this many of its articles at most.
# What a birth must gain in cosines. The bar rises from the first to the second as the slots fill.
FIRST_GAIN, LAST_GAIN = 0.25, 1.25
NEWBORN_ACTIVITY = 5.0
NEWBORN_COVER = 0.3


@inlined
def find_founders(stories: Stories, matches: Floats, cover: float, founders: NDArray[np.bool_]) -> tuple[float, int]:
    """Mark the stories that are nearer to an article than it and they are to any topic.

    Returns how much nearer they are in all, and their number of articles with this one.
    """
    gain, articles = 0.0, 1
    for slot in range(len(founders)):
        founders[slot] = False
    for block in range(0, len(founders), LANES):
        lanes = above(load(matches, COSINE, block), max(AKIN, cover))
        while lanes:
            slot, lanes = block + trailing_zeros(lanes), without_lowest(lanes)
            nearer = matches[COSINE, slot] - max(cover, stories.records[slot].cover)
            own_articles = stories.clusters.slots[slot].articles
            if nearer > 0 and own_articles:
                founders[slot] = True
                gain, articles = gain + nearer * min(own_articles, STORY_ARTICLES), articles + own_articles
    return gain, articles


@inlined
def slot_for_birth(topics: Topics, gain: float, articles: int) -> int:
    """An unused slot, or that of a topic less active than the founders. NONE if they do not earn one."""
    if articles < MIN_ARTICLES or gain < FIRST_GAIN:
        return NONE
    clusters, found, least, live = topics.clusters, NONE, float(articles), 0
    for slot in range(len(clusters.slots)):
        is_live = clusters.scales[0, slot] > 0
        activity, live = clusters.slots[slot].activity if is_live else -1.0, live + is_live
        if activity < least and not topics.is_held[slot]:
            found, least = slot, activity
    fullness = live / len(clusters.slots)
    return found if gain >= FIRST_GAIN + (LAST_GAIN - FIRST_GAIN) * fullness * fullness else NONE


@kernel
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
) -> None:
    """Put the sum of the founders in the slot. `length` is that of their last article, which sREM takes as usual."""
    clusters, words = topics.clusters, model.progress[0].vocabulary
    open_slot(clusters, slot, words)
    pour(stories.clusters, founders, clusters, slot, words)
    offer_terms(clusters, slot, headline)
    relabel(clusters, slot, True, text)
    clusters.slots[slot].activity = max(clusters.slots[slot].articles, NEWBORN_ACTIVITY)
    topics.backgrounds[0, slot] = 0
    for story in range(len(founders)):
        if founders[story]:
            record = stories.records[story]
            record.cover = max(record.cover, matches[COSINE, story], NEWBORN_COVER)
    hand_down(model, slot, slot)
    for word in range(words):
        column = column_of(clusters, slot, word)
        if column != NONE:
            seed_word(model, slot, word, clusters.cells[word, column].weight * math.sqrt(length))
