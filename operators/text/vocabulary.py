"""The memory of a string table, which grows, and its stored form."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.byte_ops import PADDING, Bytes
from topicwire.operators.text.string_table import ABSENT, MAX_WORD_BYTES, NEWLINE, Table, copy_lines, index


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
        copy_lines(self.table, entries, lines)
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
            index(table, 0, size)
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
        if dump[-1] != NEWLINE:
            raise ValueError("the vocabulary ends in the middle of a word")
        data = np.frombuffer(dump, np.uint8)
        ends = np.flatnonzero(data < ord(" ")) + 1
        if (data[ends - 1] != NEWLINE).any():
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
        repeated = index(table, first, last)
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


def extended(array: NDArray[Any], length: int) -> NDArray[Any]:
    """A copy of `array` with zeros added to make it `length` long."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
