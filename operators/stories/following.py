"""The kernels that find an article's story, and add the article to it or begin a new one."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.labels import relabel
from topicwire.operators.clusters.profiles import COSINE, add_keywords, open_slot
from topicwire.operators.clusters.state import NONE, Clusters
from topicwire.operators.clusters.terms import offer_terms
from topicwire.operators.kernels.byte_ops import Bytes, trailing_zeros, without_lowest
from topicwire.operators.kernels.jit import inlined, spliced
from topicwire.operators.kernels.lanes import LANES, Floats, above, load
from topicwire.operators.text.weighing import Keywords

STORY = np.dtype(
    [
        ("id", np.int64),
        ("articles", np.int64),  # Near copies too, which the cluster's own count leaves out.
        ("founder", np.int64),  # The hash of its first article's id, until another article joins. Then 0.
        ("founder_key", np.int64),  # Likewise of that article's key.
        ("day", np.float64),  # Of its latest article.
        ("cover", np.float64),  # The cosine of its last few articles with their nearest topics.
        ("closeness", np.float64),  # And their cosine with the story, as they came.
    ]
)
COUNTERS = np.dtype([("next_id", np.int64), ("next_slot", np.int64)])

MIN_LIKENESS = 0.2
USUAL_KEYWORDS = 20  # Articles with more have more in common by chance, and must be more alike.
# A story's pull falls towards `OLD_PULL`. It is half way there after `FRESH_DAYS` times the root of its articles.
OLD_PULL = 0.4
FRESH_DAYS = 1.0
MEMBER_SHARE = 0.55  # Of its `closeness`, so that a tight story does not drift on loose matches.
MAX_CLOSENESS = 0.7  # A few articles that are almost the same must not shut out all others.
NAMED_FROM = 3
_COVER_ARTICLES, _CLOSENESS_ARTICLES = 3, 10
SLOTS_COMPARED = 16


class Stories(NamedTuple):
    clusters: Clusters
    records: NDArray[Any]  # A STORY for each slot.
    counters: NDArray[Any]  # One COUNTERS record.
    clock: NDArray[Any]  # One CLOCK record.


@inlined
def find_story(stories: Stories, matches: Floats, keywords: int, day: float) -> int:
    """The slot of the story that an article with these `matches` and so many keywords belongs to, or NONE."""
    found, bar = NONE, MIN_LIKENESS * math.sqrt(math.sqrt(max(keywords, USUAL_KEYWORDS) / USUAL_KEYWORDS))
    for block in range(0, len(stories.records), LANES):
        lanes = above(load(matches, COSINE, block), bar)
        while lanes:
            slot, lanes = block + trailing_zeros(lanes), without_lowest(lanes)
            story = stories.records[slot]
            age = abs(day - story.day) / (FRESH_DAYS * math.sqrt(story.articles))
            likeness = matches[COSINE, slot] * (OLD_PULL + (1 - OLD_PULL) / (1 + age))
            is_close = matches[COSINE, slot] >= MEMBER_SHARE * min(story.closeness, MAX_CLOSENESS)
            if likeness > bar and is_close:
                found, bar = slot, likeness
    return found


@spliced
def begin_story(stories: Stories, founder: int, founder_key: int, words: int) -> int:
    """Take the least active of the next few slots for a story with no articles, and return it."""
    counters, slots = stories.counters[0], stories.clusters.slots
    slot = first = counters.next_slot
    for other in range(first + 1, first + SLOTS_COMPARED):
        slot = other if slots[other].activity < slots[slot].activity else slot
    counters.next_slot = (first + SLOTS_COMPARED) % len(slots)
    open_slot(stories.clusters, slot, words)
    story = stories.records[slot]
    clear_story(story)
    story.id, story.founder, story.founder_key = counters.next_id, founder, founder_key
    counters.next_id += 1
    return int(slot)


@inlined
def clear_story(story: Any) -> None:
    story.id = story.articles = story.founder = story.founder_key = story.day = story.cover = story.closeness = 0


@inlined
def join_story(stories: Stories, slot: int, keywords: Keywords, article_id: int, day: float) -> None:
    """Count an article in. The first gives the story its words, even if it is a near copy."""
    story = stories.records[slot]
    stories.clusters.slots[slot].activity += 1
    if not story.articles:
        add_keywords(stories.clusters, slot, keywords, 1.0)
    elif not article_id or article_id != story.founder:
        story.founder = story.founder_key = 0
    story.articles += 1
    story.day = max(story.day, day)


@spliced
def teach_story(
    stories: Stories, slot: int, keywords: Keywords, headline: NDArray[Any], cosine: float, cover: float, text: Bytes
) -> None:
    """Learn from an article that has joined, and is no near copy."""
    clusters, story, cluster = stories.clusters, stories.records[slot], stories.clusters.slots[slot]
    cluster.articles += 1
    story.cover += (cover - story.cover) / min(cluster.articles, _COVER_ARTICLES)
    if story.articles > 1:
        story.closeness += (cosine - story.closeness) / min(max(cluster.articles - 1, 1), _CLOSENESS_ARTICLES)
        add_keywords(clusters, slot, keywords, 1.0)
    # A story of one article keeps no terms, which would be its headline.
    if cluster.articles > 1:
        offer_terms(clusters, slot, headline)
    if cluster.articles >= NAMED_FROM:
        relabel(clusters, slot, cluster.articles & (cluster.articles - 1) == 0, text)
