"""How alike a model's topics are, for choosing which to retire and who succeeds them."""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.jit import inlined, kernel
from topicwire.operators.lanes import LANES, Floats, Lanes, load, store
from topicwire.operators.srem_data import Statistics

COMPARED_WORD_COUNT = 10  # Topics are compared on words with more recent uses than this.


class Likeness:
    """Inner products of topics, each measured once however many retire."""

    def __init__(self, model: Statistics) -> None:
        self._model = model
        self._squares = np.zeros((1, model.word_topic.shape[1]), np.float32)
        self._products: dict[int, Floats] = {}
        _add_squares(model, self._squares)

    def cosines(self, slots: NDArray[np.int64]) -> NDArray[np.float64]:
        """A row for each of these topics, with a column for every topic and a zero in its own."""
        unmeasured = [slot for slot in slots.tolist() if slot not in self._products]
        measured = np.zeros((len(unmeasured), self._squares.size), np.float32)
        _add_products(self._model, np.array(unmeasured, np.int64), measured)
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
        if successor is not None:
            self._squares[0, successor] += 2 * own[successor] + self._squares[0, retired]
            self._products.pop(successor, None)
        for products in self._products.values():
            if successor is not None:
                products[successor] += products[retired]
            products[retired] = 0


@kernel
def _add_products(model: Statistics, slots: NDArray[np.int64], products: Floats) -> None:
    word_topic = model.word_topic
    for word in range(model.progress[0].vocabulary):
        for row in range(len(slots) if _is_compared(model, word) else 0):
            count = word_topic[word, slots[row]]
            if count:
                for block in range(0, word_topic.shape[1], LANES):
                    store(products, row, block, load(products, row, block) + _shares(model, word, block) * count)


@kernel
def _add_squares(model: Statistics, squares: Floats) -> None:
    for word in range(model.progress[0].vocabulary):
        if _is_compared(model, word):
            for block in range(0, model.word_topic.shape[1], LANES):
                square = _shares(model, word, block) * load(model.word_topic, word, block)
                store(squares, 0, block, load(squares, 0, block) + square)


@inlined
def _is_compared(model: Statistics, word: int) -> bool:
    return bool(model.word_totals[word] > COMPARED_WORD_COUNT * model.progress[0].weight)


@inlined
def _shares(model: Statistics, word: int, block: int) -> Lanes:
    """A word's term in an inner product is divided by its total, so that common words do not make all topics alike."""
    return load(model.word_topic, word, block) / float(model.word_totals[word])
