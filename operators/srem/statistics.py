"""The arrays that the sREM kernel keeps up and fills in."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.lanes import LANES, Floats

PROGRESS = np.dtype(
    [
        ("articles", np.int64),
        ("learned", np.int64),  # Articles that had a usable word.
        ("vocabulary", np.int64),
        ("weight", np.float64),  # Of the next article. The sums in `Statistics` are weighted.
        ("tokens", np.float64),
        ("uses", np.float64),
        ("weighted_articles", np.float64),
        ("activity", np.float64),
        ("first_used", np.int64),  # The topic that was empty before the last article, or NONE.
        ("ripe", np.int64),  # The candidate that the last article made ready to be born, or NONE.
    ]
)
# After the first two, these are the fields of an `Assignment`.
OUTCOME = np.dtype(
    [
        ("first", np.int64),
        ("last", np.int64),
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
SLOT_WEIGHT = np.dtype([("slot", np.int64), ("weight", np.float64)])
ANY_WEIGHT = 1e-9  # As a `min_weight`, it lists every topic that has a share of the article.
NONE = -1
# A word's usage is `learned` as of its last use, shifted left by this, plus how many articles have used it.
USE_BITS = 8
MAX_USES = 2**USE_BITS - 1


class Statistics(NamedTuple):
    """Everything learned. `word_topic` has a row for each possible word, padded with zeros to whole lanes."""

    word_topic: Floats
    word_totals: Floats
    word_usage: NDArray[np.int64]  # Not weighted. It decides which words make room.
    word_heat: Floats  # Not weighted. A row for each word, with the columns of `stories`.
    topic_totals: NDArray[np.float64]
    topic_uses: NDArray[np.float64]  # How many articles used each topic.
    topic_activity: NDArray[np.float64]  # Not weighted. How many articles' worth each took lately.
    topic_period: NDArray[np.float64]  # The same since the history's last period ended.
    topic_pinned: NDArray[np.bool_]
    topic_young_until: NDArray[np.int64]  # As a value of `learned`.
    progress: NDArray[Any]  # One PROGRESS record, so that the kernel can change it.


class Candidates(NamedTuple):
    """Stories that may become topics, a row each. A word's cell is its id modulo the row's length."""

    evidence: NDArray[np.float64]
    words: NDArray[np.int32]
    uses: NDArray[np.uint8]  # How many of the candidate's articles had the word. 0 marks a free cell.
    tokens: Floats


class Results(NamedTuple):
    """An OUTCOME for each article. Its topics, heaviest first, are `topics[outcome.first : outcome.last]`."""

    outcomes: NDArray[Any]
    topics: NDArray[Any]


def new_results(articles: int) -> Results:
    return Results(np.zeros(articles, OUTCOME), np.empty(articles * LANES, SLOT_WEIGHT))
