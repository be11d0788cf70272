"""Articles as the kernels read them: in groups that fit the CPU's cache, as padded UTF-8."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import PADDING, Bytes
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.text.shifts import NO_SHIFTS, Shifts

# These also bound the working memory.
MAX_BYTES = 1 << 17
MAX_ARTICLES = 1024
_PADDING, _SPACE = bytes(PADDING), bytearray(b" ")
_BYTE, _INT64 = np.dtype(np.uint8), np.dtype(np.int64)


class Text(NamedTuple):
    """Articles that each close with a space, followed by padding, and where each ends."""

    data: Bytes
    ends: NDArray[np.int64]


class Passage(NamedTuple):
    """A group of articles. Repeats are recognised in `folded`, and words are found in `scanned`.

    With a plug-in tokenizer, `written` and `scanned` are its tokens, one to a line.
    """

    written: Text
    folded: Text
    scanned: Text
    folding: Shifts  # From `folded` back to `written`.
    segmenting: Shifts  # From `scanned` back to `folded`.


def unchanged(text: Text) -> Passage:
    return Passage(text, text, text, NO_SHIFTS, NO_SHIFTS)


@inlined
def start_of(articles: Text, article: int) -> int:
    return int(articles.ends[article - 1]) if article else 0


@inlined
def article_at(articles: Text, article: int) -> tuple[Bytes, int]:
    """The data from the article's start on, and its length."""
    start = start_of(articles, article)
    return articles.data[start:], articles.ends[article] - start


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


def joined(articles: Iterable[str], max_bytes: float = math.inf) -> tuple[Text, bool]:
    """The articles up to the one that reaches `max_bytes`, and whether they are all ASCII."""
    pieces, ends, end = [], [], 0
    for article in articles:
        piece = article.encode("utf-8", "surrogatepass")
        end += len(piece) + 1
        pieces.append(piece)
        ends.append(end)
        if end >= max_bytes:
            break
    pieces.append(_PADDING)
    data = _SPACE.join(pieces)
    return Text(np.frombuffer(data, _BYTE), np.array(ends, _INT64)), data.isascii()
