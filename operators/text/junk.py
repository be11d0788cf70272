"""Leaves out the sentences that other articles had too: footers, notices, sidebars and templates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import unsigned
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.text.gaps import DASH, LINE, SENTENCE
from topicwire.operators.text.hashing import mix
from topicwire.operators.text.lexicon import Lexicon, word_hash
from topicwire.operators.text.runs import DIGIT
from topicwire.operators.text.sightings import note_sighting, times_seen
from topicwire.operators.text.string_table import Table
from topicwire.operators.text.tokens import STOP, UNKNOWN, Tokens

MAX_READ = 2000  # Words of one article, so that no long one outweighs many.
JUNK_SIGHTINGS = 2  # A sentence that so many earlier articles had is junk.
MIN_SENTENCE_WORDS = 3  # Less recurs by chance, unless it fills a line, or ends one after a dash as a site's name does.
MIN_FRESH_SHARE = 0.25  # With less of its text in sentences never seen before, an article is a near copy.
_WORDS_A_BLANK = 8  # A template has no more blanks, references aside. Headlines on one event differ in more.
_MAX_SENTENCES = 1024
_WORD_BITS = 2**48 - 1  # No sum of such hashes overflows.


class JunkSpace(NamedTuple):
    kept: NDArray[np.int32]
    sentences: NDArray[np.int64]  # A row for each: a hash, and its sightings before this article.


def junk_space() -> JunkSpace:
    return JunkSpace(np.empty(MAX_READ, np.int32), np.empty((2 * _MAX_SENTENCES, 2), np.int64))


@inlined
def sift(
    tokens: Tokens,
    count: int,
    lexicon: Lexicon,
    table: Table,
    first_entry: int,
    sightings: NDArray[np.uint16],
    is_learned: bool,
    space: JunkSpace,
) -> tuple[NDArray[np.int32], bool]:
    """The positions of the tokens worth reading, and whether the article is a near copy.

    If all is junk, all is read. Stop words never are.
    """
    kept = fresh = hashes = start = seen = 0
    while start < count and kept < MAX_READ and hashes + 2 <= len(space.sentences):
        end = start + 1
        while end < count and tokens.gaps[unsigned(end)] < SENTENCE:
            end += 1
        whole, familiar = _hashes(tokens, start, end, count, lexicon, table, first_entry)
        # A fragment too short to know again goes with the sentence before it.
        seen *= not (whole or familiar)
        for code in (whole, familiar if familiar != whole else 0):
            if code:
                space.sentences[hashes, 0], space.sentences[hashes, 1] = code, times_seen(sightings, code)
                seen = max(seen, space.sentences[hashes, 1])
                hashes += 1
        if seen < JUNK_SIGHTINGS:
            before, kept = kept, _keep(tokens, start, end, space.kept, kept)
            fresh += (kept - before) * (seen == 0)
        start = end
    for row in range(hashes if is_learned else 0):
        # One article is one sighting, however often it says the same.
        if times_seen(sightings, space.sentences[row, 0]) == space.sentences[row, 1]:
            note_sighting(sightings, space.sentences[row, 0])
    is_copy = fresh <= MIN_FRESH_SHARE * kept
    return space.kept[: kept or _keep(tokens, 0, count, space.kept, 0)], is_copy


@inlined
def _hashes(
    tokens: Tokens, start: int, end: int, count: int, lexicon: Lexicon, table: Table, first_entry: int
) -> tuple[int, int]:
    """The hash of a sentence's words, and of those that earlier articles used; 0 where there are too few.

    The second sees through a template's new names and references. Neither depends on the order of the words.
    """
    whole = familiar = words = familiar_words = unknown = blanks = 0
    for token in range(start, min(end, start + MAX_READ)):
        word = tokens.words[unsigned(token)]
        unknown += word == UNKNOWN
        if word >= 0:
            code = word_hash(table, first_entry + word) & _WORD_BITS
            whole, words = whole + code, words + 1
            if lexicon.words[unsigned(word)].uses:
                familiar, familiar_words = familiar + code, familiar_words + 1
            else:
                blanks += not _has_digit(table, first_entry + word)
    stands_apart = tokens.gaps[start] >= DASH and (end == count or tokens.gaps[end] == LINE)
    has_whole = not unknown and words >= (1 if stands_apart else MIN_SENTENCE_WORDS)
    has_familiar = familiar_words >= MIN_SENTENCE_WORDS and _WORDS_A_BLANK * (blanks + unknown) <= words + unknown
    return mix(mix(whole, words), 0) * has_whole, mix(mix(familiar, familiar_words), 0) * has_familiar


@inlined
def _has_digit(table: Table, entry: int) -> bool:
    found = False
    for byte in table.spellings[table.starts[entry] : table.starts[entry + 1]]:
        found |= DIGIT[byte]
    return found


@inlined
def _keep(tokens: Tokens, start: int, end: int, kept: NDArray[np.int32], size: int) -> int:
    for token in range(start, end):
        if size == len(kept):
            break
        kept[unsigned(size)] = token
        size += tokens.words[unsigned(token)] != STOP
    return size
