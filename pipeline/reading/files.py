"""Articles from files."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from topicwire.pipeline.logs import log
from topicwire.pipeline.reading.articles import Article, Unreadable
from topicwire.pipeline.reading.lines import read_chunks, total_size
from topicwire.pipeline.reading.messages import ArticleReader
from topicwire.pipeline.settings import FieldSettings


class Chunk(NamedTuple):
    """Articles of one file, with their line numbers. `bytes_read` counts what they took on disk."""

    file: str
    articles: list[tuple[int, Article]]
    bytes_read: int


class FileReader:
    """Checks every file before any is used. A bad line is reported and counted, and the rest go on."""

    def __init__(self, files: Sequence[str], fields: FieldSettings) -> None:
        self._files, self._reader = files, ArticleReader(fields)
        self.size = total_size(files)
        self.failed = 0

    def chunks(self) -> Iterator[Chunk]:
        for chunk in read_chunks(self._files):
            articles = []
            for line, value in chunk.lines:
                reading = self._reader.read_text(value, must_be_json=chunk.is_json)
                if isinstance(reading, Article):
                    articles.append((line, reading))
                else:
                    self.report(chunk.file, line, reading)
            yield Chunk(chunk.file, articles, chunk.bytes_read)

    def report(self, file: str, line: int, problem: Unreadable) -> None:
        self.failed += 1
        log.warning("%s:%d: %s", file, line, problem.detail)
