"""A cluster's profile is the sum of its articles' keywords. These kernels match articles against it, and add to it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.state import END, HOLE, NONE, SLOT_BITS, SLOT_MASK, Clusters
from topicwire.operators.kernels.byte_ops import unsigned
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, Floats, load, prefetch, splat, store
from topicwire.operators.text.headlines import clear_term
from topicwire.operators.text.weighing import Keywords

COSINE, LARGEST_PART = range(2)  # Rows of a table of matches.
_GENERATIONS = 2 ** (31 - SLOT_BITS)
_MAX_GAIN = 2.0**24
_NEGLIGIBLE = 1e-9
_WORDS_AHEAD = 4
_CELLS_IN_A_LINE = 5
ACTIVITY_STEP, _ACTIVITY_KEPT = 256, 0.92  # Activity halves in about 2,000 articles.


@inlined
def match(clusters: Clusters, keywords: Keywords, matches: Floats) -> None:
    """Find the cosine of the keywords with each cluster, and the largest part of it that one word makes."""
    cells, words, width = clusters.cells, keywords.words, clusters.scales.shape[1]
    for block in range(0, width, LANES):
        store(matches, COSINE, block, splat(0))
        store(matches, LARGEST_PART, block, splat(0))
    for index in range(len(words)):
        for column in range(0, cells.shape[1], _CELLS_IN_A_LINE):
            prefetch(cells, words[min(index + _WORDS_AHEAD, len(words) - 1)], column)
        word, weight = unsigned(words[index]), keywords.weights[index]
        for column in range(cells.shape[1]):
            cell = cells[word, column]
            if cell.tag == END:
                break
            slot = unsigned(cell.tag & SLOT_MASK)
            part = weight * cell.weight * np.float32(clusters.tags[slot] == cell.tag)
            matches[COSINE, slot] += part
            matches[LARGEST_PART, slot] = max(matches[LARGEST_PART, slot], part)
    for block in range(0, width, LANES):
        scale = load(clusters.scales, 0, block)
        store(matches, COSINE, block, load(matches, COSINE, block) * scale)
        store(matches, LARGEST_PART, block, load(matches, LARGEST_PART, block) * scale)


@inlined
def add_keywords(clusters: Clusters, slot: int, keywords: Keywords, amount: float) -> None:
    """Add this many articles' worth."""
    amount *= clusters.slots[slot].gain
    for index in range(len(keywords.words)):
        mentions = amount * (index < keywords.in_headline)
        add_word(clusters, slot, keywords.words[index], amount * keywords.weights[index], mentions)
    measure(clusters, slot)


@inlined
def add_word(clusters: Clusters, slot: int, word: int, weight: float, mentions: float) -> None:
    """If the word has no cell for the cluster yet, it gives up the one that matters least. `measure` must follow."""
    column = column_of(clusters, slot, word)
    if column == NONE:
        column = _weakest_column(clusters, word)
        cell = clusters.cells[unsigned(word), unsigned(column)]
        cell.tag, cell.weight, cell.mentions = clusters.tags[slot], 0, 0
    cell = clusters.cells[unsigned(word), unsigned(column)]
    clusters.slots[slot].square += weight * (2.0 * cell.weight + weight)
    cell.weight += weight
    cell.mentions += mentions


@inlined
def column_of(clusters: Clusters, slot: int, word: int) -> int:
    tag = clusters.tags[slot]
    for column in range(clusters.cells.shape[1]):
        found = clusters.cells[unsigned(word), column].tag
        if found == tag:
            return column
        if found == END:
            break
    return NONE


@inlined
def _weakest_column(clusters: Clusters, word: int) -> int:
    weakest, least = 0, math.inf
    for column in range(clusters.cells.shape[1]):
        cell = clusters.cells[unsigned(word), column]
        slot = unsigned(cell.tag & SLOT_MASK)
        if clusters.tags[slot] != cell.tag:
            return column
        part = float(cell.weight * clusters.scales[0, slot])
        claim = part * part * (clusters.slots[slot].activity if clusters.favours_active else 1.0)
        weakest, least = (column, claim) if claim < least else (weakest, least)
    return weakest


@inlined
def measure(clusters: Clusters, slot: int) -> None:
    clusters.scales[0, slot] = 1 / math.sqrt(max(clusters.slots[slot].square, _NEGLIGIBLE))


@inlined
def fade(clusters: Clusters, slot: int, rate: float, words: int) -> None:
    """Let the cluster's next article outweigh its last by this share."""
    record = clusters.slots[slot]
    record.gain *= 1 + rate
    if record.gain >= _MAX_GAIN:
        _scale_cells(clusters, slot, 1 / _MAX_GAIN, words)
        record.gain /= _MAX_GAIN
        record.square /= _MAX_GAIN * _MAX_GAIN
        for term in clusters.terms[slot]:
            term.score /= _MAX_GAIN
        measure(clusters, slot)


@inlined
def fade_activity(clusters: Clusters) -> None:
    """Due every `ACTIVITY_STEP` articles."""
    for record in clusters.slots:
        record.activity *= _ACTIVITY_KEPT


@inlined
def _scale_cells(clusters: Clusters, slot: int, factor: float, words: int) -> None:
    for word in range(words):
        column = column_of(clusters, slot, word)
        if column != NONE:
            cell = clusters.cells[word, column]
            cell.weight *= factor
            # What has faded goes before it can turn denormal, which would slow the arithmetic.
            cell.mentions = cell.mentions * factor if cell.mentions * factor > _NEGLIGIBLE else 0
            if not cell.weight > _NEGLIGIBLE:
                cell.tag, cell.weight = HOLE, 0


@kernel
def empty_slot(clusters: Clusters, slot: int, words: int) -> None:
    generation = (clusters.tags[slot] >> SLOT_BITS) + 1
    if generation == _GENERATIONS:
        generation = 1
        _free_cells(clusters.cells, slot, words)
    clusters.tags[slot], clusters.scales[0, slot] = generation << SLOT_BITS | slot, 0
    record = clusters.slots[slot]
    record.articles = record.activity = record.square = record.gain = 0
    for term in clusters.terms[slot]:
        if term.uses:
            clear_term(term)
    for position in range(clusters.labels.shape[1]):
        clusters.labels[slot, position] = 0


@inlined
def _free_cells(cells: NDArray[Any], slot: int, words: int) -> None:
    """Before a slot's generations begin again, so that no cell of long ago comes back to life."""
    for word in range(words):
        for cell in cells[word]:
            if cell.tag != END and cell.tag & SLOT_MASK == slot:
                cell.tag = HOLE


@inlined
def open_slot(clusters: Clusters, slot: int, words: int) -> None:
    """Begin a cluster with no words, in the place of any other."""
    empty_slot(clusters, slot, words)
    clusters.slots[slot].gain = 1
    measure(clusters, slot)
