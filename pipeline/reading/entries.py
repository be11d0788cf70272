"""Cuts a file of each format into one entry for each article, and decodes them in batches."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from topicwire.pipeline.reading.articles import MAX_MESSAGE_BYTES
from topicwire.pipeline.reading.decoding import Decoded, decode, decode_all
from topicwire.pipeline.reading.documents import Document
from topicwire.pipeline.reading.headers import Header
from topicwire.pipeline.reading.lines import split_lines
from topicwire.pipeline.reading.rows import read_rows

# Few enough that their objects stay in the processor's cache from one pass over them to the next.
_MAX_BATCH_ENTRIES = 1024

# The line on which each entry starts, and the entries.
Batch = tuple[Sequence[int], Sequence[Decoded]]


class Entries(NamedTuple):
    batches: Iterator[Batch]
    is_table: bool = False
    is_one_text: bool = False


def one_a_line(blocks: Iterator[bytes], must_be_json: bool) -> Entries:
    return Entries(_lines(blocks, must_be_json))


def json_values(blocks: Iterator[bytes]) -> Entries:
    return Entries(_values(blocks))


def table_rows(blocks: Iterator[bytes], header: Header) -> Entries:
    metered = _Metered(blocks)
    return Entries(metered.batches(read_rows(split_lines(metered), header)), is_table=True)


def one_text(blocks: Iterator[bytes]) -> Entries:
    return Entries(_whole(blocks), is_one_text=True)


def _lines(blocks: Iterator[bytes], must_be_json: bool) -> Iterator[Batch]:
    first = 1
    for block in split_lines(blocks):
        for start in range(0, len(block), _MAX_BATCH_ENTRIES):
            lines = block[start : start + _MAX_BATCH_ENTRIES]
            numbers: Sequence[int] = range(first, first := first + len(lines))
            if any(map(bytes.isspace, lines)):
                numbers = [number for number, line in zip(numbers, lines, strict=True) if not line.isspace()]
                lines = list(itertools.filterfalse(bytes.isspace, lines))
            yield numbers, decode_all(lines, must_be_json)


def _values(blocks: Iterator[bytes]) -> Iterator[Batch]:
    metered = _Metered(blocks)
    for lines, values in metered.batches(Document(metered)):
        decoded = iter(decode_all([value for value in values if isinstance(value, bytes)], must_be_json=True))
        yield lines, [next(decoded) if isinstance(value, bytes) else value for value in values]


def _whole(blocks: Iterator[bytes]) -> Iterator[Batch]:
    data = b""
    for block in blocks:
        data += block
        if len(data) > MAX_MESSAGE_BYTES:
            break
    yield [1], [decode(data)]


class _Metered:
    """Passes blocks on, and groups what is made of them by block, so that a batch's memory is bounded too."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._count = blocks, 0

    def __iter__(self) -> _Metered:
        return self

    def __next__(self) -> bytes:
        self._count += 1
        return next(self._blocks)

    def batches[T](self, entries: Iterable[tuple[int, T]]) -> Iterator[tuple[list[int], list[T]]]:
        lines: list[int] = []
        batch: list[T] = []
        count = self._count
        for line, entry in entries:
            if count != self._count or len(batch) == _MAX_BATCH_ENTRIES:
                yield lines, batch
                lines, batch, count = [], [], self._count
            lines.append(line)
            batch.append(entry)
        yield lines, batch
