"""How the input's newest messages would be read."""

from contextlib import closing
from datetime import UTC, datetime

from confluent_kafka import Message

from topicwire.pipeline.check.findings import Findings, Verdict
from topicwire.pipeline.kafka.cluster import Cluster
from topicwire.pipeline.kafka.polling import headers_of, offset_of, partition_of
from topicwire.pipeline.kafka.range_reader import RangeReader
from topicwire.pipeline.reading.articles import Article, Deletion, PassedOver, Reading, Unreadable
from topicwire.pipeline.reading.dates import published_at
from topicwire.pipeline.reading.messages import ArticleReader

_SAMPLE = 100
_SHOWN = 5
_SHOWN_CHARACTERS = 40


def newest_messages(cluster: Cluster) -> list[Message]:
    """Newest first."""
    topic, shape = cluster.settings.input_topic, cluster.input_shape()
    first = cluster.first_offsets(topic, range(shape.partitions))
    ends = {p: end for p, end in cluster.end_offsets(topic, first, committed=True).items() if end > first[p]}
    each = max(_SHOWN, _SAMPLE // max(1, len(ends)))
    with closing(RangeReader(cluster, topic)) as reader:
        messages = reader.read(shape.id, [(p, max(first[p], end - each), end) for p, end in ends.items()])
    return sorted(messages, key=lambda message: (message.timestamp()[1], offset_of(message)), reverse=True)[:_SAMPLE]


def check_reading(messages: list[Message], reader: ArticleReader, findings: Findings) -> None:
    if not messages:
        findings.add(Verdict.UNVERIFIED, "reading", "the input holds no message to try")
        return
    readings = [None if (value := item.value()) is None else reader.read(value, headers_of(item)) for item in messages]
    unreadable = [index for index, reading in enumerate(readings) if type(reading) is Unreadable]
    for index in sorted({*range(min(_SHOWN, len(messages))), *unreadable[:1]}):
        position = f"message {partition_of(messages[index])}:{offset_of(messages[index])}"
        findings.add(
            Verdict.WARNING if index in unreadable else Verdict.OK, position, _describe(readings[index], reader)
        )
    articles = sum(type(reading) is Article for reading in readings)
    summary = f"the newest {len(messages)} messages give {articles} article(s) and {len(unreadable)} dead letter(s)"
    if others := len(messages) - articles - len(unreadable):
        summary += f"; {others} are deletions or are passed over"
    if len(unreadable) > len(messages) / 2:
        remedy = "Name the fields with --text-field, or give --schema-registry if the feed has one."
        findings.add(Verdict.FAILED, "reading", summary, remedy)
    else:
        findings.add(Verdict.OK if articles and not unreadable else Verdict.WARNING, "reading", summary)


def _describe(reading: Reading | None, reader: ArticleReader) -> str:
    match reading:
        case None:
            return "a tombstone, which is passed on"
        case Unreadable():
            return f"a dead letter ({reading.reason}): {reading.detail}"
        case Deletion():
            return f"a deletion of {_clipped(reading.id or 'the article that its key names')}, which is passed on"
        case PassedOver(reason="filtered"):
            return f"left out by --filter, whose field holds {_clipped(str(reading.found))}"
        case PassedOver():
            return "passed over, since it is an update that does not hold the text"
    parts = reader.explain(reading)._asdict()
    described = [
        f'{name}{f" from {_clipped(part.field)}" if part.field else ""}: "{_clipped(part.value)}"'
        if part.value
        else f"no {name}"
        for name, part in parts.items()
    ]
    return "; ".join([*described, _describe_date(reading)])


def _describe_date(article: Article) -> str:
    seconds = published_at(article.original)
    return f"date: {datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC" if seconds else "no date"


def _clipped(text: str) -> str:
    start = " ".join(text[: 10 * _SHOWN_CHARACTERS].split())
    return start if len(start) <= _SHOWN_CHARACTERS else start[:_SHOWN_CHARACTERS] + "..."
