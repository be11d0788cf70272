"""The arrays that hold the topics, beside sREM's counts. A slot is a cluster here and a column there."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.state import Clusters, new_clusters
from topicwire.operators.clusters.upkeep import copy_clusters, dump_clusters, load_clusters
from topicwire.operators.kernels.lanes import Floats, aligned, whole_lanes
from topicwire.operators.storing import packed, unpack

CELLS_PER_WORD = 32


class Topics(NamedTuple):
    clusters: Clusters
    backgrounds: Floats  # One row: each topic's usual cosine with the articles that it does not lead.
    period: NDArray[np.float64]  # How many articles' worth each took since the history's last period ended.
    is_held: NDArray[np.bool_]  # Whether an editor has named or pinned it.


def new_topics(word_rows: int, capacity: int) -> Topics:
    clusters = new_clusters(word_rows, CELLS_PER_WORD, capacity, favours_active=False)
    backgrounds = aligned(np.zeros, 1, whole_lanes(capacity))
    return Topics(clusters, backgrounds, np.zeros(capacity), np.zeros(capacity, np.bool_))


def resized_topics(topics: Topics, words: int, capacity: int, kept: Sequence[int]) -> Topics:
    """A copy whose first slots are the `kept` ones."""
    twin, slots = new_topics(len(topics.clusters.cells), capacity), list(kept)
    copy_clusters(
        topics.clusters, twin.clusters, words, None if len(slots) == len(topics.period) == capacity else slots
    )
    twin.backgrounds[0, : len(slots)], twin.period[: len(slots)] = topics.backgrounds[0, slots], topics.period[slots]
    twin.is_held[: len(slots)] = topics.is_held[slots]
    return twin


def dump_topics(topics: Topics, words: int) -> dict[str, Any]:
    return {
        "clusters": dump_clusters(topics.clusters, words),
        "backgrounds": packed(topics.backgrounds[0, : len(topics.period)]),
        "period": packed(topics.period),
    }


def load_topics(topics: Topics, dump: dict[str, Any], words: int) -> None:
    load_clusters(topics.clusters, dump["clusters"], words)
    unpack(dump["backgrounds"], topics.backgrounds[0, : len(topics.period)], "the backgrounds")
    unpack(dump["period"], topics.period, "the period's amounts")
