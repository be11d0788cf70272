"""Articles as the kernels read them: in groups that fit the CPU's cache, as padded UTF-8."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.byte_ops import PADDING, Bytes

# These also bound the working memory, and the room to reserve for new words.
_MAX_CHARACTERS = 1 << 17
_MAX_ARTICLES = 1024


class Text(NamedTuple):
    """Articles that each close with a space, followed by padding, and where each ends."""

    data: Bytes
    ends: NDArray[np.int64]


class Passage(NamedTuple):
    """A group of articles. Repeats are recognised in `folded`, and words are found in `scanned`."""

    folded: Text
    scanned: Text


def groups(texts: Sequence[str]) -> Iterator[slice]:
    """At least one slice, which together cover the texts."""
    first = size = 0
    for index, text in enumerate(texts):
        if size >= _MAX_CHARACTERS or index - first == _MAX_ARTICLES:
            yield slice(first, index)
            first, size = index, 0
        size += len(text)
    yield slice(first, len(texts))


def joined(articles: Sequence[str]) -> Text:
    encoded = [article.encode("utf-8", "surrogatepass") for article in articles]
    data = np.frombuffer(bytearray(b" ").join([*encoded, bytes(PADDING)]), np.uint8)
    return Text(data, np.array(list(accumulate(len(article) + 1 for article in encoded)), np.int64))
