"""Keeps each cluster's best headline words, and lets its articles vote on how they are written and joined."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.profiles import add_word, column_of, measure
from topicwire.operators.clusters.state import END, NONE, SLOT_MASK, Clusters
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import prefetch
from topicwire.operators.text.headlines import AFTER, ALONE, BEFORE, FORM_PARTS, IN_PHRASE, clear_term

MAX_FORM_VOTES = 8
LONE_MENTION = 0.1  # What a word's first headline counts for, since one headline's own words say little.
_ONE = 1.001  # With room for rounding.
_USES_KEPT = 0.97
_WORDS_AHEAD = 16


@inlined
def offer_terms(clusters: Clusters, slot: int, offered: NDArray[Any]) -> None:
    """These are a headline's terms, or another cluster's. Their words must be in the profile already."""
    gain = clusters.slots[slot].gain
    for term in offered:
        column = column_of(clusters, slot, term.word) if term.uses and term.form_bytes[ALONE] else NONE
        if column != NONE:
            cell = clusters.cells[term.word, column]
            score = math.sqrt(cell.weight * max(cell.mentions - gain, LONE_MENTION * gain))
            place = _place_for(clusters.terms[slot], term.word, score)
            if place != NONE:
                own = clusters.terms[slot, place]
                own.score, own.is_shared = score, own.is_shared or term.is_shared or cell.mentions > _ONE * gain
                _vote(own, term)


@inlined
def _place_for(terms: NDArray[Any], word: int, score: float) -> int:
    """The word's own place, or that of the weakest term if it is weaker and not in the label."""
    weakest, least = NONE, score
    for place in range(len(terms)):
        term = terms[place]
        if term.uses and term.word == word:
            return place
        if term.score < least and not term.in_label:
            weakest, least = place, term.score
    if weakest != NONE:
        clear_term(terms[weakest])
        terms[weakest].word = word
    return weakest


@inlined
def _vote(own: Any, other: Any) -> None:
    """A form or a neighbour stands until others have outvoted it."""
    _vote_on_form(own, other, ALONE)
    own.uses, is_in_phrase = own.uses * _USES_KEPT + other.uses, False
    for side in (BEFORE, AFTER):
        is_same = own.neighbours[side] == other.neighbours[side]
        bond = own.bonds[side] * _USES_KEPT + (other.bonds[side] if is_same else -other.bonds[side])
        if other.bonds[side] and (is_same or bond < 0):
            own.neighbours[side], own.joints[side] = other.neighbours[side], other.joints[side]
            # Of two phrases, the one that it is more often in decides how it is written.
            if abs(bond) >= own.bonds[1 - side]:
                is_in_phrase = True
                own.form_bytes[IN_PHRASE] *= is_same
                own.form_votes[IN_PHRASE] *= is_same
        own.bonds[side] = abs(bond)
    if is_in_phrase and other.form_bytes[IN_PHRASE]:
        _vote_on_form(own, other, IN_PHRASE)


@inlined
def _vote_on_form(own: Any, other: Any, kind: int) -> None:
    parts, is_same = range(kind * FORM_PARTS, (kind + 1) * FORM_PARTS), True
    for part in parts:
        is_same &= own.forms[part] == other.forms[part]
    lead = np.int64(own.form_votes[kind]) + (1 if is_same else -1) * np.int64(other.form_votes[kind])
    if lead < 0 or not own.form_bytes[kind]:
        for part in parts:
            own.forms[part] = other.forms[part]
        own.form_bytes[kind] = other.form_bytes[kind]
    own.form_votes[kind] = min(abs(lead), MAX_FORM_VOTES)


@kernel
def pour(source: Clusters, members: NDArray[np.bool_], target: Clusters, slot: int, words: NDArray[np.int32]) -> int:
    """Add the profiles and terms of the `members`, which are marked by slot, to another cluster.

    `words` has room for the vocabulary. It gets the words that were added, and their number is returned.
    """
    gain, count = target.slots[slot].gain, 0
    for word in range(len(words)):
        prefetch(source.cells, word + _WORDS_AHEAD, 0)
        weight = mentions = 0.0
        for cell in source.cells[word]:
            if cell.tag == END:
                break
            member = cell.tag & SLOT_MASK
            if members[member] and source.tags[member] == cell.tag:
                weight += cell.weight / source.slots[member].gain
                mentions += cell.mentions / source.slots[member].gain
        if weight:
            add_word(target, slot, word, weight * gain, mentions * gain)
            words[count], count = word, count + 1
    measure(target, slot)
    for member in range(len(source.slots)):
        if members[member]:
            target.slots[slot].articles += source.slots[member].articles
            offer_terms(target, slot, source.terms[member])
    return count
