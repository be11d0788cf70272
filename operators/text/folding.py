"""Reduces text to one spelling for each word, in which every byte outside ASCII belongs to a letter or its marks.

The standard library does the Unicode work, but on whole articles it is slow, and quadratic on a run of marks. So it is
asked once about each cluster (a character with whatever attaches to it), and a kernel replays the answers.
"""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import (
    PADDING,
    Bytes,
    copy_bytes,
    decode,
    load8,
    store8,
    trailing_zeros,
    unsigned,
)
from topicwire.operators.kernels.jit import hot_kernel
from topicwire.operators.text.gaps import PAUSE_SIGN, sign_for
from topicwire.operators.text.letters import INTERCHANGEABLE
from topicwire.operators.text.passages import Text
from topicwire.operators.text.shifts import Shifts, closed, room_for_shifts
from topicwire.operators.text.string_table import ABSENT, MAX_WORD_BYTES, Table, find_or_add
from topicwire.operators.text.vocabulary import Vocabulary, extended

_MAX_ATTACHED = 30  # The limit of Unicode's stream-safe format, far above what any language needs.
_MAX_REMEMBERED = 100_000
_APOSTROPHES = "‘’ʼ´\N{HEBREW PUNCTUATION GERESH}"
_SAME_LETTERS = {ord(other): kept for kept, others in INTERCHANGEABLE.items() for other in others}
# Arabic and Hebrew are mostly written without these, and a word is the same with them.
_VOWEL_POINT = re.compile("[\u0591-\u05c7\u064b-\u0652\u0670]")
_ZERO_WIDTH_SPACE = "\u200b"
_HIGH_BITS = ~0x7F7F7F7F7F7F7F7F
_UNSEEN, _STANDS_ALONE, _ATTACHES = range(3)


def _is_invisible(character: str) -> bool:
    if unicodedata.category(character) == "Cf":
        return character != _ZERO_WIDTH_SPACE
    name = unicodedata.name(character, "")
    return "VARIATION SELECTOR" in name or name in ("ARABIC TATWEEL", "COMBINING GRAPHEME JOINER")


def _attaches(character: str) -> bool:
    """Whether normalisation may merge this character with the one before it."""
    first = unicodedata.normalize("NFKD", _prepare(character))[:1]
    is_hangul_vowel_or_final = "\u1160" <= first <= "\u11ff"
    is_composing_letter = is_hangul_vowel_or_final or first == "\N{KIRAT RAI VOWEL SIGN E}"
    return not first or is_composing_letter or unicodedata.category(first).startswith("M")


def _prepare(character: str) -> str:
    if character in _APOSTROPHES:
        return "'"
    if unicodedata.category(character) == "So":  # NFKC would turn ™ into two letters of the word before it.
        return PAUSE_SIGN
    return "" if _is_invisible(character) else character


def _without_case(decomposed: str) -> str:
    """Bare capitals from A to Z stay, since the scanner finds acronyms by them."""
    return "".join(
        character if character.isascii() and unicodedata.category(following)[0] != "M" else character.casefold()
        for character, following in pairwise(decomposed + " ")
    )


def _fold_cluster(cluster: str) -> str:
    caseless = _without_case(unicodedata.normalize("NFKD", "".join(map(_prepare, cluster))))
    folded = ""
    # Turkish İ folds to an i with a second dot.
    for character in unicodedata.normalize("NFKC", caseless.replace("i\u0307", "i")):
        category = unicodedata.category(character)
        if character.isascii() or category.startswith("L"):
            folded += character
        elif category.startswith("M"):
            follows_letter = folded and unicodedata.category(folded[-1])[0] in "LM"
            folded += character if follows_letter and not _VOWEL_POINT.match(character) else ""
        else:
            folded += str(unicodedata.decimal(character, sign_for(character)))
    return folded.translate(_SAME_LETTERS)


class _Answers(NamedTuple):
    """Cluster number e folds to `folded[starts[e]:starts[e + 1]]`, for e below `known`."""

    kinds: NDArray[np.uint8]  # By code point.
    entries: NDArray[np.int32]  # By code point: the number of the cluster that is this character alone.
    starts: NDArray[np.int64]
    folded: Bytes
    known: int


