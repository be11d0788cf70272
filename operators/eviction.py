"""Chooses the words that stay when the vocabulary outgrows `max_words`. docs/stream.md has the rules."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.srem_data import MAX_USES, USE_BITS

_FREED_PART = 8  # Freeing this part of the vocabulary at once keeps the cost for each new word small.
_SHELTERED_PART = 4  # The newest words, up to this part of the vocabulary, get time to be used again.


def max_new_words(max_words: int) -> int:
    """How many words one article may add. The vocabulary can be over by this many until that article is learned."""
    return min(max(max_words // _FREED_PART, 256), 4096)


def surviving_words(word_usage: NDArray[np.int64], learned: int, max_words: int) -> NDArray[np.int64]:
    """The ids to keep, in ascending order: the newest, then those used most and most lately."""
    # A first use counts for nothing, so no amount of junk outranks a word that came back.
    returns = (word_usage & MAX_USES) - 1
    scores = returns / (learned - (word_usage >> USE_BITS) + 1)
    scores[-max(1, max_words // _SHELTERED_PART) :] = MAX_USES
    staying = max_words - max_words // _FREED_PART
    # Ids are in order of arrival, so a stable sort gives ties to the newer word.
    return np.sort(np.argsort(scores, kind="stable")[-staying:])
