"""What the stream has shown of each word: how many articles use it, how lately, and its singular or plural."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import Bytes, copy_bytes, unsigned
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.storing import keep_rows, packed, require, unpack
from topicwire.operators.text.hashing import mix
from topicwire.operators.text.string_table import MAX_WORD_BYTES, Table, find_or_add

WORD = np.dtype(
    [
        ("last_use", np.int64),  # As a value of the totals' `noted`.
        ("uses", np.int32),
        ("family", np.int32),  # The id of the word, or of its singular or plural if that came first.
        ("articles", np.float64),  # How many used the family, fading. Only its first word has this.
    ],
    align=True,
)
TOTALS = np.dtype([("size", np.int64), ("noted", np.int64), ("articles", np.float64)])

_MAX_USES = 255
_FADE_AT = 2**17  # The counts of articles halve on reaching this.
_FREED_PART = 8  # Freeing this part of the vocabulary at once keeps the cost for each new word small.
_SHELTERED_PART = 4  # The newest words, up to this part of the vocabulary, get time to be used again.
_SHORTEST_SINGULAR = 3
_S = ord("s")


class Lexicon(NamedTuple):
    words: NDArray[Any]  # A WORD for each possible id.
    totals: NDArray[Any]  # One TOTALS record.


def max_new_words(max_words: int) -> int:
    """How many words one article may add. The vocabulary can be over by this many until that article is learned."""
    return min(max(max_words // _FREED_PART, 256), 4096)


def word_rows(max_words: int) -> int:
    """The length of every array that has a row for each word."""
    return max_words + max_new_words(max_words)


def new_lexicon(max_words: int) -> Lexicon:
    return Lexicon(np.zeros(word_rows(max_words), WORD), np.zeros(1, TOTALS))


@kernel
def admit_words(lexicon: Lexicon, table: Table, first_entry: int, scratch: Bytes) -> None:
    """Take in the words that the table has gained. Word 0 is its `first_entry`, and `scratch` has room for any word."""
    totals = lexicon.totals[0]
    for word in range(totals.size, table.size[0] - first_entry):
        start, end = table.starts[first_entry + word], table.starts[first_entry + word + 1] - 1
        length = copy_bytes(table.spellings, start, end, scratch, 0)
        is_plural = scratch[length - 1] == _S
        singular = length - is_plural
        scratch[singular] = _S
        lexicon.words[word].family = word
        if _SHORTEST_SINGULAR <= singular < MAX_WORD_BYTES and scratch[singular - 1] != _S:
            other = find_or_add(table, scratch, 0, singular + 1 - is_plural, 0) - first_entry
            if 0 <= other < word:
                lexicon.words[word].family = other
    totals.size = table.size[0] - first_entry


@inlined
def word_hash(table: Table, entry: int) -> int:
    """Stands for a word in what must outlast the renumbering of ids."""
    return mix(mix(1, table.heads[unsigned(entry), 0]), table.heads[unsigned(entry), 1])


@inlined
def note_article(lexicon: Lexicon, words: NDArray[np.int32]) -> None:
    """Count an article that has these distinct words."""
    totals = lexicon.totals[0]
    totals.noted += 1
    totals.articles += 1
    for word in words:
        own = lexicon.words[unsigned(word)]
        family = lexicon.words[unsigned(own.family)]
        family.articles += family.last_use != totals.noted
        _note_use(family, totals.noted)
        _note_use(own, totals.noted)
    if totals.articles >= _FADE_AT:
        totals.articles /= 2
        for word in range(totals.size):
            lexicon.words[word].articles /= 2


@inlined
def _note_use(word: Any, article: int) -> None:
    word.uses = min(word.uses + (word.last_use != article), _MAX_USES)
    word.last_use = article


def surviving_words(lexicon: Lexicon, max_words: int, spared: NDArray[np.int64]) -> NDArray[np.int64]:
    """The ids to keep, in ascending order: the `spared`, the newest, then those used most and most lately."""
    totals = lexicon.totals[0]
    words = lexicon.words[: totals["size"]]
    # A first use counts for nothing, so no amount of junk outranks a word that came back.
    scores = np.maximum(words["uses"] - 1, 0) / (totals["noted"] - words["last_use"] + 1)
    scores[spared] = _MAX_USES
    scores[-max(1, max_words // _SHELTERED_PART) :] = _MAX_USES
    staying = max_words - max_words // _FREED_PART
    bar = np.partition(scores, -staying)[-staying]
    stays, tied = scores > bar, np.flatnonzero(scores == bar)
    # Ids are in order of arrival, and ties go to the newer word.
    stays[tied[np.count_nonzero(stays) - staying :]] = True
    return np.flatnonzero(stays)


def renumbering(kept: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    """Each old id's new one, or -1."""
    new_ids = np.full(size, -1)
    new_ids[kept] = np.arange(len(kept))
    return new_ids


def keep_words(lexicon: Lexicon, kept: NDArray[np.int64]) -> None:
    size = lexicon.totals["size"].item()
    keep_rows(lexicon.words, kept, size)
    families = renumbering(kept, size)[lexicon.words["family"][: len(kept)]]
    lexicon.words["family"][: len(kept)] = np.where(families < 0, np.arange(len(kept)), families)
    lexicon.totals["size"] = len(kept)


def dump_lexicon(lexicon: Lexicon) -> dict[str, Any]:
    return {"totals": packed(lexicon.totals), "words": packed(lexicon.words[: lexicon.totals["size"].item()])}


def load_lexicon(lexicon: Lexicon, dump: dict[str, Any], size: int) -> None:
    words = lexicon.words[:size]
    unpack(dump["totals"], lexicon.totals, "the lexicon's totals")
    unpack(dump["words"], words, "the lexicon")
    totals = lexicon.totals[0]
    require(totals["size"] == size, "the lexicon and the vocabulary differ in their numbers of words")
    require(np.all(words["family"] <= np.arange(size)), "a word belongs to the family of a later one")
    require(np.all(words["last_use"] <= totals["noted"]), "a word was used by an article yet to come")
    require(np.all(words["articles"] <= totals["articles"]), "a word is in more articles than there are")
