"""Text to word ids and counts, with a vocabulary that grows with the stream."""

import copy
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from topicwire.operators.bags import Bags
from topicwire.operators.folding import Folder
from topicwire.operators.passages import Passage, Text, checked, groups, joined
from topicwire.operators.plug_in import TokenizerFunction, as_lines
from topicwire.operators.scanner import Growth, count_words
from topicwire.operators.segmenting import segmented
from topicwire.operators.vocabulary import MAX_WORD_BYTES, Vocabulary, digests

_NO_LIMIT = 2**62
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

    `words` is the `dump()` of an earlier tokenizer, and `split` replaces the built-in rules. Calls may overlap in
    several threads if none of them grows.
    """

    def __init__(
        self, stop_words: Sequence[str], max_words: int, words: bytes = b"", split: TokenizerFunction | None = None
    ) -> None:
        if max_words < 0:
            raise ValueError(f"max_words cannot be negative, got {max_words}")
        self.split = split
        # Stop words are the vocabulary's first entries, so one look-up settles any token.
        self._vocabulary = Vocabulary()
        self._num_stop_words = 0
        stop_words = checked(stop_words)
        listed = _passage(stop_words).scanned if split is None else joined([as_lines(stop_words)])
        # An entry such as "WHO" stops the word on the first pass, and only then shows as an acronym.
        for _ in range(2):
            self._count(listed, _NO_LIMIT)
            self._num_stop_words = len(self._vocabulary)
        self._max_words = max_words
        self._vocabulary.load(words)
        if len(self) > max_words:
            raise ValueError(f"the vocabulary holds {len(self)} words, but max_words is {max_words}")

    def __len__(self) -> int:
        return len(self._vocabulary) - self._num_stop_words

    @property
    def blocked(self) -> frozenset[int]:
        """The digests of the words that get no id, and so count as unknown."""
        return frozenset(self._vocabulary.table.blocked.tolist())

    @blocked.setter
    def blocked(self, blocked: frozenset[int]) -> None:
        self._vocabulary.table = self._vocabulary.table._replace(blocked=np.array(sorted(blocked), np.int64))

    def digests(self, words: Sequence[str]) -> list[int]:
        """Of words as `words` spells them."""
        lines = "".join(f"{word}\n" for word in words)
        return list(map(int, digests((lines.replace("ς", "σ") if self.split is None else lines).encode())))

    def spell(self, text: str) -> list[str]:
        """The distinct words of a text, whether or not they are known or blocked."""
        blank = self.keeping(np.zeros(0, np.int64))
        blank.blocked, blank._max_words = frozenset(), _NO_LIMIT
        blank.encode([text], grow=True)
        return blank.words()

    def mentions_blocked(self, text: str) -> bool:
        return bool(self.blocked) and not self.blocked.isdisjoint(self.digests(self.spell(text)))

    def unblocked_ids(self) -> NDArray[np.int64]:
        return np.flatnonzero(~np.isin(digests(self.dump()), self._vocabulary.table.blocked))

    def encode(self, texts: Iterable[str], *, grow: bool) -> Bags:
        """Each text's words and counts. A new word gets an id if `grow` is set and there is room, else is unknown."""
        return _concatenate(list(self.encode_passages(checked(texts), grow=grow)))

    def encode_passages(self, texts: Sequence[str], *, grow: bool) -> Iterator[Bags]:
        for passage in self.passages(texts):
            yield self._count(passage.scanned, self._num_stop_words + self._max_words if grow else 0)

    def passages(self, texts: Sequence[str]) -> Iterator[Passage]:
        """The texts, which are `checked`, in at least one group. A failure of `split` raises before the first."""
        lines = None if self.split is None else [as_lines(self.split(text)) for text in texts]
        for group in groups(texts):
            passage = _passage(texts[group])
            yield passage if lines is None else passage._replace(scanned=joined(lines[group]))

    def admit(self, passage: Passage, first: int, allowance: int, repeats: NDArray[np.bool_]) -> Bags:
        """Bags for the articles from number `first` on. Each but the `repeats` may add its `allowance` of new words.

        They end with the article that takes the vocabulary over `max_words`. Call `keeping` before going on.
        """
        pause_size = self._num_stop_words + self._max_words
        return self._count(passage.scanned, pause_size + allowance, first, Growth(allowance, repeats, pause_size))

    def keeping(self, ids: NDArray[np.int64]) -> Self:
        """A tokenizer with only these words, numbered afresh. The ids are in ascending order."""
        twin = copy.copy(self)
        entries = np.concatenate([np.arange(self._num_stop_words), self._num_stop_words + ids])
        twin._vocabulary = self._vocabulary.subset(entries)
        return twin

    def words(self, ids: ArrayLike | None = None) -> list[str]:
        """The words with these ids, or all words in id order."""
        lines = (self.dump() if ids is None else self._lines(np.asarray(ids, np.int64))).decode()
        # Case folding loses the final form of sigma, without which a Greek word is misspelt.
        return (_FINAL_SIGMA.sub("ς", lines) if self.split is None else lines).split("\n")[:-1]

    def dump(self) -> bytes:
        """The words in id order, in UTF-8, each followed by a newline."""
        return self._vocabulary.dump(self._num_stop_words)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._vocabulary = self._vocabulary.copy()
        return twin

    def _lines(self, ids: NDArray[np.int64]) -> bytes:
        if len(unknown := ids[(ids < 0) | (ids >= len(self))]):
            raise IndexError(f"no word has id {unknown[0]}; the vocabulary holds {len(self)}")
        return self._vocabulary.lines(self._num_stop_words + ids)

    def _count(self, text: Text, max_size: int, first: int = 0, growth: Growth | None = None) -> Bags:
        """Bags for the articles from number `first` on. New words get ids until there are `max_size` entries."""
        articles, length, vocabulary = len(text.ends) - first, len(text.data), self._vocabulary
        growth = growth or Growth(_NO_LIMIT, np.zeros(len(text.ends), np.bool_), _NO_LIMIT)
        # A word has two letters and a separator at least, but a user's may have one letter.
        max_tokens = length // (3 if self.split is None else 2)
        size = len(vocabulary)
        room = min(max_size - size, max_tokens)
        if room > 0:
            size += room
            vocabulary.reserve(room, min(length, room * MAX_WORD_BYTES))
        if len(_workspace.tally) < size:
            _workspace.tally = np.zeros(2 * size, np.int32)
        starts, unknown = np.empty(articles + 1, np.int64), np.empty(articles, np.int32)
        words, counts = np.empty(max_tokens, np.int32), np.empty(max_tokens, np.int32)
        tokens, homes = np.empty(max_tokens, np.int64), np.empty(max_tokens, np.int64)
        scratch = np.empty(length, np.uint8), tokens, homes, _workspace.tally
        rules = self.split is not None, vocabulary.table, self._num_stop_words, size, growth
        done, filled = count_words(text, first, *rules, *scratch, Bags(starts, words, counts, unknown))
        return Bags(starts[: done + 1], words[:filled], counts[:filled], unknown[:done])


def _passage(articles: Sequence[str]) -> Passage:
    is_ascii = all(map(str.isascii, articles))
    text = joined(articles, is_ascii=is_ascii)
    if is_ascii:
        return Passage(text, text)
    folded = Text(*_workspace.folder.fold(*text))
    return Passage(folded, segmented(folded))


def _concatenate(parts: list[Bags]) -> Bags:
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    return Bags(
        starts=np.cumsum(lengths),
        words=np.concatenate([part.words for part in parts]),
        counts=np.concatenate([part.counts for part in parts]),
        unknown=np.concatenate([part.unknown for part in parts]),
    )
