"""The arrays that hold a set of clusters."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.lanes import Floats, aligned, whole_lanes
from topicwire.operators.text.headlines import TERM

# A word's part in one cluster. `mentions` counts the headlines that had it.
CELL = np.dtype([("tag", np.int32), ("weight", np.float32), ("mentions", np.float32)], align=True)
SLOT = np.dtype(
    [
        ("articles", np.int64),  # How many it has learned.
        ("activity", np.float64),  # How many it took lately. It decides which cluster makes room.
        ("square", np.float64),  # Of its weights' length.
        ("gain", np.float64),  # What its next article counts for. As this grows, the earlier ones fade.
    ]
)
# A tag is a slot, with a generation above it. A slot is emptied by giving it the next generation, without a visit to
# its cells. Generation 0 is never used, so a cell's tag can say that its row ends there, or that it is a hole.
SLOT_BITS = 14
SLOT_MASK = 2**SLOT_BITS - 1
END, HOLE = 0, 1
TERMS = 12
LABEL_BYTES = 192
NONE = -1


class Clusters(NamedTuple):
    """Each word keeps its weights in the few clusters where it matters most, so matching reads one short row a word."""

    cells: NDArray[Any]  # A row of CELL for each possible word.
    tags: NDArray[np.int32]  # By slot, like all the rest.
    scales: Floats  # One row, padded to whole lanes: the inverse of each cluster's length, or 0 for an empty slot.
    slots: NDArray[Any]
    terms: NDArray[Any]  # A row of TERM: the candidates for its label.
    labels: NDArray[np.uint8]  # A row of UTF-8, padded with zeros.
    favours_active: bool  # Whether a word's cells go to the clusters that were active lately.


def new_clusters(words: int, cells_per_word: int, capacity: int, *, favours_active: bool) -> Clusters:
    """The system lends the memory only as it is used."""
    return Clusters(
        cells=np.zeros((words, cells_per_word), CELL),
        tags=np.arange(capacity, dtype=np.int32) | 1 << SLOT_BITS,
        scales=aligned(np.zeros, 1, whole_lanes(capacity)),
        slots=np.zeros(capacity, SLOT),
        terms=np.zeros((capacity, TERMS), TERM),
        labels=np.zeros((capacity, LABEL_BYTES), np.uint8),
        favours_active=favours_active,
    )


def live_slots(clusters: Clusters) -> NDArray[np.int64]:
    return np.flatnonzero(clusters.scales[0])


def live_cells(clusters: Clusters, words: int) -> NDArray[np.bool_]:
    tags = clusters.cells["tag"][:words]
    is_live: NDArray[np.bool_] = clusters.tags.take(tags & SLOT_MASK) == tags
    return is_live
