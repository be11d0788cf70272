"""From articles to output records, the same for Kafka and for files."""

import math
from typing import Any

import msgspec

from topicwire.operators import Assignment, TopicOperator, TopicWeight
from topicwire.pipeline.logs import log
from topicwire.pipeline.reading.articles import Article, Reason, Unreadable
from topicwire.pipeline.settings import RecordSettings


class KafkaSource(msgspec.Struct, gc=False):
    topic: str
    partition: int
    offset: int
    timestamp: int | None


class FileSource(msgspec.Struct, gc=False):
    file: str
    line: int


class ModelStamp(msgspec.Struct, gc=False):
    id: str
    articles: int
    warming_up: bool


class Record(msgspec.Struct, gc=False, omit_defaults=True):
    id: str
    topics: list[TopicWeight]
    tokens: int
    fit: float
    model: ModelStamp
    source: KafkaSource | FileSource
    repeat: bool = False
    article: Any = None
    article_omitted: bool = False


def assign(operator: TopicOperator, articles: list[Article], *, learn: bool, all_topics: bool) -> list[Assignment]:
    texts = [article.text for article in articles]
    if not learn:
        return operator.infer(texts, all_topics=all_topics)
    return operator.process(texts, ids=revision_ids(articles), all_topics=all_topics)


def revision_ids(articles: list[Article]) -> list[str | None]:
    """Only an article's own id marks a revision. A key or a row number that stands in for one may well recur."""
    return [None if article.id_may_recur else article.id for article in articles]


def warn_of_repeats(repeats: int, articles: int) -> None:
    if repeats > articles / 2:
        log.warning(
            "%d of %d articles repeat a recent text or id, so they were not learned. "
            "If the ids are only row numbers, leave them out or name another --id-field.",
            *(repeats, articles),
        )


class RecordEncoder:
    def __init__(self, settings: RecordSettings, output_format: str = "json") -> None:
        self._embed_article = settings.embed_article
        self._encode = (msgspec.json.Encoder() if output_format == "json" else msgspec.msgpack.Encoder()).encode

    def encode(
        self,
        identifier: str,
        article: Article,
        assignment: Assignment,
        lineage: str,
        source: KafkaSource | FileSource,
        max_bytes: float = math.inf,
    ) -> bytes | Unreadable:
        """An embedded article is left out if the record cannot be encoded with it, or would exceed `max_bytes`."""
        stamp = ModelStamp(lineage, assignment.articles, assignment.warming_up)
        record = Record(
            identifier, assignment.topics, assignment.tokens, assignment.fit, stamp, source, assignment.repeat
        )
        if self._embed_article:
            record.article = article.original
            value = self._encoded(record)
            if isinstance(value, bytes) and len(value) <= max_bytes:
                return value
            record.article, record.article_omitted = None, True
        return self._encoded(record)

    def encode_deletion(self, identifier: str) -> bytes | Unreadable:
        return self._encoded({"id": identifier, "deleted": True, "topics": []})

    def _encoded(self, record: object) -> bytes | Unreadable:
        try:
            return self._encode(record)
        except (TypeError, ValueError, OverflowError, RecursionError) as error:
            # The id and the embedded article are the sender's, and may hold what this format cannot.
            return Unreadable(Reason.UNDELIVERABLE, f"its record cannot be encoded: {error}")
