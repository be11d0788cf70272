"""A headline's words as terms for labels: how each is written, and which shared phrases they form."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import Bytes, load_up_to8
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.text.gaps import HYPHEN, SENTENCE
from topicwire.operators.text.hashing import mix
from topicwire.operators.text.lexicon import Lexicon, word_hash
from topicwire.operators.text.sightings import MAX_SIGHTINGS, note_sighting, times_seen
from topicwire.operators.text.string_table import Table
from topicwire.operators.text.tokens import MAX_PLACED, STOP, Tokens
from topicwire.operators.text.weighing import HEADLINE_WORDS, Keywords

FORM_PARTS = 6
MAX_FORM_BYTES = 8 * FORM_PARTS
MAX_JOINT_BYTES = 8
BEFORE, AFTER = range(2)
TERM = np.dtype(
    [
        ("form", np.int64, FORM_PARTS),  # As written, in UTF-8, padded with zeros.
        # From here on, a pair has one element for each side. What stands between the word and its neighbour is packed
        # like a form. If they overlap, it is minus the number of bytes that they share.
        ("joints", np.int64, 2),
        ("neighbours", np.int32, 2),
        ("bonds", np.float32, 2),  # By how many of the uses the neighbour leads any other. 0 if there is none.
        ("word", np.int32),
        ("uses", np.float32),  # 0 marks a free term.
        ("score", np.float32),
        ("form_bytes", np.uint8),
        ("form_votes", np.uint8),
        ("is_shared", np.bool_),  # Whether more than one headline had it.
        ("in_label", np.bool_),
    ],
    align=True,
)
_TITLE_CASE_SHARE = 0.8


class Written(NamedTuple):
    """An article as written. `kept` are the tokens that were read, and the first `headline` of them the headline's."""

    text: Bytes
    tokens: Tokens
    kept: NDArray[np.int32]
    headline: int


def new_headline_terms() -> NDArray[Any]:
    return np.zeros(HEADLINE_WORDS, TERM)


@inlined
def read_headline(
    article: Written,
    keywords: Keywords,
    lexicon: Lexicon,
    table: Table,
    first_entry: int,
    phrases: NDArray[np.uint8],
    terms: NDArray[Any],
) -> None:
    """Fill in a term for each of the headline's keywords, in order of id to hide their own. Its pairs are sighted."""
    (written, tokens, kept, headline), words = article, keywords.words[: keywords.in_headline]
    for word in words:
        term = terms[_rank(words, word)]
        clear_term(term)
        term.word, term.uses = word, 1
    capitals = 0
    for token in kept[:headline]:
        capitals += tokens.capitals[token]
    is_title_case = capitals >= _TITLE_CASE_SHARE * headline

    paired, last_token, last_place = 0, 0, -1
    for rank in range(len(kept)):
        token = kept[rank]
        if token >= MAX_PLACED:
            break
        place = _rank(words, lexicon.words[tokens.words[token]].family) if tokens.words[token] >= 0 else -1
        if place >= 0:
            # A capital at the start of a sentence, or in a headline full of them, says nothing about the word.
            is_forced = tokens.gaps[token] >= SENTENCE or (is_title_case and rank < headline)
            _note_form(terms[place], written, tokens, token, not (is_forced and tokens.capitals[token]))
            # One pair for each word, so that a headline cannot sight its own phrase again.
            is_new_pair = rank < headline and last_place >= 0 and last_place != place and not paired >> last_place & 1
            if is_new_pair and _are_joined(written, tokens, last_token, token):
                paired |= 1 << last_place
                first, second = terms[last_place], terms[place]
                code = mix(word_hash(table, first_entry + first.word), token - last_token)
                code = mix(mix(code, word_hash(table, first_entry + second.word)), 0)
                note_sighting(phrases, code)
                if times_seen(phrases, code) == MAX_SIGHTINGS:
                    _join(first, second, written, tokens.ends[last_token], tokens.starts[token])
        last_token, last_place = token, place


@inlined
def clear_term(term: Any) -> None:
    for part in range(FORM_PARTS):
        term.form[part] = 0
    for side in (BEFORE, AFTER):
        term.joints[side] = term.neighbours[side] = term.bonds[side] = 0
    term.word = term.uses = term.score = term.form_bytes = term.form_votes = 0
    term.is_shared = term.in_label = False


@inlined
def _rank(words: NDArray[np.int32], word: int) -> int:
    """How many of the words have a lower id, or -1 if it is not among them."""
    rank = found = 0
    for other in words:
        rank += other < word
        found += other == word
    return rank if found else -1


@inlined
def _note_form(term: Any, written: Bytes, tokens: Tokens, token: int, has_vote: bool) -> None:
    start, end = tokens.starts[token], tokens.ends[token]
    if (has_vote > term.form_votes or not term.form_bytes) and 0 < end - start <= MAX_FORM_BYTES:
        for part in range(FORM_PARTS):
            term.form[part] = load_up_to8(written, start + 8 * part, end)
        term.form_bytes, term.form_votes = end - start, has_vote


@inlined
def _are_joined(written: Bytes, tokens: Tokens, first: int, second: int) -> bool:
    """Whether no more than spaces, hyphens and short stop words part two tokens."""
    start, end = tokens.ends[first], tokens.starts[second]
    is_joined = end - start <= MAX_JOINT_BYTES and load_up_to8(written, start, end) >= 0
    for token in range(first + 1, second + 1):
        is_joined &= tokens.gaps[token] <= HYPHEN and (token == second or tokens.words[token] == STOP)
    return bool(is_joined)


@inlined
def _join(first: Any, second: Any, written: Bytes, start: int, end: int) -> None:
    first.joints[AFTER] = second.joints[BEFORE] = end - start if end < start else load_up_to8(written, start, end)
    first.neighbours[AFTER], second.neighbours[BEFORE] = second.word, first.word
    first.bonds[AFTER] = second.bonds[BEFORE] = 1
