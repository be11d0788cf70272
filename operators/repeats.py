"""Recognises resent texts and revised articles, from a bounded window of fingerprints. docs/stream.md has the rules."""

import copy
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.byte_ops import (
    BLOCK,
    CASE_BIT,
    PADDING,
    Bytes,
    copy_block,
    load8,
    load_up_to8,
    trailing_zeros,
    unsigned,
    without_lowest,
    word_bits,
)
from topicwire.operators.jit import hot_kernel, inlined, kernel
from topicwire.operators.passages import Text
from topicwire.operators.vocabulary import ABSENT, extended, mix

WINDOW = 800_000
GROWTH_TO_LEARN = 3  # A revision is learned if it is this many times as long as the version last learned.
# A fingerprint is a hash, with a length in its lowest byte if it is an id's. The cap on that length is also what
# limits how often one id is learned.
_LENGTH_BITS = 0xFF
_LENGTH_UNIT = 40
_PARTS = 8  # A full window drops its oldest part.
_TEXT_SEED, _ID_SEED = 0x2545F4914F6CDD1D, 0x1B873593CC9E2D51
_ZERO, _SMALL_A = b"0a"


class _Log(NamedTuple):
    """Fingerprints, oldest first, and a hash table with linear probing that finds the newest for each hash."""

    fingerprints: NDArray[np.int64]
    slots: NDArray[np.int32]  # A position plus one, or zero. A power of two long, and at most half full.
    size: NDArray[np.int64]  # One element, so that kernels can change it.
    limit: int
    salt: int  # Defeats crafted crowding of the slots. No result depends on it.


class RepeatWindow:
    """The fingerprints of recent texts and ids. `stored` is the `dump()` of an earlier window."""

    def __init__(self, stored: bytes = b"") -> None:
        fingerprints = np.frombuffer(stored, "<i8").astype(np.int64)
        if len(fingerprints) > WINDOW:
            raise ValueError(f"there are {len(fingerprints):,} fingerprints, and the window holds {WINDOW:,}")
        self._rebuild(fingerprints, len(fingerprints))

    def screen(self, folded: Text, ids: Sequence[str]) -> NDArray[np.bool_]:
        """Say which articles are repeats, and remember each in turn. An empty id stands for none, as does no list."""
        size, articles = self._log.size.item(), len(folded.ends)
        needed = min(size + 2 * articles, WINDOW)
        if needed > len(self._log.fingerprints):
            self._rebuild(self._log.fingerprints[:size], needed)
        repeats = np.empty(articles, np.bool_)
        _screen(
            self._log, folded, *(_packed(ids) if ids else _NO_IDS), np.empty(2 * len(folded.data), np.uint8), repeats
        )
        return repeats

    def dump(self) -> bytes:
        return self._log.fingerprints[: self._log.size[0]].astype("<i8", copy=False).tobytes()

    def copy(self) -> Self:
        twin = copy.copy(self)
        fingerprints, slots, size, limit, salt = self._log
        twin._log = _Log(fingerprints.copy(), slots.copy(), size.copy(), limit, salt)
        return twin

    def _rebuild(self, fingerprints: NDArray[np.int64], needed: int) -> None:
        capacity = 1 << needed.bit_length()
        slots, size = np.empty(2 * capacity, np.int32), np.array([len(fingerprints)], np.int64)
        log = _Log(extended(fingerprints, capacity), slots, size, WINDOW, hash(__name__))
        _index(log)
        self._log = log


def _packed(ids: Sequence[str]) -> tuple[Bytes, NDArray[np.int64]]:
    # With four bytes to every character, the ids need not be encoded one by one to find where they end.
    data = bytearray("".join(ids), "utf-32-le", "surrogatepass") + bytes(PADDING)
    return np.frombuffer(data, np.uint8), np.fromiter(map(len, ids), np.int64, len(ids))


_NO_IDS = _packed([])


@hot_kernel
def _screen(
    log: _Log, folded: Text, ids: Bytes, id_lengths: NDArray[np.int64], scratch: Bytes, repeats: NDArray[np.bool_]
) -> None:
    """`scratch` has room for two copies of the articles."""
    lowered, plain = scratch[: len(folded.data)], scratch[len(folded.data) :]
    _lower(folded.data, lowered)
    text_start = id_start = 0
    for article in range(len(folded.ends)):
        length = _copy_words(lowered, text_start, folded.ends[article], plain)
        id_end = id_start + (4 * id_lengths[article] if len(id_lengths) else 0)
        is_repeat = False
        if length:
            fingerprint = _hash(_TEXT_SEED, plain, 0, length)
            position = log.slots[_slot_of(log, fingerprint)] - 1
            is_repeat = position != ABSENT
            _remember(log, fingerprint, position)
        if id_end > id_start:
            fingerprint = _hash(_ID_SEED, ids, id_start, id_end)
            position = log.slots[_slot_of(log, fingerprint)] - 1
            units = min(-(-length // _LENGTH_UNIT), _LENGTH_BITS)
            if position != ABSENT:
                learned_units = log.fingerprints[position] & _LENGTH_BITS
                if units < max(1, GROWTH_TO_LEARN * learned_units):
                    is_repeat, units = True, learned_units
            _remember(log, fingerprint | units, position)
        repeats[article] = is_repeat
        text_start, id_start = folded.ends[article], id_end


@inlined
def _lower(text: Bytes, lowered: Bytes) -> None:
    """Letters and digits in lower case, and zeros for the rest."""
    for position in range(len(text)):
        byte = text[position]
        small = np.uint8(byte | CASE_BIT)
        is_kept = (np.uint8(byte - _ZERO) < 10) | (byte > 0x7F)
        lowered[position] = small if np.uint8(small - _SMALL_A) < 26 else byte if is_kept else np.uint8(0)


@inlined
def _copy_words(lowered: Bytes, start: int, end: int, plain: Bytes) -> int:
    """Copy the runs of letters and digits, with one zero after each, and return the copy's length."""
    length = carry = 0
    for block in range(start, end, BLOCK):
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
def _hash(seed: int, data: Bytes, start: int, end: int) -> int:
    code = mix(seed, end - start)
    while start + 8 < end:
        code = mix(code, load8(data, start))
        start += 8
    return mix(mix(code, load_up_to8(data, start, end)), seed) & ~_LENGTH_BITS


@inlined
def _remember(log: _Log, fingerprint: int, position: int) -> None:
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
def _index(log: _Log) -> None:
    for slot in range(len(log.slots)):
        log.slots[slot] = 0
    for position in range(log.size[0]):
        log.slots[_slot_of(log, log.fingerprints[position])] = position + 1


@inlined
def _slot_of(log: _Log, fingerprint: int) -> int:
    """The slot of the newest fingerprint with this hash, or the empty one where it belongs."""
    slot = mix(log.salt, fingerprint & ~_LENGTH_BITS) >> 32
    while True:
        slot &= len(log.slots) - 1
        position = log.slots[unsigned(slot)] - 1
        if position == ABSENT or not (log.fingerprints[unsigned(position)] ^ fingerprint) & ~_LENGTH_BITS:
            return slot
        slot += 1
