"""Text to word ids and counts, with a vocabulary that grows with the stream."""

import copy
import re
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.bags import Bags
from topicwire.operators.byte_ops import PADDING, Bytes
from topicwire.operators.folding import Folder
from topicwire.operators.scanner import count_words
from topicwire.operators.vocabulary import MAX_WORD_BYTES, Vocabulary

# Work on this much text at a time stays in the CPU's cache, and bounds the room to reserve for new words.
_CHUNK_CHARACTERS = 1 << 17
_MIN_BYTES_PER_WORD = 3  # Two letters and a separator.
_FINAL_SIGMA = re.compile(r"σ$", re.MULTILINE)


class _Workspace(threading.local):
    """Working memory, on which no result depends. Each thread has its own, since the kernels release the GIL."""

    def __init__(self) -> None:
        self.folder = Folder()
        self.tally = np.zeros(0, np.int32)


_workspace = _Workspace()


class Tokenizer:
    """Splits articles into words, and numbers the words in the order in which the stream first uses them.

    >>> tokenizer = Tokenizer(["the"], max_words=1000)
    >>> bags = tokenizer.encode(["The U.K.'s oil, OPEC's oil"], grow=True)
    >>> tokenizer.words(bags.words), bags.counts.tolist()
    (['uk', 'oil', 'opec'], [1, 2, 1])

    `words` is the `dump()` of an earlier tokenizer. Calls may overlap in several threads if none of them grows.
    """

    def __init__(self, stop_words: Sequence[str], max_words: int, words: bytes = b"") -> None:
        if max_words < 0:
            raise ValueError(f"max_words cannot be negative, got {max_words}")
        # Stop words are the vocabulary's first entries, so one look-up settles any token.
        self._vocabulary = Vocabulary()
        self._num_stop_words = 0
        for chunk in _chunks(stop_words):
            self._count(chunk, room=sys.maxsize)
        self._num_stop_words = len(self._vocabulary)
        self._max_words = max_words
        self._vocabulary.load(words)
        if len(self) > max_words:
            raise ValueError(f"the vocabulary holds {len(self)} words, but max_words is {max_words}")

    def __len__(self) -> int:
        return len(self._vocabulary) - self._num_stop_words

    def encode(self, texts: Sequence[str], *, grow: bool) -> Bags:
        """Each text's words and counts. A new word gets an id if `grow` is set and there is room, else is unknown."""
        parts = [self._count(chunk, self._max_words - len(self) if grow else 0) for chunk in _chunks(texts)]
        return parts[0] if len(parts) == 1 else _concatenate(parts)

    def words(self, ids: Iterable[int] | None = None) -> list[str]:
        """The words with these ids, or all words in id order."""
        lines = self.dump() if ids is None else b"".join(map(self._line, ids))
        # Case folding loses the final form of sigma, without which a Greek word is misspelt.
        return _FINAL_SIGMA.sub("ς", lines.decode()).split("\n")[:-1]

    def dump(self) -> bytes:
        """The words in id order, in UTF-8, each followed by a newline."""
        return self._vocabulary.dump(self._num_stop_words)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._vocabulary = self._vocabulary.copy()
        return twin

    def _line(self, word_id: int) -> bytes:
        if not 0 <= word_id < len(self):
            raise IndexError(f"no word has id {word_id}; the vocabulary holds {len(self)}")
        return self._vocabulary[self._num_stop_words + int(word_id)] + b"\n"

    def _count(self, articles: Sequence[str], room: int) -> Bags:
        """Bags for a chunk of articles, giving ids to at most `room` new words."""
        text, ends = _folded(articles)
        length = len(text) - PADDING
        max_tokens = length // _MIN_BYTES_PER_WORD + 1
        room = min(room, max_tokens)
        if room:
            self._vocabulary.reserve(room, min(length, room * MAX_WORD_BYTES))
        max_size = len(self._vocabulary) + room
        if len(_workspace.tally) < max_size:
            _workspace.tally = np.zeros(2 * max_size, np.int32)
        bags = Bags(
            starts=np.empty(len(articles) + 1, np.int64),
            words=np.empty(max_tokens, np.int32),
            counts=np.empty(max_tokens, np.int32),
            unknown=np.empty(len(articles), np.int32),
        )
        tokens = np.empty(max_tokens, np.int64)
        count_words(text, ends, self._vocabulary.table, self._num_stop_words, max_size, tokens, _workspace.tally, bags)
        filled = bags.starts[-1]
        return Bags(bags.starts, bags.words[:filled].copy(), bags.counts[:filled].copy(), bags.unknown)


def _chunks(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """The texts in at least one group. All are checked first, so that a bad batch adds no words."""
    if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
        raise TypeError("expected a sequence of strings")
    first = size = 0
    for index, text in enumerate(texts):
        if size >= _CHUNK_CHARACTERS:
            yield texts[first:index]
            first, size = index, 0
        size += len(text) + 1
    yield texts[first:]


def _folded(articles: Sequence[str]) -> tuple[Bytes, NDArray[np.int64]]:
    """The articles as one padded text, each followed by a space, and where each ends."""
    encoded = [article.encode("utf-8", "surrogatepass") for article in articles]
    text = np.frombuffer(bytearray(b" ").join([*encoded, bytes(PADDING)]), np.uint8)
    ends = np.array(list(accumulate(len(article) + 1 for article in encoded)), np.int64)
    return (text, ends) if all(map(str.isascii, articles)) else _workspace.folder.fold(text, ends)


def _concatenate(parts: list[Bags]) -> Bags:
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    return Bags(
        starts=np.cumsum(lengths),
        words=np.concatenate([part.words for part in parts]),
        counts=np.concatenate([part.counts for part in parts]),
        unknown=np.concatenate([part.unknown for part in parts]),
    )
