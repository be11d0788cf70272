"""Recognises the grammar that an apostrophe ties to a word: elisions before it, and endings after it."""

from functools import reduce
from itertools import product

import numpy as np

from topicwire.operators.kernels.byte_ops import Bytes, decode, is_among, load_up_to8, packed
from topicwire.operators.kernels.jit import inlined
from topicwire.operators.text.runs import IN_WORD, byte_set, run_end
from topicwire.operators.text.sorting import is_in_sorted

APOSTROPHE, _AMPERSAND = b"'&"
_ENGLISH_ENDINGS = np.array([packed(ending) for ending in ("s", "d", "m", "ll", "re", "ve")])
_FRENCH_ELISIONS = ("c", "d", "j", "l", "m", "n", "s", "t", "qu", "jusqu", "lorsqu", "puisqu", "quoiqu")
_ITALIAN_ELISIONS = ("un", "all", "coll", "dall", "dell", "nell", "sull", "quell", "quest")
_ELISIONS = np.array([packed(elision) for elision in _FRENCH_ELISIONS + _ITALIAN_ELISIONS])

# Turkish suffixes in the order that they take. A letter stands for its whole group, which covers vowel harmony.
_TURKISH_SUFFIXES = (
    "li siz",
    "ler",
    "i si miz imiz",
    "e ye ne i yi ni in nin de nde den nden le yle ce deki ndeki dekiler",
    "dir di ydi yken",
)
_LETTER_GROUPS = ("ea", "iıuü", "dt", "cç", *"klmnrsyz")
_GROUP_BITS, _MAX_SUFFIX_LETTERS = 4, 15
_VOWEL, _SOUNDED_VOWEL = byte_set(b"aeiou"), byte_set(b"aiou")


def _group_numbers() -> Bytes:
    """By code point, and zero for a letter that no suffix has."""
    numbers = np.zeros(0x200, np.uint8)
    for number, group in enumerate(_LETTER_GROUPS, 1):
        numbers[list(map(ord, group))] = number
    return numbers


def _suffix_codes() -> list[int]:
    numbers = _GROUP_NUMBERS.tolist()
    chains = map("".join, product(*(["", *choices.split()] for choices in _TURKISH_SUFFIXES)))
    return [
        reduce(lambda code, letter: code << _GROUP_BITS | numbers[ord(letter)], chain, 0)
        for chain in chains
        if 0 < len(chain) <= _MAX_SUFFIX_LETTERS
    ]


_GROUP_NUMBERS = _group_numbers()
_SUFFIX_CODES = np.array(sorted(set(_suffix_codes())))


@inlined
def has_apostrophe(text: Bytes, end: int) -> bool:
    """Whether an apostrophe ties the run that ends here to another."""
    return bool(text[end] == APOSTROPHE and IN_WORD[text[end + 1]])


@inlined
def is_elision(text: Bytes, start: int, end: int) -> bool:
    """Whether this run is like the `l` of "l'eau" or "l'S&P", and unlike the `dell` of "Dell's"."""
    if not has_apostrophe(text, end) or not is_among(load_up_to8(text, start, end), _ELISIONS):
        return False
    last = run_end(text, end + 1)
    return bool(text[last] == _AMPERSAND or not is_among(load_up_to8(text, end + 1, last), _ENGLISH_ENDINGS))


@inlined
def is_ending(text: Bytes, start: int, end: int) -> bool:
    """Whether this run, which follows an apostrophe, is an English ending or Turkish suffixes."""
    if is_among(load_up_to8(text, start, end), _ENGLISH_ENDINGS):
        return True
    # Turkish puts a consonant between two vowels, so this is a word such as "Shi'ite" or "Hawai'i".
    if _SOUNDED_VOWEL[text[start - 2]] and _VOWEL[text[start]]:
        return False
    code, position = 0, start
    for _ in range(_MAX_SUFFIX_LETTERS):
        letter, position = decode(text, position) if text[position] > 0x7F else (text[position] & 0x7F, position + 1)
        if letter >= len(_GROUP_NUMBERS) or not _GROUP_NUMBERS[letter]:
            return False
        code = code << _GROUP_BITS | _GROUP_NUMBERS[letter]
        if position == end:
            return is_in_sorted(code, _SUFFIX_CODES)
    return False


@inlined
def after_endings(text: Bytes, position: int) -> int:
    """Where the endings that follow `position` end."""
    while has_apostrophe(text, position):
        end = run_end(text, position + 1)
        if not is_ending(text, position + 1, end):
            break
        position = end
    return position
