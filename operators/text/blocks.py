"""Which words a block covers. A block is only a digest, so each form of a word is hashed and looked for.

A digest may be of a spelling from snapshot format 1, whose rules kept letters such as œ and Turkish suffixes, and
split words at the marks inside them.
"""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import CASE_BIT, PADDING, Bytes, copy_bytes, load_up_to8, packed, store8
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.text.acronyms import spells_acronym
from topicwire.operators.text.hashing import digest_of
from topicwire.operators.text.letters import INTERCHANGEABLE
from topicwire.operators.text.runs import DIGIT, LETTER, byte_set
from topicwire.operators.text.sorting import is_in_sorted

Digests = NDArray[np.int64]  # In ascending order.

_NEWLINE, _SMALL_S, _SMALL_I, _SMALL_Y = b"\nsiy"
_ES, _TAKES_ES, _SHORTEST_PLURAL = packed("es"), byte_set(b"hiosxz"), 4
_MARK, _MIDDLE_DOT = byte_set(b"'\"&:"), packed("·")
_TURKISH_CASES = """a e ya ye na ne ı i u ü yı yi yu yü nı ni nu nü ın in un ün nın nin nun nün
    da de ta te nda nde dan den tan ten ndan nden la le yla yle daki deki taki teki lı li lu lü lar ler"""
_SUFFIXES = np.array([(packed(f"'{case}"), len(case.encode()) + 1) for case in _TURKISH_CASES.split()])
# Each row is a letter, the next to try in its place, whether that is the first again, and how many others it has.
_LETTER_STEPS = np.array(
    [
        (packed(letter), packed(following), following == kept, len(others))
        for kept, others in INTERCHANGEABLE.items()
        for letter, following in zip([kept, *others], [*others, kept], strict=True)
    ]
)
_CHOICES = np.array(sorted({len(others) for others in INTERCHANGEABLE.values()}))
_MAX_BYTES_TRIED = 1 << 15  # A word's spellings multiply with its length.


def blocked_lines(blocked: Digests, lines: bytes) -> NDArray[np.bool_]:
    """Whether the word on each line is blocked."""
    text = np.frombuffer(bytearray(lines + bytes(PADDING)), np.uint8)
    ends = np.flatnonzero(text == _NEWLINE)
    found = np.zeros(len(ends), np.bool_)
    if len(blocked):
        _mark_lines(blocked, text, ends, np.empty_like(text), found)
    return found


@kernel
def _mark_lines(
    blocked: Digests, text: Bytes, ends: NDArray[np.int64], scratch: Bytes, found: NDArray[np.bool_]
) -> None:
    for line in range(len(ends)):
        found[line] = is_blocked(blocked, text, ends[line - 1] + 1 if line else 0, ends[line], scratch)


@kernel  # Too large to force inline.
def is_blocked(blocked: Digests, text: Bytes, start: int, end: int, scratch: Bytes) -> bool:
    """Whether `text[start:end]` or a part of it is blocked. `scratch` has room for the word and padding."""
    # The whole word comes first. One call for it and its parts keeps the compiled code small.
    part, part_end, following = start, end, start
    while True:
        is_whole = following == start
        is_worth_trying = is_whole or 1 < part_end - part < end - start
        if is_worth_trying and _has_blocked_form(blocked, text, part, part_end, scratch):
            return True
        if following == end:
            return False
        part = following
        part_end, following = _next_part(text, part, end)


@inlined
def _next_part(text: Bytes, start: int, end: int) -> tuple[int, int]:
    """The end of a word's first part and the start of its second, as in "kund:innen", "mig29" and "eeuu"."""
    if end - start == 4 and LETTER[text[start]] and text[start] == text[start + 1] and text[end - 2] == text[end - 1]:
        return start + 2, start + 2
    for position in range(start + 1, end):
        if _MARK[text[position]]:
            return position, position + 1
        if load_up_to8(text, position, position + 2) == _MIDDLE_DOT:
            return position, position + 2
        if DIGIT[text[position]] and not DIGIT[text[start]]:
            return position, position
    return end, end


@inlined
def _has_blocked_form(blocked: Digests, text: Bytes, start: int, end: int, word: Bytes) -> bool:
    length = copy_bytes(text, start, end, word, 0)
    for suffix in range(len(_SUFFIXES)):
        store8(word, length, _SUFFIXES[suffix, 0])
        if _is_listed(blocked, word, length + _SUFFIXES[suffix, 1]):
            return True
    if length > _SHORTEST_PLURAL and load_up_to8(word, length - 2, length) == _ES:
        stem_end = word[length - 3]
        word[length - 3] = _SMALL_Y if stem_end == _SMALL_I else stem_end
        if _TAKES_ES[stem_end] and _is_listed(blocked, word, length - 2):
            return True
        word[length - 3] = stem_end
    word[length] = _SMALL_S
    shortest = length - (length > 1 and word[length - 1] == _SMALL_S)
    for _ in range(_MAX_BYTES_TRIED // (length + 1) + 1):
        for form_length in range(shortest, length + 2):
            if _is_listed(blocked, word, form_length):
                return True
        if not _respell(word, length):
            break
    # Whether an acronym is in capitals depends on the stop words, which differ between models.
    if not spells_acronym(word, 0, length):
        return False
    for position in range(length):
        word[position] ^= CASE_BIT
    return _is_listed(blocked, word, length)


@inlined
def _is_listed(blocked: Digests, word: Bytes, length: int) -> bool:
    return is_in_sorted(digest_of(word, 0, length), blocked)


@inlined
def _respell(word: Bytes, length: int) -> bool:
    """Step to the next spelling as an odometer does. Returns False once all have been seen.

    Letters with the fewest choices turn first, so that if the search is cut short it misses only rare spellings.
    """
    for choices in range(len(_CHOICES)):
        for position in range(length - 1):
            step = _step_for(word, position)
            if step >= 0 and _LETTER_STEPS[step, 3] == _CHOICES[choices]:
                word[position], word[position + 1] = _LETTER_STEPS[step, 1] & 0xFF, _LETTER_STEPS[step, 1] >> 8
                if not _LETTER_STEPS[step, 2]:
                    return True
    return False


@inlined
def _step_for(word: Bytes, position: int) -> int:
    """The row of `_LETTER_STEPS` for the letter here, or -1."""
    letter = load_up_to8(word, position, position + 2)
    for step in range(len(_LETTER_STEPS)):
        if _LETTER_STEPS[step, 0] == letter:
            return step
    return -1
