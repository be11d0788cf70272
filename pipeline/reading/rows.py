"""The rows under a table's header. One that is broken spoils no other."""

import csv
import functools
import itertools
from collections.abc import Iterator
from contextlib import suppress

from topicwire.pipeline.reading.articles import MAX_MESSAGE_BYTES, TOO_LARGE, Reason, Unreadable
from topicwire.pipeline.reading.headers import NO_SEPARATOR, Header

_MOST_READINGS = 8
_decode_leniently = functools.partial(bytes.decode, errors="replace")


def read_rows(blocks: Iterator[list[bytes]], header: Header) -> Iterator[tuple[int, dict[str, str] | Unreadable]]:
    """Each row, with the line on which it starts."""
    columns = header.columns
    # Of two columns with one name, the first counts.
    places = [(name, columns.index(name)) for name in dict.fromkeys(columns) if name]
    fewest = max(place for _, place in places) + 1
    is_regular = len(places) == len(columns)
    for line, cells in _cells(_Window(blocks, header.last_line), header.separator):
        if isinstance(cells, Unreadable):
            yield line, cells
        elif not any(map(str.strip, cells)) or cells == columns:
            continue
        elif is_regular and len(cells) == fewest:
            yield line, dict(zip(columns, cells))  # noqa: B905 (a keyword would double its cost)
        elif len(cells) < fewest or any(map(str.strip, cells[len(columns) :])):
            detail = f"the row has {len(cells):,} cells, and the header has {len(columns):,}"
            yield line, Unreadable(Reason.NOT_AN_ARTICLE, detail)
        else:
            yield line, {name: cells[place] for name, place in places}


class _Window:
    """Holds the lines from `start` on, so that those which a stray quotation mark swallowed can be read again."""

    def __init__(self, blocks: Iterator[list[bytes]], start: int) -> None:
        self.start, self.size = start, 0
        self._blocks = blocks
        self._held: list[bytes] = []
        self._first = self._credited = self._credit = 0

    def lines(self) -> Iterator[bytes]:
        """From `start`. Raises `csv.Error` rather than let one row grow past the limit."""
        rest = map(self._held.__getitem__, range(self.start - self._first, len(self._held)))
        return itertools.chain(rest, itertools.chain.from_iterable(iter(self._more, None)))

    def _more(self) -> list[bytes] | None:
        done = min(self.start - self._first, len(self._held))
        self._earn(self._first + done)
        del self._held[:done]
        self._first += done
        self.size = sum(map(len, self._held)) if done else self.size
        if self.size > MAX_MESSAGE_BYTES:
            raise csv.Error
        if (block := next(self._blocks, None)) is None:
            return None
        # The header may end in this block.
        unwanted = max(0, self.start - self._first - len(self._held))
        self._held += block
        self.size += sum(map(len, block))
        return block[unwanted:]

    def until(self, end: int) -> list[bytes]:
        return self._held[self.start - self._first : end - self._first]

    def may_read_again(self, end: int, size: int) -> bool:
        """Within a budget, or a file of stray quotation marks would take quadratic time."""
        self._earn(end)
        if size > self._credit:
            return False
        self._credit -= size
        return True

    def _earn(self, end: int) -> None:
        self._credit += _MOST_READINGS * sum(map(len, self._held[self._credited - self._first : end - self._first]))
        self._credited = max(self._credited, end)


def _cells(window: _Window, separator: str) -> Iterator[tuple[int, list[str] | Unreadable]]:
    """The parser runs on until it meets trouble, and a new one starts there."""
    csv.field_size_limit(MAX_MESSAGE_BYTES)
    undecodable: Unreadable | None = None
    while True:
        first, lines = window.start, map(_decode_leniently if undecodable else bytes.decode, window.lines())
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in rows:
                end = first + rows.line_num
                if window.size > MAX_MESSAGE_BYTES and sum(map(len, window.until(end))) > MAX_MESSAGE_BYTES:
                    raise csv.Error
                yield window.start + 1, undecodable or cells
                window.start = end
                if undecodable:
                    break
            else:
                return
        except UnicodeDecodeError as error:
            undecodable = Unreadable(Reason.NOT_UTF8, f"not UTF-8 text: {error.reason}; save the table as CSV UTF-8")
            continue
        except csv.Error:
            taken, outcome = _without_quoting(window, first + rows.line_num, separator)
            yield window.start + 1, outcome
            window.start += taken
        undecodable = None


def _without_quoting(window: _Window, end: int, separator: str) -> tuple[int, list[str] | Unreadable]:
    """How many lines a row that the parser refused takes, and what becomes of it."""
    lines = window.until(end)
    size = sum(map(len, lines))
    if len(lines) > 1 and window.may_read_again(end, size):
        del lines[1:]
    if size > MAX_MESSAGE_BYTES:
        return len(lines), TOO_LARGE
    # Many programs write tabs between cells and quote nothing, so a text may open with a quotation mark of its own.
    if separator in ("\t", NO_SEPARATOR) and len(lines) == 1:
        with suppress(UnicodeDecodeError):
            return 1, lines[0].decode().rstrip("\r\n").split(separator)
    swallowed = f", and takes the next {len(lines) - 1:,} lines with it" if len(lines) > 1 else ""
    return len(lines), Unreadable(Reason.NOT_AN_ARTICLE, f"a quotation mark is out of place{swallowed}")
