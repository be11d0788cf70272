"""From assignments to output records, the same for Kafka and for files."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from topicwire.operators import Assignment, Story, TopicWeight
from topicwire.pipeline.reading.articles import Article, Deletion, Reason, Unreadable
from topicwire.pipeline.settings import RecordSettings

_JSON = msgspec.json.Encoder()
# The id and the embedded article are the sender's, and may hold what a format cannot.
_ENCODING_ERRORS = TypeError, ValueError, OverflowError, RecursionError


class KafkaSource(msgspec.Struct, gc=False):
    topic: str
    partition: int
    offset: int
    timestamp: int | None


class FileSource(msgspec.Struct, gc=False):
    file: str
    line: int


Source = KafkaSource | FileSource


class ModelStamp(msgspec.Struct, gc=False):
    id: str
    articles: int
    warming_up: bool


class Record(msgspec.Struct, gc=False, omit_defaults=True):
    id: str
    topics: list[TopicWeight]
    story: Story | None
    tokens: int
    fit: float
    model: ModelStamp
    source: Source
    repeat: bool = False
    article: Any = None
    article_omitted: bool = False


class DeletionRecord(msgspec.Struct, gc=False):
    id: str
    deleted: bool = True
    topics: tuple[()] = ()


def make_records(
    ids: Iterable[str],
    readings: Iterable[Article | Deletion],
    sources: Iterable[Source],
    assignments: Iterator[Assignment],
    lineage: str,
) -> list[Record | DeletionRecord]:
    """Each article takes the next of the assignments."""
    return [
        Record(
            identifier,
            (item := next(assignments)).topics,
            item.story,
            item.tokens,
            item.fit,
            ModelStamp(lineage, item.articles, item.warming_up),
            source,
            item.repeat,
        )
        if type(reading) is Article
        else DeletionRecord(identifier)
        for identifier, reading, source in zip(ids, readings, sources, strict=True)
    ]


class RecordEncoder:
    def __init__(self, settings: RecordSettings, output_format: str = "json") -> None:
        self._embed_article = settings.embed_article
        self._encode = (_JSON if output_format == "json" else msgspec.msgpack.Encoder()).encode

    def encode_all(
        self,
        records: Sequence[Record | DeletionRecord],
        readings: Iterable[Article | Deletion],
        max_bytes: float = math.inf,
    ) -> list[bytes | Unreadable]:
        """An embedded article is left out if the record cannot be encoded with it, or would exceed `max_bytes`."""
        if self._embed_article:
            return [
                self._with_article(record, reading, max_bytes)
                if isinstance(record, Record) and isinstance(reading, Article)
                else self._encoded(record)
                for record, reading in zip(records, readings, strict=True)
            ]
        try:
            return list(map(self._encode, records))
        except _ENCODING_ERRORS:
            return list(map(self._encoded, records))

    def json_lines(self, records: Sequence[Record | DeletionRecord]) -> bytes | None:
        """All in one call. None if some need the care of `encode_all`."""
        if not self._embed_article:
            with suppress(*_ENCODING_ERRORS):
                return _JSON.encode_lines(records)
        return None

    def _with_article(self, record: Record, article: Article, max_bytes: float) -> bytes | Unreadable:
        record.article = article.original
        value = self._encoded(record)
        if isinstance(value, bytes) and len(value) <= max_bytes:
            return value
        record.article, record.article_omitted = None, True
        return self._encoded(record)

    def _encoded(self, record: object) -> bytes | Unreadable:
        try:
            return self._encode(record)
        except _ENCODING_ERRORS as error:
            return Unreadable(Reason.UNDELIVERABLE, f"its record cannot be encoded: {error}")
