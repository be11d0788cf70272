"""A growing set of byte strings, numbered in order of arrival, that numba code can search and add to."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.byte_ops import PADDING, Bytes, copy_bytes, load_up_to8, unsigned, wrapping_product
from topicwire.operators.jit import inlined, kernel
from topicwire.operators.lanes import prefetch

MAX_WORD_BYTES = 128
ABSENT = -1
_NEWLINE = ord("\n")
_HEAD_BYTES = 16
_ENTRIES_AHEAD = 16
_DIGEST_BITS = 2**63 - 1
_MIXER = 0x5851F42D4C957F2D


class Table(NamedTuple):
    """A hash table with linear probing. Entry e is `spellings[starts[e]:starts[e + 1]]`, less a closing newline."""

    slots: NDArray[np.int32]  # An entry's number plus one, or zero. A power of two long, and at most a quarter full.
    heads: NDArray[np.int64]  # Each entry's first 16 bytes, which settle most comparisons.
    starts: NDArray[np.int64]
    spellings: Bytes
    size: NDArray[np.int64]  # One element, so that kernels can change it.
    blocked: NDArray[np.int64]  # The digests of strings that may not be added, in ascending order.
    salt: int  # Moves entries between slots, and so defeats crafted collisions. No result depends on it.


class Vocabulary:
    """Owns a `Table` and its memory. Kernels never allocate: `reserve` first, then hand them `table`."""

    def __init__(self) -> None:
        self.table = Table(
            slots=np.zeros(4, np.int32),
            heads=np.zeros((1, 2), np.int64),
            starts=np.zeros(2, np.int64),
            spellings=np.zeros(PADDING, np.uint8),
            size=np.zeros(1, np.int64),
            blocked=np.zeros(0, np.int64),
            salt=hash(__name__),
        )

    def __len__(self) -> int:
        return self.table.size.item()

    @property
    def capacity(self) -> int:
        return len(self.table.heads)

    def __getitem__(self, entry: int) -> bytes:
        table = self.table
        return table.spellings[table.starts[entry] : table.starts[entry + 1] - 1].tobytes()

    def lines(self, entries: NDArray[np.int64]) -> bytes:
        """These entries, each followed by a newline."""
        return self._gathered(entries)[0].tobytes()

    def _gathered(self, entries: NDArray[np.int64]) -> tuple[Bytes, NDArray[np.int64]]:
        """The entries' lines, and where each ends."""
        starts = self.table.starts
        ends = (starts[entries + 1] - starts[entries]).cumsum()
        lines = np.empty((ends[-1] if len(ends) else 0) + PADDING, np.uint8)
        _copy_lines(self.table, entries, lines)
        return lines[:-PADDING], ends

    def reserve(self, entries: int, total_bytes: int) -> None:
        """Make room for this many more entries, of this many bytes in all."""
        table, size = self.table, len(self)
        needed_bytes = table.starts.item(size) + total_bytes + entries + PADDING
        if needed_bytes > len(table.spellings):
            table = self.table = table._replace(spellings=extended(table.spellings, 2 * needed_bytes))
        if size + entries > self.capacity:
            capacity = 1 << (size + entries - 1).bit_length()
            table = table._replace(
                slots=np.zeros(4 * capacity, np.int32),
                heads=extended(table.heads, capacity),
                starts=extended(table.starts, capacity + 1),
            )
            _index(table, 0, size)
            self.table = table

    def dump(self, first: int) -> bytes:
        """The entries from number `first` on, each followed by a newline."""
        table = self.table
        return table.spellings[table.starts[first] : table.starts[len(self)]].tobytes()

    def load(self, dump: bytes) -> None:
        """Append the words of a `dump`. After a ValueError this vocabulary is of no further use."""
        if not isinstance(dump, bytes):
            raise ValueError("the vocabulary is not a string of bytes")
        if not dump:
            return
        try:
            dump.decode()
        except UnicodeDecodeError as error:
            raise ValueError(f"the vocabulary is not UTF-8 at byte {error.start}") from None
        if dump[-1] != _NEWLINE:
            raise ValueError("the vocabulary ends in the middle of a word")
        data = np.frombuffer(dump, np.uint8)
        ends = np.flatnonzero(data < ord(" ")) + 1
        if (data[ends - 1] != _NEWLINE).any():
            raise ValueError("the vocabulary holds a control character")
        lengths = np.diff(ends, prepend=0) - 1
        if lengths.min() < 1 or lengths.max() > MAX_WORD_BYTES:
            raise ValueError(f"the vocabulary holds a word that is empty or over {MAX_WORD_BYTES} bytes long")
        self._append(data, ends)

    def _append(self, data: Bytes, ends: NDArray[np.int64]) -> None:
        self.reserve(len(ends), len(data))
        table, first = self.table, len(self)
        offset, last = table.starts[first], first + len(ends)
        table.spellings[offset : offset + len(data)] = data
        table.starts[first + 1 : last + 1] = offset + ends
        repeated = _index(table, first, last)
        if repeated != ABSENT:
            raise ValueError(f"the vocabulary holds {self[repeated].decode()!r} twice, or as a stop word too")
        table.size[0] = last

    def subset(self, entries: NDArray[np.int64]) -> Self:
        """A new vocabulary of these entries, which are in ascending order."""
        smaller = type(self)()
        smaller.table = smaller.table._replace(blocked=self.table.blocked)
        smaller.reserve(len(self), self.table.starts.item(len(self)))
        smaller._append(*self._gathered(entries))
        return smaller

    def copy(self) -> Self:
        twin = type(self)()
        slots, heads, starts, spellings, size, blocked, salt = self.table
        twin.table = Table(slots.copy(), heads.copy(), starts.copy(), spellings.copy(), size.copy(), blocked, salt)
        return twin


