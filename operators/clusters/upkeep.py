"""Copying, renumbering and storing a set of clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.display import LABEL
from topicwire.operators.clusters.labels import label_space, relabel
from topicwire.operators.clusters.state import END, HOLE, SLOT_BITS, SLOT_MASK, Clusters, live_cells, live_slots
from topicwire.operators.storing import keep_rows, packed, require, unpack
from topicwire.operators.text.headlines import MAX_FORM_BYTES
from topicwire.operators.text.lexicon import renumbering

_LEAST_KEPT = 1e-3  # Of a cluster's squared length, however many of its words go.


def copy_clusters(source: Clusters, target: Clusters, words: int, kept: Sequence[int] | None = None) -> None:
    """Fill a new set. With `kept`, only those slots are copied, and become its first."""
    target.cells.view(np.uint8)[:words] = source.cells.view(np.uint8)[:words]
    slots = np.arange(len(source.slots)) if kept is None else np.array(kept, np.int64)
    count = len(slots)
    target.tags[:count] = source.tags[slots] & ~SLOT_MASK | np.arange(count)
    target.scales[0, :count], target.slots[:count] = source.scales[0, slots], source.slots[slots]
    target.terms.view(np.uint8)[:count], target.labels[:count] = (
        source.terms.view(np.uint8)[slots],
        source.labels[slots],
    )
    if kept is not None:
        new_tags, tags = np.full(len(source.slots), HOLE), target.cells["tag"][:words]
        new_tags[slots] = target.tags[:count]
        tags[:] = np.where(live_cells(source, words), new_tags[tags & SLOT_MASK], np.where(tags == END, END, HOLE))


def keep_words(clusters: Clusters, kept: NDArray[np.int64], words: int) -> list[int]:
    """Number these words afresh and drop the others. Returns the slots whose labels had to change."""
    new_ids = renumbering(kept, words)
    lost = clusters.cells[:words][new_ids < 0]
    lost = lost[clusters.tags[lost["tag"] & SLOT_MASK] == lost["tag"]]
    squares = clusters.slots["square"]
    lost_squares = np.bincount(lost["tag"] & SLOT_MASK, np.square(lost["weight"], dtype=np.float64), len(squares))
    squares[:] = np.maximum(squares - lost_squares, _LEAST_KEPT * squares)
    shrunk = np.flatnonzero(lost_squares)
    clusters.scales[0, shrunk] = 1 / np.sqrt(squares[shrunk] + np.finfo(np.float32).tiny)
    keep_rows(clusters.cells.view(np.uint8), kept, words)

    present = clusters.terms["uses"] > 0
    terms = clusters.terms[present]
    terms["word"], terms["neighbours"] = new_ids[terms["word"]], new_ids[terms["neighbours"]]
    is_unbound = (terms["neighbours"] < 0) | (terms["bonds"] == 0)
    for field in ("neighbours", "bonds", "joints"):
        terms[field][is_unbound] = 0
    reworded = np.unique(np.nonzero(present)[0][(terms["word"] < 0) & terms["in_label"]]).tolist()
    terms[terms["word"] < 0] = 0
    clusters.terms[present] = terms
    text = label_space()
    return [slot for slot in reworded if relabel(clusters, slot, True, text)]


def dump_clusters(clusters: Clusters, words: int) -> dict[str, Any]:
    """Of an emptied slot's cells, nothing is stored."""
    labels = clusters.labels.view(LABEL)
    return {
        "cells": packed(clusters.cells[:words], live_cells(clusters, words)),
        "tags": packed(clusters.tags),
        "scales": packed(clusters.scales[0, : len(clusters.tags)]),
        "slots": packed(clusters.slots, clusters.slots["gain"] > 0),
        "terms": packed(clusters.terms, clusters.terms["uses"] > 0),
        "labels": packed(labels, labels != b""),
    }


def load_clusters(clusters: Clusters, dump: dict[str, Any], words: int) -> None:
    """Fill a new set. Raises KeyError, TypeError or ValueError if the kernels could not trust the `dump`."""
    cells, terms, capacity = clusters.cells[:words], clusters.terms, len(clusters.tags)
    unpack(dump["cells"], cells, "a profile")
    unpack(dump["tags"], clusters.tags, "the tags")
    unpack(dump["scales"], clusters.scales[0, :capacity], "the scales")
    unpack(dump["slots"], clusters.slots, "the clusters")
    unpack(dump["terms"], terms, "the terms", any_value=("forms", "joints"))
    unpack(dump["labels"], clusters.labels.view(LABEL), "the labels")
    tags, present = cells["tag"], terms[terms["uses"] > 0]
    require(np.all(clusters.tags & SLOT_MASK == np.arange(capacity)), "a tag names another slot")
    require(np.all(clusters.tags >> SLOT_BITS), "a tag has no generation")
    require(np.all(tags & SLOT_MASK < capacity), "a profile belongs to no cluster")
    require(np.all(clusters.slots["gain"][live_slots(clusters)] >= 1), "a cluster's gain is impossible")
    require(np.all(present["word"] < words) and np.all(present["neighbours"] < words), "a term is no word")
    require(np.all(terms["form_bytes"] <= MAX_FORM_BYTES), "a term is too long")
    require(np.all(terms["joints"] >= -MAX_FORM_BYTES), "two terms overlap by more than they have")
    is_inside = np.logical_or.accumulate(tags[:, ::-1] != END, axis=1)[:, ::-1]
    tags[is_inside & (tags == END)] = HOLE
