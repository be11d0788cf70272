"""Articles as word ids and counts: what `encode` gives, for the batch algorithms and the history of an archive."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Bags(NamedTuple):
    """Article j's distinct words, in order of first use, are `words[starts[j]:starts[j + 1]]`.

    Ids count up from 0 in the order in which the words entered the vocabulary. `unknown[j]` is how many of the
    article's tokens got no id, because it was not allowed to add them. The arrays are contiguous.
    """

    starts: NDArray[np.int64]
    words: NDArray[np.int32]
    counts: NDArray[np.int32]
    unknown: NDArray[np.int32]
