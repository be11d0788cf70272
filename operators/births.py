"""Gives a ripe candidate the slot of the topic that will be missed least. A slot is a column of the counts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.jit import kernel
from topicwire.operators.lanes import LANES, Floats, load, splat, store, total
from topicwire.operators.srem_data import Candidates, Statistics
from topicwire.operators.stories import RIPE_EVIDENCE, YOUTH, hand_over, topic_use

TAKEN_OVER = 1 / 3  # Of a topic's counts.
SHORTLIST = 8  # Only this many of the least active topics are compared with the others.
COMPARED_WORD_COUNT = 10  # Topics are compared on words with more recent uses than this.
SUCCESSOR_SIMILARITY = 0.2


class Birth(NamedTuple):
    slot: int
    successor: int | None  # The slot that took over the counts of the topic that had `slot` before.


def give_birth(model: Statistics, candidates: Candidates, candidate: int) -> Birth:
    words, tokens = hand_over(model, candidates, candidate)
    weight = model.progress["weight"][0]
    counts = np.minimum(tokens * np.float32(weight), model.word_totals[words])

    sizes_before = model.topic_totals.copy()
    _take_back(model, words, counts)
    lost = (sizes_before - model.topic_totals) / np.maximum(sizes_before, np.finfo(float).tiny)
    model.topic_activity[:] *= 1 - lost
    # An idle topic that the story has taken over would go on vying for its articles.
    lost[model.topic_pinned] = 0
    birth = Birth(int(lost.argmax()), None) if lost.max() > TAKEN_OVER else least_missed(model)
    retire(model, *birth)
    _install(model, birth.slot, words, counts)
    return birth


def retire(model: Statistics, slot: int, successor: int | None) -> None:
    """Empty the slot. Without a successor, its counts leave the model."""
    _hand_down(model, slot, slot if successor is None else successor)
    model.topic_young_until[slot] = 0
    _recount(model)


def least_missed(model: Statistics, spared: NDArray[np.bool_] | bool = False) -> Birth:
    """A topic is missed by its articles, recent and old, but less if another is like it. The young go last."""
    num_topics = len(model.topic_totals)
    use = np.empty(num_topics)
    _fill_use(model, use)
    order = np.argsort(use, kind="stable")
    shortlist = order[~(model.topic_pinned | spared)[order]][:SHORTLIST]
    products = np.zeros((len(shortlist) + 1, model.word_topic.shape[1]), np.float32)
    _compare(model, shortlist, products)
    norms = np.sqrt(products[-1, :num_topics], dtype=np.float64) + np.finfo(np.float32).tiny
    similarity = products[:-1, :num_topics] / norms / norms[shortlist, None]
    similarity[np.arange(len(shortlist)), shortlist] = 0
    chosen = np.argmin(use[shortlist] * (1 - similarity.max(axis=1)))
    nearest = int(similarity[chosen].argmax())
    return Birth(int(shortlist[chosen]), nearest if similarity[chosen, nearest] >= SUCCESSOR_SIMILARITY else None)


@kernel
def _fill_use(model: Statistics, use: NDArray[np.float64]) -> None:
    for topic in range(len(use)):
        use[topic] = topic_use(model, topic)


@kernel
def _take_back(model: Statistics, words: NDArray[np.int32], counts: Floats) -> None:
    """The topics learned the story's articles as they came. Each gives back its share of those counts."""
    for position in range(len(words)):
        word = words[position]
        if counts[position]:
            part = counts[position] / model.word_totals[word]
            for topic in range(len(model.topic_totals)):
                taken = model.word_topic[word, topic] * part
                model.word_topic[word, topic] -= taken
                model.topic_totals[topic] = max(model.topic_totals[topic] - taken, 0.0)
            model.word_totals[word] -= counts[position]


@kernel
def _compare(model: Statistics, shortlist: NDArray[np.int64], products: Floats) -> None:
    """Inner products of the shortlisted topics with every topic, and in the last row of each topic with itself.

    Each word's term is divided by its total, so that common words do not make all topics alike.
    """
    word_topic, progress = model.word_topic, model.progress[0]
    for word in range(progress.vocabulary):
        if model.word_totals[word] > COMPARED_WORD_COUNT * progress.weight:
            for row in range(len(products)):
                is_own = row == len(shortlist)
                if is_own or word_topic[word, shortlist[row]]:
                    for block in range(0, word_topic.shape[1], LANES):
                        counts = load(word_topic, word, block)
                        other = counts if is_own else splat(word_topic[word, shortlist[row]])
                        store(
                            products, row, block, load(products, row, block) + counts / model.word_totals[word] * other
                        )


@kernel
def _hand_down(model: Statistics, slot: int, heir: int) -> None:
    """Empty the slot into that of its heir. If the two are the same, its counts leave the model."""
    word_topic, progress = model.word_topic, model.progress[0]
    for word in range(progress.vocabulary):
        if word_topic[word, slot]:
            word_topic[word, heir] += word_topic[word, slot]
            word_topic[word, slot] = 0
            if heir == slot:
                # Summed afresh, since a subtraction could leave a total below one of its parts.
                remaining = splat(0)
                for block in range(0, word_topic.shape[1], LANES):
                    remaining += load(word_topic, word, block)
                model.word_totals[word] = total(remaining)
    for sums in (model.topic_totals, model.topic_uses, model.topic_activity):
        sums[heir] += sums[slot]
        sums[slot] = 0


def _install(model: Statistics, slot: int, words: NDArray[np.int32], counts: Floats) -> None:
    progress = model.progress
    model.word_topic[words, slot] = counts
    model.word_totals[words] += counts
    model.topic_totals[slot] = math.fsum(counts.tolist())
    model.topic_uses[slot] = RIPE_EVIDENCE * progress["weight"][0]
    model.topic_activity[slot] = RIPE_EVIDENCE
    model.topic_young_until[slot] = progress["learned"][0] + YOUTH
    _recount(model)


def _recount(model: Statistics) -> None:
    progress = model.progress
    progress["tokens"], progress["uses"] = math.fsum(model.topic_totals.tolist()), math.fsum(model.topic_uses.tolist())
    progress["activity"] = math.fsum(model.topic_activity.tolist())
