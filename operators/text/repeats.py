"""Recognises resent texts and revised articles, from a bounded window of fingerprints. docs/input.md has the rules."""

import copy
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import (
    BLOCK,
    CASE_BIT,
    PADDING,
    Bytes,
    copy_block,
    load8,
    load_up_to8,
    trailing_zeros,
    unsigned,
    whole_blocks,
    without_lowest,
    word_bits,
)
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.text.hashing import mix
from topicwire.operators.text.passages import Text, article_at
from topicwire.operators.text.string_table import ABSENT
from topicwire.operators.text.vocabulary import extended

WINDOW = 800_000
GROWTH_TO_LEARN = 3  # A revision is learned if it is this many times as long as the version last learned.
# A fingerprint is a hash, with a length in its lowest byte if it is an id's. The cap on that length is also what
# limits how often one id is learned.
_LENGTH_BITS = 0xFF
_LENGTH_UNIT = 40
_FIRST_CAPACITY = 1024
_PARTS = 8  # A full window drops its oldest part.
_TEXT_SEED, _ID_SEED = 0x2545F4914F6CDD1D, 0x1B873593CC9E2D51
_ZERO, _SMALL_A = b"0a"


class Log(NamedTuple):
    """Fingerprints, oldest first, and a hash table with linear probing that finds the newest for each hash."""

    fingerprints: NDArray[np.int64]
    slots: NDArray[np.int32]  # A position plus one, or zero. A power of two long, and at most half full.
    size: NDArray[np.int64]  # One element, so that kernels can change it.
    limit: int
    salt: int  # Defeats crafted crowding of the slots. No result depends on it.


class Ids(NamedTuple):
    """Articles' ids as padded UTF-32, and where each ends, in characters."""

    data: Bytes
    ends: NDArray[np.int64]


class RepeatWindow:
    """The fingerprints of recent texts and ids. `stored` is the `dump()` of an earlier window."""

    def __init__(self, stored: bytes = b"") -> None:
        fingerprints = np.frombuffer(stored, "<i8").astype(np.int64)
        if len(fingerprints) > WINDOW:
            raise ValueError(f"there are {len(fingerprints):,} fingerprints, and the window holds {WINDOW:,}")
        self._rebuild(fingerprints, len(fingerprints))

    def make_room(self) -> None:
        """For one more article."""
        size = self.log.size.item()
        if (needed := min(size + 2, WINDOW)) > len(self.log.fingerprints):
            self._rebuild(self.log.fingerprints[:size], needed)

    def dump(self) -> bytes:
        return self.log.fingerprints[: self.log.size[0]].astype("<i8", copy=False).tobytes()

    def copy(self) -> Self:
        twin = copy.copy(self)
        fingerprints, slots, size, limit, salt = self.log
        twin.log = Log(fingerprints.copy(), slots.copy(), size.copy(), limit, salt)
        return twin

    def _rebuild(self, fingerprints: NDArray[np.int64], needed: int) -> None:
        capacity = max(1 << needed.bit_length(), _FIRST_CAPACITY)
        slots, size = np.empty(2 * capacity, np.int32), np.array([len(fingerprints)], np.int64)
        log = Log(extended(fingerprints, capacity), slots, size, WINDOW, hash(__name__))
        _index(log)
        self.log = log


def packed_ids(ids: Iterable[str]) -> Ids:
    """With four bytes to every character, the ids need not be encoded one by one to find where they end."""
    listed = list(ids)
    data = bytearray("".join(listed), "utf-32-le", "surrogatepass") + bytes(PADDING)
    return Ids(np.frombuffer(data, np.uint8), np.array([*accumulate(map(len, listed))], np.int64))


NO_IDS = packed_ids([])


@inlined
def has_room_for_article(log: Log) -> bool:
    return bool(min(log.size[0] + 2, log.limit) <= len(log.fingerprints))


