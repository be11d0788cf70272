"""Gives a ripe candidate the slot of the topic that will be missed least. A slot is a column of the counts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.jit import kernel
from topicwire.operators.kernels.lanes import LANES, Floats, load, prefetch, splat, total
from topicwire.operators.srem.likeness import Likeness
from topicwire.operators.srem.statistics import Candidates, Statistics
from topicwire.operators.srem.stories import RIPE_EVIDENCE, YOUTH, hand_over, topic_use

TAKEN_OVER = 1 / 3  # Of a topic's counts.
SHORTLIST = 8  # Only this many of the least active topics are compared with the others.
SUCCESSOR_SIMILARITY = 0.2
_WORDS_AHEAD = 64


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
    if lost.max() > TAKEN_OVER:
        birth = Birth(int(lost.argmax()), None)
        retire(model, *birth)
    else:
        [birth] = retire_least_missed(model, 1)
    _install(model, birth.slot, words, counts)
    return birth


def retire(model: Statistics, slot: int, successor: int | None) -> None:
    """Empty the slot. Without a successor, its counts leave the model."""
    _hand_down(model, slot, slot if successor is None else successor)
    model.topic_young_until[slot] = 0
    _recount(model)


def retire_least_missed(model: Statistics, count: int) -> list[Birth]:
    """Retire this many in turn. A topic is missed by its articles, recent and old, but less if another is like it."""
    likeness, use = Likeness(model), np.empty(len(model.topic_totals))
    spared, retired = model.topic_pinned.copy(), []
    for _ in range(count):
        _fill_use(model, use)
        order = np.argsort(use, kind="stable")
        shortlist = order[~spared[order]][:SHORTLIST]
        cosines = likeness.cosines(shortlist)
        chosen = np.argmin(use[shortlist] * (1 - cosines.max(axis=1)))
        slot, nearest = int(shortlist[chosen]), int(cosines[chosen].argmax())
        birth = Birth(slot, nearest if cosines[chosen, nearest] >= SUCCESSOR_SIMILARITY else None)
        retire(model, *birth)
        likeness.follow(*birth)
        spared[slot] = True
        retired.append(birth)
    return retired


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
def _hand_down(model: Statistics, slot: int, heir: int) -> None:
    """Empty the slot into that of its heir. If the two are the same, its counts leave the model."""
    word_topic, progress = model.word_topic, model.progress[0]
    for word in range(progress.vocabulary):
        prefetch(word_topic, word + _WORDS_AHEAD, slot)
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
