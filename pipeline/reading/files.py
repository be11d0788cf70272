"""Articles from files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from topicwire.pipeline.logs import log
from topicwire.pipeline.reading.alarm import Alarm
from topicwire.pipeline.reading.articles import (
    NAMELESS_DELETION,
    Article,
    Deletion,
    PassedOver,
    Reading,
    Reason,
    Unreadable,
)
from topicwire.pipeline.reading.entries import Batch
from topicwire.pipeline.reading.file_ids import FileIds
from topicwire.pipeline.reading.formats import entries_of
from topicwire.pipeline.reading.messages import ArticleReader
from topicwire.pipeline.reading.sources import Sources
from topicwire.pipeline.settings import FieldSettings

_MAX_LISTED = 1000
_MAX_LISTED_IN_ALARM = 3
_NOT_AN_OBJECT = Unreadable(Reason.NOT_AN_ARTICLE, "a list of articles holds something that is not an object")


class Chunk(NamedTuple):
    """Articles and deletions of one file, in order, and the line of each. `bytes_read` is what they took on disk."""

    file: str
    lines: Sequence[int]
    readings: list[Article | Deletion]
    bytes_read: int

    @property
    def articles(self) -> list[tuple[int, Article]]:
        return [(line, item) for line, item in zip(self.lines, self.readings, strict=True) if type(item) is Article]

    def ids(self) -> list[str]:
        """As the records have them."""
        return [item.id or f"{self.file}:{line}" for line, item in zip(self.lines, self.readings, strict=True)]


class FileReader:
    """Checks every file before any is used. A bad line is reported and counted, and the rest go on."""

    def __init__(self, files: Sequence[str], fields: FieldSettings) -> None:
        self._sources, self._fields, self._reader = Sources(files), fields, ArticleReader(fields)
        self._alarm = Alarm(fields.filter, "articles")
        self.size = self._sources.size
        self.failed = self._listed = 0
        self.passed_over: Counter[str] = Counter()

    def chunks(self) -> Iterator[Chunk]:
        position, is_empty = 0, True
        for source in self._sources:
            entries = entries_of(source, self._fields)
            ids = FileIds(source.name, entries, are_named=bool(self._fields.id_field))
            for batch in (batch for batch in entries.batches if batch[0]):
                is_empty = False
                lines, readings = self._read(batch, entries.is_table)
                ids.settle(lines, readings)
                previous, position = position, self._sources.position
                yield Chunk(source.name, *self._usable(source.name, lines, readings), position - previous)
        self._alarm.judge_filter()
        if is_empty:
            log.warning("The input holds no article.")

    def report(self, file: str, line: int, problem: Unreadable) -> None:
        self.failed += 1
        if self._listed < (_MAX_LISTED_IN_ALARM if self._alarm.is_raised else _MAX_LISTED):
            self._listed += 1
            log.warning("%s:%d: %s", file, line, problem.detail)

    @property
    def unlisted(self) -> int:
        """How many bad lines were only counted, to spare the terminal."""
        return self.failed - self._listed

    def _read(self, batch: Batch, is_table: bool) -> tuple[Sequence[int], list[Reading]]:
        """With lists of articles opened, and without a table's filler."""
        lines, readings = batch[0], self._reader.read_decoded(batch[1])
        if not is_table and Unreadable in set(map(type, readings)):
            numbered = [
                (line, item) for line, whole in zip(lines, readings, strict=True) for item in self._opened(whole)
            ]
        elif is_table and any(map(_is_filler, readings)):
            numbered = [(line, row) for line, row in zip(lines, readings, strict=True) if not _is_filler(row)]
        else:
            return lines, readings
        return [line for line, _ in numbered], [reading for _, reading in numbered]

    def _opened(self, whole: Reading) -> list[Reading]:
        if not (isinstance(whole, Unreadable) and whole.listed):
            return [whole]
        items = [item if isinstance(item, dict) else _NOT_AN_OBJECT for item in whole.listed]
        return [reading for item in self._reader.read_decoded(items) for reading in self._opened(item)]

    def _usable(
        self, file: str, lines: Sequence[int], readings: list[Reading]
    ) -> tuple[Sequence[int], list[Article | Deletion]]:
        """The others are counted, and reported if they are faults."""
        problems: list[tuple[int, Unreadable]] = []
        passed_over: list[PassedOver] = []
        usable = cast(list[Article | Deletion], readings)
        if set(map(type, readings)) != {Article}:
            numbered, lines, usable = zip(lines, readings, strict=True), [], []
            for line, reading in numbered:
                if isinstance(reading, PassedOver):
                    passed_over.append(reading)
                elif isinstance(reading, Article) or (isinstance(reading, Deletion) and reading.id):
                    lines.append(line)
                    usable.append(reading)
                else:
                    problems.append((line, reading if isinstance(reading, Unreadable) else NAMELESS_DELETION))
            self.passed_over.update(item.reason for item in passed_over)
        filtered = [item for item in passed_over if item.reason == "filtered"]
        self._alarm.note(len(readings), [problem for _, problem in problems], filtered)
        for line, problem in problems:
            self.report(file, line, problem)
        return lines, usable


def _is_filler(row: Reading) -> bool:
    """A spreadsheet's row of units or of totals has no words, and no id of an article."""
    if type(row) is not Article or row.text != "\n":
        return False
    return row.id is None or row.id.lower().rstrip("s:") in ("total", "grand total", "sum")
