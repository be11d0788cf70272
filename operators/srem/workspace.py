"""The kernel's scratch tables, the names of their rows, and sorting a row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.jit import inlined
from topicwire.operators.kernels.lanes import LANES, Floats, aligned, count_above, load, whole_lanes


class Workspace(NamedTuple):
    """Room to work on one article. No result depends on what it held before."""

    words: NDArray[np.uint32]  # The article's, padded to whole lanes with words that count for nothing.
    chosen: Floats  # A tile for each block of words, with their probabilities in a row for each chosen topic.
    by_word: Floats
    by_topic: Floats
    places: NDArray[np.uint32]


# Rows of `by_word`.
PRIOR, COUNT, VOTE, RATIO, LIKELIHOOD, ADDITION, _WORD_ROWS = range(7)
# Rows of `by_topic`. From THETA on, they have one lane for each chosen topic.
INVERSE_SIZE, START, DEMAND, CONTENDER_DEMAND, THETA, EXPECTED, ALPHA, GUIDE, FAVOUR, _TOPIC_ROWS = range(10)
# Rows of `places`.
CONTENDERS, TIES, ORDER, CHOSEN, _PLACE_ROWS = range(5)


def new_workspace(num_topics: int, max_distinct_words: int) -> Workspace:
    """The system lends the memory only as it is used."""
    width, length = whole_lanes(num_topics) + LANES, whole_lanes(max_distinct_words) + 3 * LANES
    return Workspace(
        words=np.empty(length, np.uint32),
        chosen=aligned(np.empty, length, LANES),
        by_word=aligned(np.empty, _WORD_ROWS, length),
        by_topic=aligned(np.zeros, _TOPIC_ROWS, width),
        places=np.zeros((_PLACE_ROWS, width), np.uint32),
    )


@inlined
def sort_row(values: Floats, row: int, count: int, places: NDArray[np.uint32]) -> None:
    """Put the positions of a row's values in ORDER, largest value first. Counting ranks needs no branch."""
    for position in range(count):
        places[TIES, position] = 0
    for position in range(count):
        rank = 0
        for block in range(0, count, LANES):
            rank += count_above(load(values, row, block), values[row, position])
        places[ORDER, np.uint64(rank + places[TIES, np.uint64(rank)])] = position
        places[TIES, np.uint64(rank)] += 1
