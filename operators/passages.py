"""Articles as the kernels read them: in groups that fit the CPU's cache, as padded UTF-8."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, repeat
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.byte_ops import PADDING, Bytes

# These also bound the working memory, and the room to reserve for new words.
_MAX_CHARACTERS = 1 << 17
_MAX_ARTICLES = 1024
_PADDING = "\0" * PADDING


class Text(NamedTuple):
    """Articles that each close with a space, followed by padding, and where each ends."""

    data: Bytes
    ends: NDArray[np.int64]


class Passage(NamedTuple):
    """A group of articles. Repeats are recognised in `folded`, and words are found in `scanned`."""

    folded: Text
    scanned: Text


def checked(texts: Iterable[str]) -> list[str]:
    """All are checked before any is used, so a bad batch changes nothing."""
    if isinstance(texts, (str, bytes)):
        raise TypeError(
            f"texts must be an iterable of str, not one {type(texts).__name__}; pass [text] for one article"
        )
    listed = list(texts)
    for text in listed:
        if not isinstance(text, str):
            index = next(index for index, other in enumerate(listed) if other is text)
            raise TypeError(f"every text must be a str, but the one at index {index} is {type(text).__name__}")
    return listed


def groups(texts: Sequence[str]) -> Iterator[slice]:
    """At least one slice, which together cover the texts."""
    first = size = 0
    for index, length in enumerate(map(len, texts)):
        if size >= _MAX_CHARACTERS or index - first == _MAX_ARTICLES:
            yield slice(first, index)
            first, size = index, 0
        size += length
    yield slice(first, len(texts))


def joined(articles: Sequence[str], *, is_ascii: bool = False) -> Text:
    """ASCII is encoded all at once, since its lengths in characters are those in bytes."""
    if is_ascii:
        data, lengths = bytearray(" ".join([*articles, _PADDING]), "ascii"), map(len, articles)
    else:
        encoded = [article.encode("utf-8", "surrogatepass") for article in articles]
        data, lengths = bytearray(b" ").join([*encoded, _PADDING.encode()]), map(len, encoded)
    ends = accumulate(map(add, lengths, repeat(1)))
    return Text(np.frombuffer(data, np.uint8), np.fromiter(ends, np.int64, len(articles)))
