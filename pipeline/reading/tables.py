"""Rows of a CSV or TSV file, as people and spreadsheets save them."""

import csv
import io
import itertools
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from topicwire.pipeline.reading.articles import MAX_MESSAGE_BYTES, TOO_LARGE, Reason, Unreadable
from topicwire.pipeline.reading.layouts import LAYOUTS
from topicwire.pipeline.reading.paths import MISSING, key_for
from topicwire.pipeline.settings import FieldSettings

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_ROWS_ABOVE_HEADER = 30
_LONGEST_COLUMN_NAME = 64

Row = dict[str, str]


class Header(NamedTuple):
    """`parts` is how many of the id, the title and the text it has a column for."""

    parts: int
    columns: list[str]
    separator: str
    last_line: int


def find_header(head: bytes, fields: FieldSettings) -> Header | None:
    """Of the first rows, under each separator, the one that names most of an article. None if there is no row."""
    text = head.decode(errors="replace")
    best, best_rank = None, (-1, 0)
    for separator in _SEPARATORS:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):
            for row in itertools.islice((row for row in rows if any(row)), _ROWS_ABOVE_HEADER):
                columns = [cell.strip() for cell in row]
                named = [name for name in columns if name]
                is_prose = any(len(name) > _LONGEST_COLUMN_NAME for name in named)
                # Not a count of names: pandas leaves its first column without one, and every row below would have more.
                width = max((place for place, name in enumerate(columns, 1) if name), default=0)
                rank = (0, 0) if is_prose else (_parts_named(tuple(named), fields), width)
                if rank > best_rank:
                    # A table of one column needs no quotes around its commas.
                    chosen = separator if len(columns) > 1 else _NO_SEPARATOR
                    best, best_rank = Header(rank[0], columns, chosen, rows.line_num), rank
    return best


def _parts_named(columns: tuple[str, ...], fields: FieldSettings) -> int:
    layout = LAYOUTS[columns]
    has_id, has_title, has_text = (
        key_for(columns, path) is not MISSING if path else bool(usual)
        for path, usual in (
            (fields.id_field, layout.ids),
            (fields.title_field, layout.titles),
            (fields.text_field, layout.bodies + layout.summaries),
        )
    )
    return has_id + has_title + has_text if has_text or (has_title and not fields.text_field) else 0


class _Lines:
    """Feeds the parser, and can give back the lines that a stray quotation mark made it swallow."""

    def __init__(self, lines: Iterator[bytes]) -> None:
        self._lines = lines
        self._given_back: deque[bytes] = deque()
        self._credit = self.size = 0
        self.taken: list[bytes] = []
        self.undecodable: UnicodeDecodeError | None = None

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if self._given_back:
            line = self._given_back.popleft()
        else:
            line = next(self._lines)
            self._credit += 8 * len(line)
        self.taken.append(line)
        self.size += len(line)
        if self.size > MAX_MESSAGE_BYTES:
            raise csv.Error
        try:
            return line.decode()
        except UnicodeDecodeError as error:
            self.undecodable = error
            return line.decode(errors="replace")

    def begin_row(self) -> None:
        self.taken, self.size, self.undecodable = [], 0, None

    def keep_only_first(self) -> None:
        """Within a budget, or a file of stray quotation marks would take quadratic time."""
        if self.size <= self._credit:
            self._credit -= self.size
            self._given_back.extendleft(reversed(self.taken[1:]))
            del self.taken[1:]


def read_rows(lines: Iterator[bytes], header: Header) -> Iterator[tuple[int, Row | Unreadable]]:
    """Each row under the header, with the line on which it starts."""
    csv.field_size_limit(MAX_MESSAGE_BYTES)
    feed, columns = _Lines(itertools.islice(lines, header.last_line, None)), header.columns
    rows = csv.reader(feed, delimiter=header.separator, skipinitialspace=True, strict=True)
    # Of two columns with one name, the first counts.
    places = [(name, columns.index(name)) for name in dict.fromkeys(columns) if name]
    fewest = max(place for _, place in places) + 1
    line = header.last_line + 1
    while True:
        feed.begin_row()
        try:
            cells: list[str] | Unreadable | None = next(rows, None)
        except csv.Error:
            cells = _without_quoting(feed, header)
        if cells is None:
            return
        if isinstance(cells, Unreadable):
            yield line, cells
        elif error := feed.undecodable:
            yield line, Unreadable(Reason.NOT_UTF8, f"not UTF-8 text: {error.reason}; save the table as CSV UTF-8")
        elif any(map(str.strip, cells)) and cells != columns:
            if len(cells) < fewest or any(map(str.strip, cells[len(columns) :])):
                detail = f"the row has {len(cells):,} cells, and the header has {len(columns):,}"
                yield line, Unreadable(Reason.NOT_AN_ARTICLE, detail)
            else:
                yield line, {name: cells[place] for name, place in places}
        line += len(feed.taken)


def _without_quoting(feed: _Lines, header: Header) -> list[str] | Unreadable:
    """Many programs write tabs between cells and quote nothing, so a text may open with a quotation mark of its own."""
    is_too_large = feed.size > MAX_MESSAGE_BYTES
    if not is_too_large or len(feed.taken) > 1:
        feed.keep_only_first()
    if is_too_large:
        return TOO_LARGE
    if header.separator in ("\t", _NO_SEPARATOR) and len(feed.taken) == 1:
        with suppress(UnicodeDecodeError):
            feed.undecodable, cells = None, feed.taken[0].decode().rstrip("\r\n").split(header.separator)
            return cells
    swallowed = f", and takes the next {len(feed.taken) - 1:,} lines with it" if len(feed.taken) > 1 else ""
    return Unreadable(Reason.NOT_AN_ARTICLE, f"a quotation mark is out of place{swallowed}")