@kernel
def _copy_lines(table: Table, entries: NDArray[np.int64], lines: Bytes) -> None:
    end = 0
    for index in range(len(entries)):
        end = copy_bytes(table.spellings, table.starts[entries[index]], table.starts[entries[index] + 1], lines, end)


def digests(lines: bytes) -> NDArray[np.int64]:
    """The digest of each line."""
    text = np.frombuffer(bytearray(lines + bytes(PADDING)), np.uint8)
    ends = np.flatnonzero(text == _NEWLINE)
    _replace_by_digests(text, ends)
    return ends


@kernel
def _replace_by_digests(text: Bytes, ends: NDArray[np.int64]) -> None:
    start = 0
    for line in range(len(ends)):
        end = ends[line]
        ends[line], start = _digest(text, start, end), end + 1


@inlined
def _digest(text: Bytes, start: int, end: int) -> int:
    """Snapshots and journals hold these, so the rule can never change. Mixing bytes in twice leaves no inverse."""
    code = end - start
    for position in range(start, end, 8):
        eight_bytes = load_up_to8(text, position, end)
        code = mix(mix(mix(code, eight_bytes), eight_bytes), code)
    return code & _DIGEST_BITS


@inlined
def _is_blocked(table: Table, text: Bytes, start: int, end: int) -> bool:
    low, high = 0, len(table.blocked)
    if not high:
        return False
    digest = _digest(text, start, end)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if table.blocked[middle] <= digest else (low, middle)
    return bool(table.blocked[low] == digest)


def extended(array: NDArray[Any], length: int) -> NDArray[Any]:
    """A copy of `array` with zeros added to make it `length` long."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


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
        table.spellings[stored_end] = _NEWLINE
        table.starts[entry + 1] = stored_end + 1
        table.size[0] += 1
        _occupy(table, slot, entry)
    return entry


@kernel
def _index(table: Table, first: int, last: int) -> int:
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
    return (wrapping_product(code, _MIXER) >> 32) & (len(table.slots) - 1)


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
def mix(code: int, eight_bytes: int) -> int:
    code = wrapping_product(code ^ eight_bytes, _MIXER)
    return code ^ (code >> 29)


@inlined
def _same_tail(table: Table, entry: int, text: Bytes, start: int, end: int) -> bool:
    stored, stored_end = table.starts[entry], table.starts[entry + 1] - 1
    same: bool = stored_end - stored == end - start
    offset = _HEAD_BYTES
    while same and start + offset < end:
        same = load_up_to8(text, start + offset, end) == load_up_to8(table.spellings, stored + offset, stored_end)
        offset += 8
    return same
