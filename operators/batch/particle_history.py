"""The particles' history as a tree, in which what they inherited from one ancestor is stored once.

The root is one ordinary set of assignments and counts. The rest is a log of changes to it, oldest first. Resampling
keeps siblings side by side, so the particles that hold a change are always a range. A change that no particle holds
any more is dropped, and one that all hold goes into the root.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.batch.counts import Counts
from topicwire.operators.batch.numerics import copy_row
from topicwire.operators.batch.sampling import UNASSIGNED, Assignments, add_token
from topicwire.operators.kernels.byte_ops import unsigned
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.kernels.lanes import Floats

# Columns of `changes`. The last two link to the change before this one that has the same word, or the same article.
_TOKEN, _OLD, _NEW, _FIRST, _END, BY_WORD, BY_ARTICLE, COLUMNS = range(8)
_NO_CHANGE = -1


class History(NamedTuple):
    tokens: Assignments
    root: Counts
    changes: NDArray[np.int64]
    size: NDArray[np.int64]  # One element, so that kernels can change it.
    newest_by_word: NDArray[np.int32]
    newest_by_article: NDArray[np.int32]

    @staticmethod
    def rooted_in(tokens: Assignments, root: Counts, capacity: int) -> History:
        by_word, by_article = (np.full(len(table), _NO_CHANGE, np.int32) for table in root[:2])
        return History(
            tokens, root, np.empty((capacity, COLUMNS), np.int64), np.zeros(1, np.int64), by_word, by_article
        )


@inlined
def record(history: History, token: int, old: int, new: int, first: int, end: int) -> None:
    """The particles from `first` up to `end` have moved the token."""
    index, word, article = history.size[0], history.tokens.words[token], history.tokens.articles[token]
    change = history.changes[index]
    change[_TOKEN], change[_OLD], change[_NEW], change[_FIRST], change[_END] = token, old, new, first, end
    change[BY_WORD], change[BY_ARTICLE] = history.newest_by_word[word], history.newest_by_article[article]
    history.newest_by_word[word] = history.newest_by_article[article] = index
    history.size[0] += 1


@inlined
def gather_counts(history: History, root: Floats, row: int, newest: int, link: int, by_particle: Floats) -> None:
    """Each particle's version of a row of the root's counts."""
    for particle in range(len(by_particle)):
        copy_row(root, row, by_particle, particle)
    while newest != _NO_CHANGE:
        change = history.changes[unsigned(newest)]
        for particle in range(change[_FIRST], change[_END]):
            by_particle[unsigned(particle), unsigned(change[_NEW])] += np.float32(1)
            if change[_OLD] != UNASSIGNED:
                by_particle[unsigned(particle), unsigned(change[_OLD])] -= np.float32(1)
        newest = change[link]


@inlined
def gather_topics(history: History, token: int, topics: NDArray[np.int64]) -> None:
    """Each particle's topic for the token."""
    for particle in range(len(topics)):
        topics[particle] = UNASSIGNED
    index = history.newest_by_word[history.tokens.words[token]]
    while index != _NO_CHANGE:
        change = history.changes[unsigned(index)]
        if change[_TOKEN] == token:
            for particle in range(change[_FIRST], change[_END]):
                topics[particle] = change[_NEW] if topics[particle] == UNASSIGNED else topics[particle]
        index = change[BY_WORD]
    for particle in range(len(topics)):
        topics[particle] = history.tokens.topics[token] if topics[particle] == UNASSIGNED else topics[particle]


@inlined
def hand_down(history: History, heirs: NDArray[np.int64]) -> None:
    """Particle p gives way to its copies, which are those from `heirs[p]` up to `heirs[p + 1]`."""
    tokens, size = history.tokens, history.size[0]
    for index in range(size):
        token = history.changes[index, _TOKEN]
        history.newest_by_word[tokens.words[token]] = history.newest_by_article[tokens.articles[token]] = _NO_CHANGE
    history.size[0] = 0
    for index in range(size):
        change = history.changes[index]
        token, old, new = change[_TOKEN], change[_OLD], change[_NEW]
        first, end = heirs[change[_FIRST]], heirs[change[_END]]
        if end - first == len(heirs) - 1:
            if old != UNASSIGNED:
                add_token(history.root, tokens.words[token], tokens.articles[token], 0, old, -1)
            add_token(history.root, tokens.words[token], tokens.articles[token], 0, new, 1)
            tokens.topics[token] = new
        elif first < end:
            record(history, token, old, new, first, end)
