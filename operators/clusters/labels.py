"""Words a cluster's label from its terms. A set of terms is an integer with a bit for each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.state import LABEL_BYTES, NONE, TERMS, Clusters
from topicwire.operators.kernels.byte_ops import CASE_BIT, PADDING, Bytes, count_bits, packed, store8, trailing_zeros
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.text.headlines import (
    AFTER,
    ALONE,
    BEFORE,
    FORM_PARTS,
    IN_PHRASE,
    MAX_FORM_BYTES,
    MAX_JOINT_BYTES,
)

MAX_WORDS = 5
STEADY = 0.87  # A label stands while its terms score this share of the best label's.
PHRASE_SHARE = 0.45  # A word brings its neighbour along if that leads in this share of its uses.
_MAX_TERMS = 8  # Overlapping pairs of characters count as one word, and would fill the label.
_SHORTEST_STEM, _LONGEST_ENDING = 3, 4
_COMMA = packed(", ")
_SPACE, _HYPHEN = b" -"


def label_space() -> Bytes:
    return np.empty(TERMS * (MAX_FORM_BYTES + MAX_JOINT_BYTES) + PADDING, np.uint8)


@kernel
def relabel(clusters: Clusters, slot: int, insist: bool, text: Bytes) -> bool:
    """Reword the label if it has ceased to describe the cluster, or if told to `insist`. Returns whether it changed."""
    terms = clusters.terms[slot]
    chosen, old_score, new_score = _choose(terms, text), 0.0, 0.0
    for place in range(TERMS):
        old_score += terms[place].score * terms[place].in_label
        new_score += terms[place].score * (chosen >> place & 1)
    if old_score >= STEADY * new_score and not insist:
        return False
    for place in range(TERMS):
        terms[place].in_label = chosen >> place & 1
    length, has_changed = _write(terms, chosen, text)[0], False
    for position in range(LABEL_BYTES):
        byte = text[position] if position < length else 0
        has_changed |= clusters.labels[slot, position] != byte
        clusters.labels[slot, position] = byte
    return has_changed


@inlined
def _choose(terms: NDArray[Any], text: Bytes) -> int:
    """The best terms that several headlines had, each with the rest of its phrase, as far as they fit."""
    shared = chosen = 0
    for place in range(TERMS):
        shared |= terms[place].is_shared << place
    waiting = shared
    while waiting:
        best = _best(terms, waiting)
        waiting &= ~(1 << best)
        if not chosen >> best & 1 and not _has_variant(terms, chosen, best):
            trial = chosen | _phrase(terms, shared, best)
            length, words = _write(terms, trial, text)
            if words <= MAX_WORDS and length <= LABEL_BYTES and count_bits(trial) <= _MAX_TERMS:
                chosen = trial
            elif not chosen:
                chosen = _cut_phrase(terms, trial, best, text)
            if words == MAX_WORDS and chosen == trial:
                break
    return chosen


@inlined
def _best(terms: NDArray[Any], among: int) -> int:
    best = trailing_zeros(among)
    for place in range(best + 1, TERMS):
        if among >> place & 1 and terms[place].score > terms[best].score:
            best = place
    return best


@inlined
def _phrase(terms: NDArray[Any], among: int, place: int) -> int:
    """The term, and the neighbours that it is seldom without."""
    phrase = 1 << place
    for side in (BEFORE, AFTER):
        last = place
        while last != NONE:
            phrase |= 1 << last
            last = _neighbour(terms, among & ~phrase, last, side) if _is_bound(terms[last], side) else NONE
    return phrase


@inlined
def _cut_phrase(terms: NDArray[Any], phrase: int, place: int, text: Bytes) -> int:
    """As much as fits of a phrase that is too long for any label, from this term on."""
    part = 0
    while place != NONE and count_bits(part) < _MAX_TERMS:
        length, words = _write(terms, part | 1 << place, text)
        if words > MAX_WORDS or length > LABEL_BYTES:
            break
        part |= 1 << place
        place = _neighbour(terms, phrase & ~part, place, AFTER)
    return part


@inlined
def _neighbour(terms: NDArray[Any], among: int, place: int, side: int) -> int:
    """The term on this side, if each is the other's leading neighbour and either is bound to the other. Else NONE."""
    term = terms[place]
    for other in range(TERMS if term.bonds[side] else 0):
        beside = terms[other]
        if among >> other & 1 and beside.word == term.neighbours[side]:
            is_mutual = beside.bonds[1 - side] > 0 and beside.neighbours[1 - side] == term.word
            return other if is_mutual and (_is_bound(term, side) or _is_bound(beside, 1 - side)) else NONE
    return NONE


@inlined
def _is_bound(term: Any, side: int) -> bool:
    return bool(term.bonds[side] >= PHRASE_SHARE * term.uses or (term.bonds[side] > 0 and term.joints[side] < 0))


@inlined
def _write(terms: NDArray[Any], left: int, text: Bytes) -> tuple[int, int]:
    """Write these terms as phrases between commas, the best first. Returns the numbers of bytes and words."""
    length = words = 0
    while left:
        place, passed = _best(terms, left), 0
        while True:
            passed |= 1 << place
            earlier = _neighbour(terms, left & ~passed, place, BEFORE)
            if earlier == NONE:
                break
            place = earlier
        joint, words = _COMMA * (length > 0), words + 1
        kind = ALONE if _neighbour(terms, left & ~(1 << place), place, AFTER) == NONE else IN_PHRASE
        while place != NONE:
            term, left = terms[place], left & ~(1 << place)
            length = max(length + min(joint, 0), 0)
            while joint > 0:
                text[length], length, joint = joint & 0xFF, length + 1, joint >> 8
            form = kind if term.form_bytes[kind] else ALONE
            for part in range(FORM_PARTS):
                store8(text, length + 8 * part, term.forms[form * FORM_PARTS + part])
            length += term.form_bytes[form]
            place = _neighbour(terms, left, place, AFTER)
            joint = 0 if place == NONE else term.joints[AFTER]
            words += _breaks(joint)
    return length, words


@inlined
def _breaks(joint: int) -> int:
    """How many new words begin in and after a joint."""
    breaks = 0
    while joint > 0:
        breaks, joint = breaks + (joint & 0xFF <= _SPACE or joint & 0xFF == _HYPHEN), joint >> 8
    return breaks


@inlined
def _has_variant(terms: NDArray[Any], among: int, place: int) -> bool:
    """Whether one of these differs from the term only in its ending, as a plural does in most languages."""
    term = terms[place]
    for other in range(TERMS):
        if among >> other & 1:
            own_bytes, other_bytes = term.form_bytes[ALONE] + 0, terms[other].form_bytes[ALONE] + 0
            shorter, stem = min(own_bytes, other_bytes), 0
            while stem < shorter and _byte(term, stem) | CASE_BIT == _byte(terms[other], stem) | CASE_BIT:
                stem += 1
            letter = 1 + (_byte(term, max(shorter - 1, 0)) > 0x7F)
            # Two short words of one length, such as Iran and Iraq, are seldom forms of each other.
            is_long = stem >= (_SHORTEST_STEM + (own_bytes == other_bytes)) * letter
            if is_long and stem >= shorter - letter and max(own_bytes, other_bytes) - stem <= _LONGEST_ENDING * letter:
                return True
    return False


@inlined
def _byte(term: Any, position: int) -> int:
    return int(term.forms[position >> 3] >> 8 * (position & 7) & 0xFF)
