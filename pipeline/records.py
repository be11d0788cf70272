"""From articles to output records, the same for Kafka and for files."""

from typing import Any

import msgspec

from topicwire.operators import Assignment, TopicOperator, TopicWeight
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


def assign(operator: TopicOperator, articles: list[Article], *, learn: bool, all_topics: bool) -> list[Assignment]:
    texts = [article.text for article in articles]
    if not learn:
        return operator.infer(texts, all_topics=all_topics)
    # Only an article's own id marks a revision. A key or a line number that stands in for one may well recur.
    return operator.process(texts, ids=[article.id for article in articles], all_topics=all_topics)


class RecordEncoder:
    def __init__(self, settings: RecordSettings, output_format: str = "json") -> None:
        self._embed_article = settings.embed_article
        self._encode = (msgspec.json.Encoder() if output_format == "json" else msgspec.msgpack.Encoder()).encode

    def encode(
        self, identifier: str, article: Article, assignment: Assignment, lineage: str, source: KafkaSource | FileSource
    ) -> bytes | Unreadable:
        stamp = ModelStamp(lineage, assignment.articles, assignment.warming_up)
        original = article.original if self._embed_article else None
        record = Record(
            identifier, assignment.topics, assignment.tokens, assignment.fit, stamp, source, assignment.repeat, original
        )
        try:
            return self._encode(record)
        except (TypeError, ValueError, OverflowError, RecursionError) as error:
            # The id and the embedded article are the sender's, and may hold what this format cannot.
            return Unreadable(Reason.UNDELIVERABLE, f"its record cannot be encoded: {error}")
