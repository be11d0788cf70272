"""How alike a model's topics are, for choosing which to retire and who succeeds them."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import unsigned
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, Floats, Lanes, load, prefetch_row, store
from topicwire.operators.srem.statistics import Statistics

COMPARED_WORD_COUNT = 10  # Topics are compared on words with more recent uses than this.
_WORDS_AHEAD = 8


class Likeness:
    """Inner products of topics, each measured once however many retire."""

    def __init__(self, model: Statistics) -> None:
        self._model = model
        self._squares = np.zeros((1, model.word_topic.shape[1]), np.float32)
        self._products: dict[int, Floats] = {}
        _add_squares(model, self._words, self._squares)

    @cached_property
    def _words(self) -> NDArray[np.int64]:
        used, weight = self._model.progress["vocabulary"][0], self._model.progress["weight"][0]
        return np.flatnonzero(self._model.word_totals[:used] > COMPARED_WORD_COUNT * weight)

    def cosines(self, slots: NDArray[np.int64]) -> NDArray[np.float64]:
        """A row for each of these topics, with a column for every topic and a zero in its own."""
        unmeasured = [slot for slot in slots.tolist() if slot not in self._products]
        measured = np.zeros((len(unmeasured), self._squares.size), np.float32)
        _add_products(self._model, self._words, np.array(unmeasured, np.int64), measured)
        self._products.update(zip(unmeasured, measured, strict=True))
        num_topics = len(self._model.topic_totals)
        products = np.array([self._products[slot][:num_topics] for slot in slots.tolist()])
        norms = np.sqrt(self._squares[0, :num_topics], dtype=np.float64) + np.finfo(np.float32).tiny
        cosines: NDArray[np.float64] = products / norms / norms[slots, None]
        cosines[np.arange(len(slots)), slots] = 0
        return cosines

    def follow(self, retired: int, successor: int | None) -> None:
        """Take in the retirement of a topic whose `cosines` were asked for."""
        own = self._products.pop(retired)
        if successor is None:
            del self._words  # Its counts have left the model, so some words' totals may now be zero.
        else:
            self._squares[0, successor] += 2 * own[successor] + self._squares[0, retired]
            self._products.pop(successor, None)
        for products in self._products.values():
            if successor is not None:
                products[successor] += products[retired]
            products[retired] = 0


@kernel
def _add_products(model: Statistics, words: NDArray[np.int64], slots: NDArray[np.int64], products: Floats) -> None:
    for index in range(len(words) if len(slots) else 0):
        word = _fetching_ahead(model, words, index)
        for block in range(0, model.word_topic.shape[1], LANES):
            shares = _shares(model, word, block)
            for row in range(len(slots)):
                count = model.word_topic[unsigned(word), unsigned(slots[row])]
                store(products, row, block, load(products, row, block) + shares * count)


@kernel
def _add_squares(model: Statistics, words: NDArray[np.int64], squares: Floats) -> None:
    for index in range(len(words)):
        word = _fetching_ahead(model, words, index)
        for block in range(0, model.word_topic.shape[1], LANES):
            square = _shares(model, word, block) * load(model.word_topic, word, block)
            store(squares, 0, block, load(squares, 0, block) + square)


@inlined
def _fetching_ahead(model: Statistics, words: NDArray[np.int64], index: int) -> int:
    prefetch_row(model.word_topic, words[min(index + _WORDS_AHEAD, len(words) - 1)])
    return int(words[index])


@inlined
def _shares(model: Statistics, word: int, block: int) -> Lanes:
    """A word's term in an inner product is divided by its total, so that common words do not make all topics alike."""
    return load(model.word_topic, word, block) / float(model.word_totals[word])
