"""How alike clusters are to each other."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.state import END, SLOT_MASK, Clusters
from topicwire.operators.kernels.jit import kernel

_SLOTS_AT_ONCE = 512


def nearest(
    clusters: Clusters, words: int, slots: Sequence[int], among: Sequence[int], min_cosine: float
) -> list[int | None]:
    """For each of the `slots`, the most similar other one `among` these, if any is similar enough."""
    found: list[int | None] = []
    for part in batched(slots, _SLOTS_AT_ONCE, strict=False):
        rows, cosines = np.full(len(clusters.tags), -1), np.zeros((len(part), len(clusters.tags)))
        rows[list(part)] = np.arange(len(part))
        _add_cosines(clusters, words, rows, cosines)
        found += [among[row.argmax()] if row.max(initial=0) >= min_cosine else None for row in cosines[:, list(among)]]
    return found


@kernel
def _add_cosines(clusters: Clusters, words: int, rows: NDArray[np.int64], cosines: NDArray[np.float64]) -> None:
    for word in range(words):
        for cell in clusters.cells[word]:
            if cell.tag == END:
                break
            slot = cell.tag & SLOT_MASK
            if rows[slot] < 0 or clusters.tags[slot] != cell.tag:
                continue
            for other in clusters.cells[word]:
                if other.tag == END:
                    break
                other_slot = other.tag & SLOT_MASK
                if other_slot != slot and clusters.tags[other_slot] == other.tag:
                    part = cell.weight * clusters.scales[0, slot]
                    cosines[rows[slot], other_slot] += part * (other.weight * clusters.scales[0, other_slot])
