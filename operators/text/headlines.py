"""A headline's words as terms for labels: how each is written, and which shared phrases they form."""

import string
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import Bytes, load_up_to8
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.text.gaps import HYPHEN, PAUSE, SENTENCE
from topicwire.operators.text.hashing import mix
from topicwire.operators.text.lexicon import Lexicon, word_hash
from topicwire.operators.text.runs import byte_set
from topicwire.operators.text.sightings import MAX_SIGHTINGS, note_sighting, times_seen
from topicwire.operators.text.string_table import Table
from topicwire.operators.text.tokens import MAX_PLACED, STOP, Tokens
from topicwire.operators.text.weighing import HEADLINE_WORDS, Keywords

FORM_PARTS = 6
MAX_FORM_BYTES = 8 * FORM_PARTS
MAX_JOINT_BYTES = 8
BEFORE, AFTER = range(2)
ALONE, IN_PHRASE = range(2)  # The "streets" of a city are not those of "Wall Street".
TERM = np.dtype(
    [
        ("forms", np.int64, 2 * FORM_PARTS),  # Each as written, in UTF-8, padded with zeros.
        # The next three have an element for each side. What stands between the word and its neighbour is packed like
        # a form. If they overlap, it is minus the number of bytes that they share.
        ("joints", np.int64, 2),
        ("neighbours", np.int32, 2),
        ("bonds", np.float32, 2),  # By how many of the uses the neighbour leads any other. 0 if there is none.
        ("word", np.int32),
        ("uses", np.float32),  # 0 marks a free term.
        ("score", np.float32),
        ("form_bytes", np.uint8, 2),
        ("form_votes", np.uint8, 2),
        ("is_shared", np.bool_),  # Whether more than one headline had it.
        ("in_label", np.bool_),
        ("padding", np.uint8, 6),  # Named, so that a copy leaves none of it to chance.
    ],
    align=True,
)
_TITLE_CASE_SHARE = 0.8
_IN_ELISION = byte_set(f"{string.ascii_lowercase} '’".encode())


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

    paired, last_token, last_place, last_has_vote = 0, 0, -1, False
    for rank in range(len(kept)):
        token = kept[rank]
        if token >= MAX_PLACED:
            break
        place = _rank(words, lexicon.words[tokens.words[token]].family) if tokens.words[token] >= 0 else -1
        # A capital at the start of a sentence, or in a headline full of them, says nothing about the word.
        is_forced = tokens.gaps[token] >= SENTENCE or (is_title_case and rank < headline)
        has_vote = not (is_forced and tokens.capitals[token])
        if place >= 0:
            _note_form(terms[place], ALONE, written, tokens, token, has_vote)
        if min(place, last_place) >= 0 and last_place != place and _are_joined(written, tokens, last_token, token):
            first, second = terms[last_place], terms[place]
            # One pair for each word, so that a headline cannot sight its own phrase again.
            if rank < headline and not paired >> last_place & 1:
                paired |= 1 << last_place
                code = mix(word_hash(table, first_entry + first.word), token - last_token)
                code = mix(mix(code, word_hash(table, first_entry + second.word)), 0)
                note_sighting(phrases, code)
                start, end = tokens.ends[last_token], tokens.starts[token]
                # Overlapping pairs of characters are parts of one word, not a phrase.
                if end < start or times_seen(phrases, code) == MAX_SIGHTINGS:
                    _join(first, second, written, start, end)
            if first.bonds[AFTER] and first.neighbours[AFTER] == second.word:
                _note_form(first, IN_PHRASE, written, tokens, last_token, last_has_vote)
                _note_form(second, IN_PHRASE, written, tokens, token, has_vote)
        last_token, last_place, last_has_vote = token, place, has_vote


@inlined
def clear_term(term: Any) -> None:
    for part in range(2 * FORM_PARTS):
        term.forms[part] = 0
    for each in range(2):
        term.joints[each] = term.neighbours[each] = term.bonds[each] = 0
        term.form_bytes[each] = term.form_votes[each] = 0
    term.word = term.uses = term.score = 0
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
def _note_form(term: Any, kind: int, written: Bytes, tokens: Tokens, token: int, has_vote: bool) -> None:
    start, end = tokens.starts[token], tokens.ends[token]
    if (has_vote > term.form_votes[kind] or not term.form_bytes[kind]) and 0 < end - start <= MAX_FORM_BYTES:
        for part in range(FORM_PARTS):
            term.forms[kind * FORM_PARTS + part] = load_up_to8(written, start + 8 * part, end)
        term.form_bytes[kind], term.form_votes[kind] = end - start, has_vote


@inlined
def _are_joined(written: Bytes, tokens: Tokens, first: int, second: int) -> bool:
    """Whether no more than spaces, hyphens and small words in small letters part two tokens."""
    start, end = tokens.ends[first], tokens.starts[second]
    if end - start > MAX_JOINT_BYTES or load_up_to8(written, start, end) < 0:
        return False
    # Where the scanner has passed over a letter, as in "Côte d'Ivoire", it sees a pause.
    widest = PAUSE
    for position in range(start, end):
        widest = widest if _IN_ELISION[written[position]] else HYPHEN
    is_joined = tokens.gaps[second] <= widest
    for token in range(first + 1, second):
        is_joined &= tokens.gaps[token] <= widest and tokens.words[token] == STOP and not tokens.capitals[token]
    return bool(is_joined)


@inlined
def _join(first: Any, second: Any, written: Bytes, start: int, end: int) -> None:
    first.joints[AFTER] = second.joints[BEFORE] = end - start if end < start else load_up_to8(written, start, end)
    first.neighbours[AFTER], second.neighbours[BEFORE] = second.word, first.word
    first.bonds[AFTER] = second.bonds[BEFORE] = 1
