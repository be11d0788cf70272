"""Tells a file's format from its name and its opening."""

import itertools
import re

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.reading.articles import Reason, Unreadable
from topicwire.pipeline.reading.documents import LIST_OPENING
from topicwire.pipeline.reading.entries import Entries, json_values, one_a_line, one_text, table_rows
from topicwire.pipeline.reading.headers import Header, find_header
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
        return table_rows(blocks, header) if header else Entries(iter([]))
    if source.suffix in _PAGE_SUFFIXES or (source.is_member and not is_json and not start.startswith(b'{"')):
        return one_text(blocks)
    if start.startswith((b"<?xml", b"<rss ", b"<feed ")) or source.suffix in _XML_SUFFIXES:
        return _refused(source, "is XML", "Convert it to JSON or CSV, or give a folder with a file for each article.")
    if is_json:
        start = _PREAMBLE.sub(b"", start, 1)
    if _ARRAY.match(start) or (is_json and start.startswith(b"[")) or _is_spread_object(start):
        return json_values(blocks)
    # Once a stream has shown itself to be JSON, a line of prose in it is damage, not an article.
    is_json = is_json or start.startswith(b"{")
    if not is_json and (header := find_header(opening[:_HEAD_BYTES], fields)) and _is_surely_header(header):
        return table_rows(blocks, header)
    return one_a_line(blocks, is_json)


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
