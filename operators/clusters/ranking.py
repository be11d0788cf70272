"""Each cluster's heaviest words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.state import END, SLOT_MASK, Clusters
from topicwire.operators.kernels.byte_ops import unsigned
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import prefetch

_WORD_BITS = 2**32 - 1
_WORDS_AHEAD = 16


def best_words(clusters: Clusters, words: int, slots: Sequence[int], count: int) -> NDArray[np.int64]:
    """A row of word ids for each of these slots, best first, padded with -1."""
    heaps, rows = np.zeros((len(slots), min(count, words)), np.int64), np.full(len(clusters.tags), -1)
    rows[list(slots)] = np.arange(len(slots))
    if heaps.size:
        _rank(clusters.cells[:words], clusters.tags, rows, heaps)
    best = np.sort(heaps)[:, ::-1]
    return np.where(best > 0, ~best & _WORD_BITS, -1)


@kernel
def _rank(cells: NDArray[Any], tags: NDArray[np.int32], rows: NDArray[np.int64], heaps: NDArray[np.int64]) -> None:
    """An entry is a weight's bits above a word's inverted bits, so entries sort by weight and then by age."""
    for word in range(len(cells)):
        prefetch(cells, word + _WORDS_AHEAD, 0)
        for cell in cells[word]:
            if cell.tag == END:
                break
            slot = cell.tag & SLOT_MASK
            entry = np.int64(np.float32(cell.weight).view(np.int32)) << 32 | (~word & _WORD_BITS)
            if rows[slot] >= 0 and tags[slot] == cell.tag and entry > heaps[rows[slot], 0]:
                _replace_lowest(entry, heaps[rows[slot]])


@inlined
def _replace_lowest(entry: np.int64, heap: NDArray[np.int64]) -> None:
    place, last = 0, len(heap) - 1
    while 2 * place < last:
        left = 2 * place + 1
        child = left + (heap[unsigned(min(left + 1, last))] < heap[unsigned(left)])
        lower = heap[unsigned(child)]
        heap[unsigned(place)], entry, place = min(lower, entry), max(lower, entry), child
    heap[unsigned(place)] = entry
