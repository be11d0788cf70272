"""The headers that make a message a dead letter, and that carry it back when it is redriven."""

from topicwire.pipeline.kafka.polling import Headers
from topicwire.pipeline.reading.articles import Unreadable

_PREFIX = "topicwire."
REASON = "topicwire.reason"
DETAIL = "topicwire.detail"
SOURCE_TOPIC = "topicwire.source.topic"
SOURCE_PARTITION = "topicwire.source.partition"
SOURCE_OFFSET = "topicwire.source.offset"
# The model has seen the article, so a redrive must only label it.
LEARNED = "topicwire.learned"
# The broker refused the message's own bytes, so only the input topic has them.
MINIMAL = "topicwire.minimal"

_MAX_DETAIL_CHARACTERS = 1000


def describe(problem: Unreadable, topic: str, partition: int, offset: int, *, learned: bool, minimal: bool) -> Headers:
    return [
        (REASON, problem.reason.value),
        (DETAIL, problem.detail[:_MAX_DETAIL_CHARACTERS].encode(errors="backslashreplace")),
        (SOURCE_TOPIC, topic),
        (SOURCE_PARTITION, str(partition)),
        (SOURCE_OFFSET, str(offset)),
        *((name, "true") for name, applies in ((LEARNED, learned), (MINIMAL, minimal)) if applies),
    ]


def senders_own(headers: Headers | None) -> Headers:
    return [header for header in headers or () if not header[0].startswith(_PREFIX)]


def was_learned(headers: Headers) -> bool:
    return any(name == LEARNED for name, _ in headers)