@inlined
def screen(log: Log, folded: Text, ids: Ids, article: int, scratch: Bytes) -> bool:
    """Say whether the article is a repeat, and remember it. `scratch` has room for two copies of the articles.

    An empty id stands for none, as does `NO_IDS`.
    """
    lowered, plain = scratch[: len(folded.data)], scratch[len(folded.data) :]
    text, text_length = article_at(folded, article)
    _lower(text, text_length, lowered)
    length = _copy_words(lowered, text_length, plain)
    is_repeat = False
    if length:
        fingerprint = _hash(_TEXT_SEED, plain, length)
        position = log.slots[_slot_of(log, fingerprint)] - 1
        is_repeat = position != ABSENT
        _remember(log, fingerprint, position)
    fingerprint = id_hash(ids, article)
    if fingerprint:
        position = log.slots[_slot_of(log, fingerprint)] - 1
        units = min(-(-length // _LENGTH_UNIT), _LENGTH_BITS)
        if position != ABSENT:
            learned_units = log.fingerprints[position] & _LENGTH_BITS
            if units < max(1, GROWTH_TO_LEARN * learned_units):
                is_repeat, units = True, learned_units
        _remember(log, fingerprint | units, position)
    return is_repeat


@inlined
def id_hash(ids: Ids, article: int) -> int:
    """0 for an article that has no id."""
    start = ids.ends[article - 1] if article and len(ids.ends) else 0
    if not len(ids.ends) or ids.ends[article] == start:
        return 0
    return _hash(_ID_SEED, ids.data[4 * start :], 4 * (ids.ends[article] - start))


@inlined
def _lower(text: Bytes, length: int, lowered: Bytes) -> None:
    """Letters and digits in lower case, and zeros for the rest."""
    for position in range(whole_blocks(length)):
        byte = text[position]
        small = np.uint8(byte | CASE_BIT)
        is_kept = (np.uint8(byte - _ZERO) < 10) | (byte > 0x7F)
        lowered[position] = small if np.uint8(small - _SMALL_A) < 26 else byte if is_kept else np.uint8(0)


@inlined
def _copy_words(lowered: Bytes, end: int, plain: Bytes) -> int:
    """Copy the runs of letters and digits, with one zero after each, and return the copy's length."""
    length = carry = 0
    for block in range(0, end, BLOCK):
        bits = word_bits(lowered, block)
        kept = bits | bits << 1 | carry
        carry = (bits >> (BLOCK - 1)) & 1
        if end - block < BLOCK:
            kept &= ~(-1 << (end - block))
        # Few bytes go, so the stretches between them are long enough to copy whole.
        stretch_starts, stretch_ends = kept & ~(kept << 1), ~kept & (kept << 1)
        while stretch_starts:
            first = trailing_zeros(stretch_starts)
            copy_block(lowered, block + first, plain, length)
            length += trailing_zeros(stretch_ends) - first
            stretch_starts, stretch_ends = without_lowest(stretch_starts), without_lowest(stretch_ends)
    return length


@inlined
def _hash(seed: int, data: Bytes, end: int) -> int:
    code, start = mix(seed, end), 0
    while start + 8 < end:
        code = mix(code, load8(data, start))
        start += 8
    return mix(mix(code, load_up_to8(data, start, end)), seed) & ~_LENGTH_BITS


@inlined
def _remember(log: Log, fingerprint: int, position: int) -> None:
    """Add a fingerprint, unless it is among the newest already."""
    part = log.limit // _PARTS
    if position != ABSENT and log.size[0] - position <= part and log.fingerprints[position] == fingerprint:
        return
    if log.size[0] == log.limit:
        log.size[0] -= part
        for kept in range(log.size[0]):
            log.fingerprints[kept] = log.fingerprints[kept + part]
        _index(log)
    log.fingerprints[log.size[0]] = fingerprint
    log.size[0] += 1
    log.slots[_slot_of(log, fingerprint)] = log.size[0]


@kernel
def _index(log: Log) -> None:
    for slot in range(len(log.slots)):
        log.slots[slot] = 0
    for position in range(log.size[0]):
        log.slots[_slot_of(log, log.fingerprints[position])] = position + 1


@inlined
def _slot_of(log: Log, fingerprint: int) -> int:
    """The slot of the newest fingerprint with this hash, or the empty one where it belongs."""
    slot = mix(log.salt, fingerprint & ~_LENGTH_BITS) >> 32
    while True:
        slot &= len(log.slots) - 1
        position = log.slots[unsigned(slot)] - 1
        if position == ABSENT or not (log.fingerprints[unsigned(position)] ^ fingerprint) & ~_LENGTH_BITS:
            return slot
        slot += 1
