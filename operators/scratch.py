"""The kernel's room for one article at a time, and for a batch's results. No result depends on what it held before."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.labels import label_space
from topicwire.operators.clusters.state import LABEL_BYTES
from topicwire.operators.kernels.byte_ops import Bytes
from topicwire.operators.kernels.lanes import LANES, Floats, aligned, whole_lanes
from topicwire.operators.srem.workspace import Workspace, new_workspace
from topicwire.operators.stories.roster import MAX_STORIES
from topicwire.operators.text.headlines import new_headline_terms
from topicwire.operators.text.junk import MAX_READ, JunkSpace, junk_space
from topicwire.operators.text.passages import MAX_ARTICLES
from topicwire.operators.text.tokens import ScanSpace, scan_space
from topicwire.operators.text.weighing import WeighingSpace, weighing_space
from topicwire.operators.topics.evidence import EVIDENCE_ROWS, SLOT_WEIGHT

# An article's topics are `listed[first:last]`. It has no story if `story_articles` is 0. The rest is an `Assignment`'s.
OUTCOME = np.dtype(
    [
        ("first", np.int64),
        ("last", np.int64),
        ("story", np.int64),
        ("story_articles", np.int64),
        ("tokens", np.int64),
        ("fit", np.float64),
        ("articles", np.int64),
        ("warming_up", np.bool_),
        ("repeat", np.bool_),
        ("unknown", np.int64),
        ("perplexity", np.float64),
    ],
    align=True,
)


class Scratch(NamedTuple):
    scan: ScanSpace
    junk: JunkSpace
    weighing: WeighingSpace
    read: NDArray[np.int32]
    words: NDArray[np.int32]
    counts: NDArray[np.int32]
    headline: NDArray[Any]
    text: Bytes
    story_matches: Floats
    topic_matches: Floats
    founders: NDArray[np.bool_]
    poured: NDArray[np.int32]
    work: Workspace
    evidence: Floats
    outcomes: NDArray[Any]
    listed: NDArray[Any]
    story_labels: Bytes


class _Kept(threading.local):
    """Each thread has its own, since the kernel releases the GIL."""

    room = 0, 0
    scratch: Scratch


_kept = _Kept()


def scratch_for(num_topics: int, entries: int) -> Scratch:
    """This thread's, with room for at least so many topics and entries of the vocabulary."""
    kept_topics, kept_entries = _kept.room
    if num_topics > kept_topics or entries > kept_entries:
        room = max(num_topics, kept_topics), max(entries, kept_entries)
        _kept.scratch, _kept.room = _new_scratch(*room), room
    return _kept.scratch


def _new_scratch(num_topics: int, entries: int) -> Scratch:
    read, words, counts = np.empty((3, MAX_READ + 1), np.int32)
    return Scratch(
        scan=scan_space(entries),
        junk=junk_space(),
        weighing=weighing_space(),
        read=read,
        words=words,
        counts=counts,
        headline=new_headline_terms(),
        text=label_space(),
        story_matches=aligned(np.zeros, 2, MAX_STORIES),
        topic_matches=aligned(np.zeros, 2, whole_lanes(num_topics)),
        founders=np.zeros(MAX_STORIES, np.bool_),
        poured=np.empty(entries, np.int32),
        work=new_workspace(num_topics, MAX_READ),
        evidence=aligned(np.zeros, EVIDENCE_ROWS, LANES),
        outcomes=np.zeros(MAX_ARTICLES, OUTCOME),
        listed=np.empty(MAX_ARTICLES * LANES, SLOT_WEIGHT),
        story_labels=np.zeros((MAX_ARTICLES, LABEL_BYTES), np.uint8),
    )
