"""Text to word ids and counts, with a vocabulary that grows with the stream."""

import copy
import math
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from topicwire.operators.text.bags import Bags
from topicwire.operators.text.blocks import blocked_lines
from topicwire.operators.text.counting import fill_bags
from topicwire.operators.text.folding import Folder
from topicwire.operators.text.hashing import digests
from topicwire.operators.text.passages import MAX_ARTICLES, MAX_BYTES, Passage, checked, joined, unchanged
from topicwire.operators.text.plug_in import TokenizerFunction, as_lines
from topicwire.operators.text.segmenting import segmented
from topicwire.operators.text.string_table import MAX_WORD_BYTES
from topicwire.operators.text.tokens import Rules, new_tokens, scan_space, token_capacity
from topicwire.operators.text.vocabulary import Vocabulary

_NO_LIMIT = 2**62
_FINAL_SIGMA = re.compile(r"σ$", re.MULTILINE)


class _Folders(threading.local):
    """Each thread has its own, since the kernels release the GIL."""

    def __init__(self) -> None:
        self.folder = Folder()


_folders = _Folders()


class Tokenizer:
    """Splits articles into words, and numbers the words as the stream brings them: within an article, by digest.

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
        self.vocabulary = Vocabulary()
        self.rules = Rules(is_split=split is not None, num_stop_words=0)
        stop_words = checked(stop_words)
        listed = _passage(stop_words) if split is None else unchanged(joined([as_lines(stop_words)])[0])
        # An entry such as "WHO" stops the word on the first pass, and only then shows as an acronym.
        for _ in range(2):
            self._count(listed, _NO_LIMIT)
            self.rules = self.rules._replace(num_stop_words=len(self.vocabulary))
        self._max_words = max_words
        self.vocabulary.load(words)
        if len(self) > max_words:
            raise ValueError(f"the vocabulary holds {len(self)} words, but max_words is {max_words}")

    def __len__(self) -> int:
        return len(self.vocabulary) - self.rules.num_stop_words

    @property
    def blocked(self) -> frozenset[int]:
        """The digests of the blocked words. The words that they cover get no id, and so count as unknown."""
        return frozenset(self.vocabulary.table.blocked.tolist())

    @blocked.setter
    def blocked(self, blocked: frozenset[int]) -> None:
        self.vocabulary.table = self.vocabulary.table._replace(blocked=np.array(sorted(blocked), np.int64))

    def digests(self, words: Sequence[str]) -> list[int]:
        """Of words as `words` spells them."""
        return list(map(int, digests(self._as_stored(words))))

    def spell(self, text: str) -> list[str]:
        """The distinct words of a text, whether or not they are known or blocked."""
        blank = self._blank()
        blank.blocked = frozenset()
        return blank.words(blank.encode([text], grow=True).words)

    def respelled(self, words: Sequence[str]) -> list[str | None]:
        """What each word of a vocabulary made by older rules is now. Several may have become the same.

        None stands for a stop word, a blocked word, and anything that is no longer one word.
        """
        blank = self._blank()
        if self.split is not None:
            blank.split = lambda word: [word]
        bags = blank.encode(words, grow=True)
        spelled, is_word = blank.words(bags.words), (np.diff(bags.starts) == 1) & (bags.unknown == 0)
        return [spelled[start] if kept else None for start, kept in zip(bags.starts[:-1], is_word, strict=True)]

    def is_blocked(self, words: Sequence[str]) -> list[bool]:
        """Whether a block covers each of these words, which are as `words` spells them."""
        return list(map(bool, blocked_lines(self.vocabulary.table.blocked, self._as_stored(words))))

    def blocks_on(self, word: str) -> list[int]:
        """The digests that cover a word as `words` spells it. All of them must go to unblock it."""
        line = self._as_stored([word])
        return [digest for digest in sorted(self.blocked) if blocked_lines(np.array([digest], np.int64), line)[0]]

    def mentions_blocked(self, text: str) -> bool:
        return bool(self.blocked) and any(self.is_blocked(self.spell(text)))

    def unblocked_ids(self) -> NDArray[np.int64]:
        return np.flatnonzero(~blocked_lines(self.vocabulary.table.blocked, self.dump()))

    def encode(self, texts: Iterable[str], *, grow: bool) -> Bags:
        """Each text's words and counts. A new word gets an id if `grow` is set and there is room, else is unknown."""
        max_size = self.rules.num_stop_words + self._max_words if grow else 0
        bags = [self._count(passage, max_size) for passage in self.passages(checked(texts))]
        return _concatenate(bags) if bags else self._count(_passage([]), 0)

    def passages(self, texts: Sequence[str]) -> Iterator[Passage]:
        """The texts, which are `checked`, in groups. A failure of `split` raises before the first."""
        lines = None if self.split is None else iter([as_lines(self.split(text)) for text in texts])
        remaining, left = iter(texts), len(texts)
        while left:
            passage = _passage(islice(remaining, MAX_ARTICLES), MAX_BYTES)
            articles = len(passage.folded.ends)
            left -= articles
            if lines is not None:
                passage = unchanged(joined(islice(lines, articles))[0])._replace(folded=passage.folded)
            yield passage

    def keeping(self, ids: NDArray[np.int64]) -> Self:
        """A tokenizer with only these words, numbered afresh. The ids are in ascending order."""
        twin = copy.copy(self)
        entries = np.concatenate([np.arange(self.rules.num_stop_words), self._entries(ids)])
        twin.vocabulary = self.vocabulary.subset(entries)
        return twin

    def words(self, ids: ArrayLike | None = None) -> list[str]:
        """The words with these ids, or all words in id order."""
        lines = (self.dump() if ids is None else self.vocabulary.lines(self._entries(ids))).decode()
        # Case folding loses the final form of sigma, without which a Greek word is misspelt.
        return (_FINAL_SIGMA.sub("ς", lines) if self.split is None else lines).split("\n")[:-1]

    def dump(self) -> bytes:
        """The words in id order, in UTF-8, each followed by a newline."""
        return self.vocabulary.dump(self.rules.num_stop_words)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.vocabulary = self.vocabulary.copy()
        return twin

    def _blank(self) -> Self:
        """A tokenizer with the same rules and blocks, no words, and room for any number."""
        blank = self.keeping(np.zeros(0, np.int64))
        blank._max_words = _NO_LIMIT
        return blank

    def _as_stored(self, words: Sequence[str]) -> bytes:
        """The reverse of `words`: one to a line, as the vocabulary has them."""
        lines = "".join(f"{word}\n" for word in words)
        return (lines.replace("ς", "σ") if self.split is None else lines).encode()

    def _entries(self, ids: ArrayLike) -> NDArray[np.int64]:
        """Where the vocabulary has these words."""
        numbers: NDArray[np.int64] = np.asarray(ids, np.int64)
        if len(unknown := numbers[numbers.view(np.uint64) >= len(self)]):
            raise IndexError(f"no word has id {unknown[0]}; the vocabulary holds {len(self)}")
        return self.rules.num_stop_words + numbers

    def _count(self, passage: Passage, max_size: int) -> Bags:
        """New words get ids until there are `max_size` entries."""
        articles, length, vocabulary = len(passage.scanned.ends), len(passage.scanned.data), self.vocabulary
        # A word has two letters and a separator at least, but a user's may have one letter.
        max_tokens = length // (3 if self.split is None else 2)
        if (room := min(max_size - len(vocabulary), max_tokens)) > 0:
            vocabulary.reserve(room, min(length, room * MAX_WORD_BYTES))
        starts, unknown = np.empty(articles + 1, np.int64), np.empty(articles, np.int32)
        words, counts = np.empty(max_tokens, np.int32), np.empty(max_tokens, np.int32)
        scratch = np.empty(length, np.uint8), scan_space(vocabulary.capacity), new_tokens(token_capacity(passage))
        fill_bags(passage, self.rules, vocabulary.table, max_size, *scratch, Bags(starts, words, counts, unknown))
        return Bags(starts, words[: starts[-1]], counts[: starts[-1]], unknown)


def _passage(articles: Iterable[str], max_bytes: float = math.inf) -> Passage:
    text, is_ascii = joined(articles, max_bytes)
    if is_ascii:
        return unchanged(text)
    folded, folding = _folders.folder.fold(text)
    scanned, segmenting = segmented(folded)
    return Passage(text, folded, scanned, folding, segmenting)


def _concatenate(parts: list[Bags]) -> Bags:
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    return Bags(
        starts=np.cumsum(lengths),
        words=np.concatenate([part.words for part in parts]),
        counts=np.concatenate([part.counts for part in parts]),
        unknown=np.concatenate([part.unknown for part in parts]),
    )
