"""Articles as word ids and counts: what the tokenizer gives the kernel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Bags(NamedTuple):
    """Article j's distinct words, in order of first use, are `words[starts[j]:starts[j + 1]]`.

    Ids count up from 0 in the order in which the stream first used the words. `unknown[j]` is how many of the
    article's tokens got no id, because the vocabulary was full or frozen.
    """

    starts: NDArray[np.int64]
    words: NDArray[np.int32]
    counts: NDArray[np.int32]
    unknown: NDArray[np.int32]
