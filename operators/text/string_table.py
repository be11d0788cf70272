"""A hash table of byte strings, numbered in order of arrival, that kernels can search and add to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import PADDING, Bytes, copy_bytes, load_up_to8, unsigned, wrapping_product
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import prefetch
from topicwire.operators.text.blocks import is_blocked
from topicwire.operators.text.hashing import MIXER, digest_of, mix
from topicwire.operators.text.sorting import sort_rows

MAX_WORD_BYTES = 128
ABSENT = -1
NEWLINE = ord("\n")
_HEAD_BYTES = 16
_ENTRIES_AHEAD = 16


class Table(NamedTuple):
    """A hash table with linear probing. Entry e is `spellings[starts[e]:starts[e + 1]]`, less a closing newline."""

    slots: NDArray[np.int32]  # An entry's number plus one, or zero. A power of two long, and at most a quarter full.
    heads: NDArray[np.int64]  # Each entry's first 16 bytes, which settle most comparisons.
    starts: NDArray[np.int64]
    spellings: Bytes
    size: NDArray[np.int64]  # One element, so that kernels can change it.
    blocked: NDArray[np.int64]  # Digests in ascending order. The strings that they cover may not be added.
    salt: int  # Moves entries between slots, and so defeats crafted collisions. No result depends on it.


@inlined
def has_room(table: Table, entries: int) -> bool:
    """Whether this many more entries fit, however long they are."""
    size = table.size[0]
    free_bytes = len(table.spellings) - table.starts[size] - PADDING
    return bool(size + entries <= len(table.heads) and entries * (MAX_WORD_BYTES + 1) <= free_bytes)


@inlined
def find_or_add(table: Table, text: Bytes, start: int, end: int, max_size: int) -> int:
    """The number of `text[start:end]`. A new string is added, unless it is blocked or the table is at `max_size`."""
    return find_or_add_from(home_slot(table, text, start, end), table, text, start, end, max_size)


@inlined
def find_or_add_from(home: int, table: Table, text: Bytes, start: int, end: int, max_size: int) -> int:
    """`find_or_add`, for a string whose `home_slot` is known."""
    slot = _slot_of(home, table, text, start, end)
    entry: int = table.slots[unsigned(slot)] - 1
    if entry == ABSENT and table.size[0] < max_size and not _is_blocked(table, text, start, end):
        entry = table.size[0]
        stored_end = copy_bytes(text, start, end, table.spellings, table.starts[entry])
        table.spellings[stored_end] = NEWLINE
        table.starts[entry + 1] = stored_end + 1
        table.size[0] += 1
        _occupy(table, slot, entry)
    return entry


@kernel
def index(table: Table, first: int, last: int) -> int:
    """Give slots to entries whose spellings are in place. Returns the first that repeats another, or ABSENT."""
    for entry in range(first, last):
        ahead = min(entry + _ENTRIES_AHEAD, last - 1)
        prefetch(table.slots, home_slot(table, table.spellings, table.starts[ahead], table.starts[ahead + 1] - 1), 0)
        start, end = table.starts[entry], table.starts[entry + 1] - 1
        slot = _slot_of(home_slot(table, table.spellings, start, end), table, table.spellings, start, end)
        if table.slots[slot]:
            return entry
        _occupy(table, slot, entry)
    return ABSENT


@inlined
def sort_newest(table: Table, first: int, scratch: Bytes, rows: NDArray[np.int64]) -> None:
    """Put the entries from number `first` on in the order of their digests.

    `scratch` has room for their spellings. `rows` has two columns and a row for each, which gets its new number first.
    """
    count, offset = table.size[0] - first, table.starts[first]
    # Newest first, so that no search is cut short by a slot that has just been emptied.
    for row in range(count - 1, -1, -1):
        start, end = table.starts[first + row], table.starts[first + row + 1] - 1
        table.slots[_own_slot(table, first + row)] = 0
        rows[row, 0], rows[row, 1] = digest_of(table.spellings, start, end), first + row
    sort_rows(rows, count)
    length = 0
    for row in range(count):
        entry = rows[row, 1]
        length = copy_bytes(table.spellings, table.starts[entry], table.starts[entry + 1], scratch, length)
        rows[row, 0] = offset + length
    copy_bytes(scratch, 0, length, table.spellings, offset)
    for row in range(count):
        table.starts[first + row + 1] = rows[row, 0]
    for row in range(count):
        _occupy(table, _own_slot(table, first + row), first + row)
        rows[rows[row, 1] - first, 0] = first + row


@inlined
def _own_slot(table: Table, entry: int) -> int:
    """The slot that holds this entry, or the empty one where it belongs."""
    start, end = table.starts[entry], table.starts[entry + 1] - 1
    slot = home_slot(table, table.spellings, start, end)
    while table.slots[slot] and table.slots[slot] != entry + 1:
        slot = (slot + 1) & (len(table.slots) - 1)
    return slot


@inlined
def _occupy(table: Table, slot: int, entry: int) -> None:
    start, end = table.starts[entry], table.starts[entry + 1] - 1
    table.heads[entry, 0] = load_up_to8(table.spellings, start, end)
    table.heads[entry, 1] = load_up_to8(table.spellings, start + 8, end)
    table.slots[slot] = entry + 1


@inlined
def home_slot(table: Table, text: Bytes, start: int, end: int) -> int:
    """Where the search for `text[start:end]` begins."""
    code = mix(mix(table.salt, load_up_to8(text, start, end)), load_up_to8(text, start + 8, end))
    position = start + _HEAD_BYTES
    while position < end:
        code = mix(code, load_up_to8(text, position, end))
        position += 8
    return (wrapping_product(code, MIXER) >> 32) & (len(table.slots) - 1)


@inlined
def _slot_of(slot: int, table: Table, text: Bytes, start: int, end: int) -> int:
    """From its home `slot` on, the slot that holds `text[start:end]`, or the empty one where it belongs."""
    low, high = load_up_to8(text, start, end), load_up_to8(text, start + 8, end)
    while True:
        entry = table.slots[unsigned(slot)] - 1
        if entry == ABSENT:
            return slot
        same_head = (table.heads[unsigned(entry), 0] == low) & (table.heads[unsigned(entry), 1] == high)
        if same_head and (end - start < _HEAD_BYTES or _same_tail(table, entry, text, start, end)):
            return slot
        slot = (slot + 1) & (len(table.slots) - 1)


@inlined
def _same_tail(table: Table, entry: int, text: Bytes, start: int, end: int) -> bool:
    stored, stored_end = table.starts[entry], table.starts[entry + 1] - 1
    same: bool = stored_end - stored == end - start
    offset = _HEAD_BYTES
    while same and start + offset < end:
        same = load_up_to8(text, start + offset, end) == load_up_to8(table.spellings, stored + offset, stored_end)
        offset += 8
    return same


@kernel
def copy_lines(table: Table, entries: NDArray[np.int64], lines: Bytes) -> None:
    end = 0
    for position in range(len(entries)):
        entry = entries[position]
        end = copy_bytes(table.spellings, table.starts[entry], table.starts[entry + 1], lines, end)


@inlined
def _is_blocked(table: Table, text: Bytes, start: int, end: int) -> bool:
    """Works in the room that the string would take if it were added."""
    if not len(table.blocked):
        return False
    return is_blocked(table.blocked, text, start, end, table.spellings[table.starts[table.size[0]] :])
