"""The kernel's scratch tables, and the names of their rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.lanes import LANES, Floats, aligned, whole_lanes


class Workspace(NamedTuple):
    """Room to work on one article. No result depends on what it held before."""

    by_word: Floats
    by_topic: Floats
    places: NDArray[np.int64]


# Rows of `by_word`. Before them come the chosen topics' word probabilities, a row each.
PRIOR, COUNT, VOTE, RATIO, LIKELIHOOD, NOVELTY, _WORD_ROWS = range(LANES, LANES + 7)
# Rows of `by_topic`. SHARED has one lane for each candidate. From THETA on, they have one lane for each chosen topic.
INVERSE_SIZE, START, DEMAND, CONTENDER_DEMAND, EXPLAINED, SHARED, THETA, EXPECTED, ALPHA, FAVOUR = range(10)
_TOPIC_ROWS = FAVOUR + 1
# Rows of `places`.
CONTENDERS, TIES, ORDER, CHOSEN, _PLACE_ROWS = range(5)


def new_workspace(num_topics: int, max_distinct_words: int) -> Workspace:
    width = whole_lanes(num_topics) + LANES
    return Workspace(
        by_word=aligned(np.empty, _WORD_ROWS, whole_lanes(max_distinct_words)),
        by_topic=aligned(np.zeros, _TOPIC_ROWS, width),
        places=np.zeros((_PLACE_ROWS, width), np.int64),
    )
