"""The arrays that sREM keeps up."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.lanes import Floats

PROGRESS = np.dtype(
    [
        ("learned", np.int64),
        ("vocabulary", np.int64),
        ("weight", np.float64),  # Of the next article. The sums in `Statistics` are weighted.
        ("tokens", np.float64),
        ("uses", np.float64),
        ("weighted_articles", np.float64),
    ]
)


class Statistics(NamedTuple):
    """`word_topic` has a row for each possible word, padded with zeros to whole lanes.

    `word_totals` counts the whole stream, with the articles that no topic learned.
    """

    word_topic: Floats
    word_totals: Floats
    topic_totals: NDArray[np.float64]
    topic_uses: NDArray[np.float64]  # How many articles used each topic.
    progress: NDArray[Any]  # One PROGRESS record, so that the kernel can change it.
