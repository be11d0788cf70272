"""Articles from files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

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
from topicwire.pipeline.reading.formats import Entries, Entry, entries_of
from topicwire.pipeline.reading.messages import ArticleReader, SeveralArticles
from topicwire.pipeline.reading.sources import Sources
from topicwire.pipeline.settings import FieldSettings

_MAX_LISTED = 1000
_MAX_LISTED_IN_ALARM = 3
_NOT_AN_OBJECT = Unreadable(Reason.NOT_AN_ARTICLE, "a list of articles holds something that is not an object")


class Deleted(NamedTuple):
    """`place` is how many of its chunk's articles come before it."""

    place: int
    line: int
    id: str


class Chunk(NamedTuple):
    """Articles of one file, with their line numbers. `bytes_read` counts what they took on disk."""

    file: str
    articles: list[tuple[int, Article]]
    bytes_read: int
    deletions: Sequence[Deleted] = ()


class FileReader:
    """Checks every file before any is used. A bad line is reported and counted, and the rest go on."""

    def __init__(self, files: Sequence[str], fields: FieldSettings) -> None:
        self._sources, self._fields, self._reader = Sources(files), fields, ArticleReader(fields)
        self._alarm = Alarm(fields.filter, "articles")
        self.size = self._sources.size
        self.failed = self._listed = self._last_line = self._place_in_line = 0
        self.passed_over: Counter[str] = Counter()

    def chunks(self) -> Iterator[Chunk]:
        position, is_empty = 0, True
        for source in self._sources:
            entries = entries_of(source, self._fields)
            self._last_line = self._place_in_line = 0
            for batch in filter(None, entries.batches):
                is_empty = False
                articles, deletions = self._sort(source.name, batch, entries.is_table)
                self._settle_ids(source.name, articles, entries)
                previous, position = position, self._sources.position
                yield Chunk(source.name, articles, position - previous, deletions)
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

    def _sort(self, file: str, batch: list[Entry], is_table: bool) -> tuple[list[tuple[int, Article]], list[Deleted]]:
        articles: list[tuple[int, Article]] = []
        deletions: list[Deleted] = []
        problems: list[tuple[int, Unreadable]] = []
        passed_over: list[PassedOver] = []
        read_object, read_decoded = self._reader.read_object, self._reader.read_decoded
        for line, entry in batch:
            whole = read_object(entry) if type(entry) is dict else read_decoded(entry)
            if type(whole) is Article:
                if not (is_table and _is_filler(whole)):
                    articles.append((line, whole))
                continue
            for reading in self._unwrapped(whole):
                if isinstance(reading, Article):
                    articles.append((line, reading))
                elif isinstance(reading, PassedOver):
                    passed_over.append(reading)
                elif isinstance(reading, Deletion) and reading.id:
                    deletions.append(Deleted(len(articles), line, reading.id))
                else:
                    problems.append((line, reading if isinstance(reading, Unreadable) else NAMELESS_DELETION))
        self.passed_over.update(item.reason for item in passed_over)
        self._alarm.note(
            len(articles) + len(deletions) + len(problems) + len(passed_over),
            [problem for _, problem in problems],
            [item for item in passed_over if item.reason == "filtered"],
        )
        for line, problem in problems:
            self.report(file, line, problem)
        return articles, deletions

    def _unwrapped(self, reading: Reading) -> Iterator[Reading]:
        if not isinstance(reading, SeveralArticles):
            yield reading
            return
        for item in reading.items:
            yield from self._unwrapped(self._reader.read_object(item) if isinstance(item, dict) else _NOT_AN_OBJECT)

    def _settle_ids(self, file: str, articles: list[tuple[int, Article]], entries: Entries) -> None:
        # A table's ids are often row numbers, which start again in the next file, so they count only when named.
        may_recur = entries.is_table and not self._fields.id_field
        for line, article in articles:
            if article.id is not None:
                article.id_may_recur = may_recur
                continue
            self._place_in_line = self._place_in_line + 1 if line == self._last_line else 1
            self._last_line = line
            if entries.is_one_text or self._place_in_line > 1:
                article.id = file if entries.is_one_text else f"{file}:{line}:{self._place_in_line}"
                article.id_may_recur = True


def _is_filler(row: Article) -> bool:
    """A spreadsheet's row of units or of totals has no words, and no id of an article."""
    return row.text == "\n" and (row.id is None or row.id.lower().rstrip("s:") in ("total", "grand total", "sum"))