class Folder:
    """Folds text, and remembers a bounded number of clusters to do it quickly. Not for two threads at once."""

    def __init__(self) -> None:
        self._forget()

    def fold(self, written: Text) -> tuple[Text, Shifts]:
        """Fold all but the case of ASCII."""
        text, ends = written
        folded_ends, shifts = np.empty_like(ends), room_for_shifts(len(text) // 2)
        while True:
            folded = np.empty(len(text) * self._expansion, np.uint8)
            room = max(len(self._clusters), 512)
            self._clusters.reserve(room, room * MAX_WORD_BYTES)
            max_size = len(self._clusters) + room
            rows = _fold(text, ends, self._clusters.table, max_size, self._answers, folded, folded_ends, shifts)
            if len(self._clusters) == self._answers.known:
                break
            self._answer_new_clusters()
        if len(self._clusters) > _MAX_REMEMBERED:
            self._forget()
        folded = folded[: folded_ends[-1] + PADDING]
        folded[-PADDING:] = 0
        return Text(folded, folded_ends), closed(shifts, rows)

    def _forget(self) -> None:
        # The two large arrays take memory only for the scripts in use.
        answers = _Answers(
            kinds=np.zeros(0x110000, np.uint8),
            entries=np.zeros(0x110000, np.int32),
            starts=np.zeros(1, np.int64),
            folded=np.zeros(PADDING, np.uint8),
            known=0,
        )
        # In one step, so that Ctrl-C cannot leave this thread with answers to other clusters.
        self._clusters, self._answers, self._expansion = Vocabulary(), answers, 1

    def _answer_new_clusters(self) -> None:
        kinds, entries, starts, folded, known = self._answers
        total = len(self._clusters)
        starts = extended(starts, total + 1)
        spellings = bytearray(folded[: starts[known]].data)
        for entry in range(known, total):
            encoded = self._clusters[entry]
            cluster = encoded.decode(errors="surrogatepass")
            spelling = _fold_cluster(cluster).encode()
            spellings += spelling
            starts[entry + 1] = len(spellings)
            self._expansion = max(self._expansion, -(-len(spelling) // len(encoded)))
            if len(cluster) == 1:
                entries[ord(cluster)] = entry
                kinds[ord(cluster)] = _ATTACHES if _attaches(cluster) else _STANDS_ALONE
        self._answers = _Answers(kinds, entries, starts, np.frombuffer(spellings + bytes(PADDING), np.uint8), total)


@hot_kernel
def _fold(
    text: Bytes,
    ends: NDArray[np.int64],
    clusters: Table,
    max_clusters: int,
    answers: _Answers,
    folded: Bytes,
    folded_ends: NDArray[np.int64],
    shifts: Shifts,
) -> int:
    """Fill `folded`, and return the number of `shifts`. If that adds to `clusters`, answer those and call again."""
    position = written = 0
    rows = 1
    for article in range(len(ends)):
        article_start, article_end = position, ends[article]
        while position < article_end:
            if text[unsigned(position)] < 0x80:
                eight_bytes = load8(text, position)
                store8(folded, written, eight_bytes)
                ascii_length = min(trailing_zeros(eight_bytes & _HIGH_BITS) >> 3, article_end - position)
                position += ascii_length
                written += ascii_length
                continue

            start = position
            code_point, position = decode(text, position)
            kind, entry = answers.kinds[code_point], answers.entries[code_point]
            attached = 0
            if kind == _ATTACHES and start > article_start and text[start - 1] < 0x80:
                # Its base has been copied already, and is taken back.
                start -= 1
                written -= 1
                attached = 1
            end = position
            while kind != _UNSEEN and text[unsigned(position)] >= 0x80:
                code_point, following = decode(text, position)
                if answers.kinds[code_point] != _ATTACHES:
                    break
                position = following
                attached += 1
                if attached <= _MAX_ATTACHED:
                    end = position
            if kind == _UNSEEN or attached:
                entry = find_or_add(clusters, text, start, end, max_clusters)
            if entry != ABSENT and entry < answers.known:
                answer_start, answer_end = answers.starts[unsigned(entry)], answers.starts[unsigned(entry + 1)]
                written = copy_bytes(answers.folded, answer_start, answer_end, folded, written)
                shifts[unsigned(rows), 0], shifts[unsigned(rows), 1] = written, position
                rows += answer_end - answer_start != position - start
        folded_ends[article] = written
    return rows
