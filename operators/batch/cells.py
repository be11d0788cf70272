"""Cuts a corpus's tokens into cells that threads can sample side by side.

Articles and words are each dealt into the same number of bands. A cell holds the tokens of one band of articles and
one band of words, so cells in different rows and columns share no article and no word.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.batch.corpus import TOKENS_AT_ONCE, Corpus
from topicwire.operators.batch.sampling import Assignments

_CELL_TOKENS = 20_000  # A thread's task must dwarf the cost of handing it over.
_MAX_BANDS = 16  # So that a cell's number fits in a byte.


def number_of_bands(tokens: int) -> int:
    """A power of two, so that it divides among most machines' cores."""
    return min(1 << max(math.isqrt(tokens // _CELL_TOKENS).bit_length() - 1, 0), _MAX_BANDS)


def cut_into_cells(corpus: Corpus, frequencies: NDArray[np.int64], bands: int) -> list[Assignments]:
    """The tokens of each band of articles, by band of words. Every cell has about as many."""
    word_bands = ((frequencies.cumsum() - frequencies) * bands // frequencies.sum()).astype(np.uint8)

    def entries() -> Iterator[tuple[NDArray[np.int32], ...]]:
        """Words, articles, counts and cells, a part at a time."""
        first = 0
        for part in corpus.parts(TOKENS_AT_ONCE):
            words, counts = part.entries()
            articles = np.repeat(np.arange(first, first + len(part.lengths), dtype=np.int32), np.diff(part.starts))
            yield words, articles, counts, articles % bands * bands + word_bands[words]
            first += len(part.lengths)

    sizes = np.sum([np.bincount(places, counts, bands**2) for _, _, counts, places in entries()], axis=0)
    cells = [Assignments.unassigned(*np.empty((2, int(size)), np.int32)) for size in sizes]
    filled = [0] * len(cells)
    for words, articles, counts, places in entries():
        order = np.argsort(places.astype(np.uint8), kind="stable")
        for place, chosen in enumerate(np.split(order, np.bincount(places, minlength=len(cells)).cumsum()[:-1])):
            tokens = np.repeat(chosen, counts[chosen])
            room = slice(filled[place], filled[place] + len(tokens))
            cells[place].words[room], cells[place].articles[room] = words[tokens], articles[tokens]
            filled[place] = room.stop
    return cells
