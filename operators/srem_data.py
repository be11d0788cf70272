"""The arrays that the sREM kernel keeps up and fills in."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.lanes import Floats

PROGRESS = np.dtype(
    [
        ("articles", np.int64),
        ("learned", np.int64),  # Articles that had a usable word.
        ("vocabulary", np.int64),
        ("weight", np.float64),  # Of the next article. Every sum in `Statistics` is weighted.
        ("tokens", np.float64),
        ("uses", np.float64),
    ]
)
# A word's usage is `learned` as of its last use, shifted left by this, plus how many articles have used it.
USE_BITS = 8
MAX_USES = 2**USE_BITS - 1


class Statistics(NamedTuple):
    """Everything learned. `word_topic` has a row for each possible word, padded with zeros to whole lanes."""

    word_topic: Floats
    word_totals: Floats
    word_usage: NDArray[np.int64]  # Not weighted. It decides which words make room.
    topic_totals: NDArray[np.float64]
    topic_uses: NDArray[np.float64]  # How many articles used each topic.
    progress: NDArray[Any]  # One PROGRESS record, so that the kernel can change it.


class Results(NamedTuple):
    """Article j's topics, heaviest first, are `topics[starts[j]:starts[j + 1]]`."""

    starts: NDArray[np.int64]
    topics: NDArray[np.int64]
    weights: NDArray[np.float64]
    tokens: NDArray[np.int64]
    fits: NDArray[np.float64]
    unknown: NDArray[np.int64]
    articles: NDArray[np.int64]
