"""Tells a file's format from its name and its opening, and cuts it into one entry for each article."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.reading.articles import MAX_MESSAGE_BYTES, Reason, Unreadable
from topicwire.pipeline.reading.decoding import Decoded, decode, decode_all
from topicwire.pipeline.reading.documents import LIST_OPENING, Document
from topicwire.pipeline.reading.headers import Header, find_header
from topicwire.pipeline.reading.lines import split_lines
from topicwire.pipeline.reading.rows import read_rows
from topicwire.pipeline.reading.sources import Source
from topicwire.pipeline.settings import FieldSettings

_JSON_SUFFIXES = {".jsonl", ".ndjson", ".json", ".jsonld"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv"}
_PAGE_SUFFIXES = {".html", ".htm"}
_XML_SUFFIXES = {".xml", ".rss", ".atom"}
_HEAD_BYTES = 1 << 16
_NOT_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|\x1f\x8b|\x28\xb5\x2f\xfd|BZh\d1AY|PAR1|PK\x03|%PDF|[^\0]{0,63}\0")
# A line that ends in an opening bracket or a comma may be part of a larger JSON value.
_WHOLE_LINE = re.compile(rb"[^\s{\[,][ \t]*+[\r\n]")
# A comment or a code fence is a bad line, but must not hide the format of what follows.
_PREAMBLE = re.compile(rb"\A(?:(?:#|//|```)[^\r\n]*+\s*+)++")
_ARRAY = re.compile(rb'\[\s*(\{|\]\s*\Z|\Z)|\[[ \t]*[\r\n]|\["[^\n]*",\s*"')
# An object's first line is not all of it, and the next is not another object. Or a comma follows it.
_SPREAD_OBJECT = re.compile(
    rb"\{[^\r\n]*(?:\},[ \t]*[\r\n]|[^}\s][ \t]*[\r\n]\s*[\"}\]])|\{[ \t]*[\r\n]|[^\r\n]*\[\s*\n"
)

# Few enough that their objects stay in the processor's cache from one pass over them to the next.
_MAX_BATCH_ENTRIES = 1024

T = TypeVar("T")
# The line on which each entry starts, and the entries.
Batch = tuple[Sequence[int], Sequence[Decoded]]


class Entries(NamedTuple):
    batches: Iterator[Batch]
    is_table: bool = False
    is_one_text: bool = False


def entries_of(source: Source, fields: FieldSettings) -> Entries:
    opening = _opening(source)
    blocks, start = itertools.chain([opening], source.blocks), opening.lstrip()
    # Some lines of such files would pass for articles, and be learned.
    if _NOT_TEXT.match(opening):
        return _refused(
            source, "is UTF-16, compressed or binary", "Save it as UTF-8, plain or as .gz, .bz2, .xz or .zip."
        )
    is_json = source.suffix in _JSON_SUFFIXES
    if source.suffix in _TABLE_SUFFIXES:
        header = find_header(opening[:_HEAD_BYTES], fields)
        if header and not header.parts:
            columns = ", ".join(name[:40] for name in header.columns[:30])
            return _refused(source, f"has no text column (columns found: {columns})", "Name it with --text-field.")
        return _table(blocks, header) if header else Entries(iter([]))
    if source.suffix in _PAGE_SUFFIXES or (source.is_member and not is_json and not start.startswith(b'{"')):
        return Entries(_whole(blocks), is_one_text=True)
    if start.startswith((b"<?xml", b"<rss ", b"<feed ")) or source.suffix in _XML_SUFFIXES:
        return _refused(source, "is XML", "Convert it to JSON or CSV, or give a folder with a file for each article.")
    if is_json:
        start = _PREAMBLE.sub(b"", start, 1)
    if _ARRAY.match(start) or (is_json and start.startswith(b"[")) or _is_spread_object(start):
        return Entries(_values(blocks))
    # Once a stream has shown itself to be JSON, a line of prose in it is damage, not an article.
    is_json = is_json or start.startswith(b"{")
    if not is_json and (header := find_header(opening[:_HEAD_BYTES], fields)) and _is_surely_header(header):
        return _table(blocks, header)
    return Entries(_lines(blocks, is_json))


def _opening(source: Source) -> bytes:
    """Enough to tell the format by. A pipe may pause after each article, so it is not asked for more than one."""
    opening = b""
    for block in source.blocks:
        opening += block
        if len(opening) >= _HEAD_BYTES or (source.is_pipe and _WHOLE_LINE.search(opening)):
            break
    return opening.removeprefix(b"\xef\xbb\xbf")


def _refused(source: Source, cause: str, remedy: str) -> Entries:
    """One picture in a folder should not stop the rest."""
    if not source.is_member:
        raise UserError(f"{source.name} {cause}", remedy)
    return Entries(iter([([1], [Unreadable(Reason.NOT_AN_ARTICLE, f"it {cause}. {remedy}")])]))


def _is_spread_object(start: bytes) -> bool:
    if not start.startswith(b"{"):
        return False
    head = start[:_HEAD_BYTES]
    is_one_long_line = b"\n" not in start and len(start) >= _HEAD_BYTES
    return bool(_SPREAD_OBJECT.match(head) or (is_one_long_line and LIST_OPENING.search(head)))


def _is_surely_header(header: Header) -> bool:
    return header.parts > 1 or (header.parts == 1 and len(header.columns) > 1 and header.last_line == 1)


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


def _table(blocks: Iterator[bytes], header: Header) -> Entries:
    metered = _Metered(blocks)
    return Entries(metered.batches(read_rows(split_lines(metered), header)), is_table=True)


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

    def __iter__(self) -> "_Metered":
        return self

    def __next__(self) -> bytes:
        self._count += 1
        return next(self._blocks)

    def batches(self, entries: Iterable[tuple[int, T]]) -> Iterator[tuple[list[int], list[T]]]:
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
