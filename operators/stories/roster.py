"""The live stories as a whole: making, listing, dropping and storing them."""

from typing import Any

import numpy as np

from topicwire.operators.assignment import Story
from topicwire.operators.clusters.display import label_of
from topicwire.operators.clusters.profiles import empty_slot
from topicwire.operators.clusters.state import live_slots, new_clusters
from topicwire.operators.clusters.upkeep import copy_clusters, dump_clusters, load_clusters
from topicwire.operators.kernels.jit import kernel
from topicwire.operators.stories.clock import CLOCK
from topicwire.operators.stories.following import COUNTERS, SLOTS_COMPARED, STORY, Stories, clear_story
from topicwire.operators.storing import packed, require, unpack
from topicwire.operators.text.repeats import Ids, id_hash

MAX_STORIES = 4096
CELLS_PER_WORD = 24
MAX_ID = 2**61


def new_stories(word_rows: int) -> Stories:
    clusters = new_clusters(word_rows, CELLS_PER_WORD, MAX_STORIES, favours_active=True)
    return Stories(clusters, np.zeros(MAX_STORIES, STORY), np.zeros(1, COUNTERS), np.zeros(1, CLOCK))


def copied_stories(stories: Stories, words: int) -> Stories:
    twin = new_stories(len(stories.clusters.cells))
    copy_clusters(stories.clusters, twin.clusters, words)
    twin.records[:], twin.counters[:], twin.clock[:] = stories.records, stories.counters, stories.clock
    return twin


def listed_stories(stories: Stories) -> list[Story]:
    """The largest first, and among equals the newest."""
    slots = live_slots(stories.clusters)
    records = stories.records[slots]
    found = [
        Story(story_id, label_of(stories.clusters, slot), articles)
        for slot, story_id, articles in zip(slots, records["id"].tolist(), records["articles"].tolist(), strict=True)
    ]
    return sorted(found, key=lambda story: (story.articles, story.id), reverse=True)


def reserve_story_ids(stories: Stories, below: int, drop_from: int | None, words: int) -> None:
    if not 0 <= below < MAX_ID:
        raise ValueError(f"below must be from 0 to {MAX_ID - 1}, not {below}")
    stories.counters["next_id"] = max(stories.counters["next_id"].item(), below)
    if drop_from is not None:
        _drop_where(stories, stories.records["id"] >= drop_from, words)


def drop_lone_stories(stories: Stories, words: int) -> None:
    """Drop every story that a deletion could."""
    _drop_where(stories, (stories.records["founder"] | stories.records["founder_key"]) != 0, words)


def _drop_where(stories: Stories, marked: Any, words: int) -> None:
    for slot in np.flatnonzero(marked & (stories.records["articles"] > 0)).tolist():
        empty_slot(stories.clusters, slot, words)
        stories.records[slot] = 0


@kernel
def drop_stories_of(stories: Stories, ids: Ids, words: int) -> None:
    """Drop each story that only one article made, whose id or key is among these."""
    for article in range(len(ids.ends)):
        founder = id_hash(ids, article)
        if founder:
            for slot in range(len(stories.records)):
                if founder in (stories.records[slot].founder, stories.records[slot].founder_key):
                    empty_slot(stories.clusters, slot, words)
                    clear_story(stories.records[slot])


def dump_stories(stories: Stories, words: int) -> dict[str, Any]:
    return {
        "clusters": dump_clusters(stories.clusters, words),
        "records": packed(stories.records, stories.records["articles"] > 0),
        "counters": packed(stories.counters),
        "clock": packed(stories.clock),
    }


def load_stories(stories: Stories, dump: dict[str, Any], words: int) -> None:
    load_clusters(stories.clusters, dump["clusters"], words)
    unpack(dump["records"], stories.records, "the stories", any_value=("founder", "founder_key"))
    unpack(dump["counters"], stories.counters, "the stories' counters")
    unpack(dump["clock"], stories.clock, "the clock")
    next_id, next_slot = stories.counters.item()
    live = np.flatnonzero(stories.records["articles"])
    require(np.array_equal(live, live_slots(stories.clusters)), "a story has no profile, or a profile no story")
    require(np.all(stories.records["id"][live] < next_id), "a story's id was never issued")
    require(next_slot in range(0, MAX_STORIES, SLOTS_COMPARED), "the next story's slot is impossible")
