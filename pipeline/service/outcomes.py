"""What becomes of each input message. Live batches and replays both go through here, so they cannot differ."""

import zlib

import msgspec
from confluent_kafka import Message

from topicwire.operators import Assignment, TopicOperator
from topicwire.operators.assignment import MIN_WEIGHT
from topicwire.pipeline.dead_letters import was_learned
from topicwire.pipeline.journal import Progress, Range
from topicwire.pipeline.kafka.polling import Headers, headers_of, offset_of, partition_of
from topicwire.pipeline.reading.articles import Article, Reading, Reason, Unreadable
from topicwire.pipeline.reading.messages import ArticleReader
from topicwire.pipeline.records import assign


class Outcome(msgspec.Struct, gc=False):
    """`reading` is None for a tombstone. An article has an `assignment` once it has been through the operator."""

    message: Message
    partition: int
    offset: int
    headers: Headers | None
    reading: Reading | None
    already_learned: bool
    assignment: Assignment | None = None


def parse_messages(messages: list[Message], reader: ArticleReader, progress: Progress) -> list[Outcome]:
    skips, rereading = set(progress.skips), bool(progress.learned_below)
    outcomes = []
    for message in messages:
        partition, offset, value = partition_of(message), offset_of(message), message.value()
        headers = headers_of(message)
        reading: Reading | None
        if skips and (partition, offset) in skips:
            reading = Unreadable(Reason.SKIPPED, "an operator stepped over it")
        else:
            reading = None if value is None else reader.read(value, headers)
        already_learned = (rereading and progress.has_learned(partition, offset)) or bool(
            headers and was_learned(headers)
        )
        outcomes.append(Outcome(message, partition, offset, headers, reading, already_learned))
    return outcomes


def assign_topics(outcomes: list[Outcome], operator: TopicOperator, *, learn: bool, all_topics: bool = False) -> None:
    fresh: list[tuple[Outcome, Article]] = []
    familiar: list[tuple[Outcome, Article]] = []
    for outcome in outcomes:
        if type(outcome.reading) is Article:
            (fresh if learn and not outcome.already_learned else familiar).append((outcome, outcome.reading))
    for chosen, is_fresh in ((fresh, True), (familiar, False)):
        assignments = assign(operator, [article for _, article in chosen], learn=is_fresh, all_topics=all_topics)
        for (outcome, _), assignment in zip(chosen, assignments, strict=True):
            outcome.assignment = assignment


def ranges_of(outcomes: list[Outcome]) -> list[Range]:
    """A batch holds each partition's messages together and in order."""
    first = {outcome.partition: outcome.offset for outcome in reversed(outcomes)}
    last = {outcome.partition: outcome.offset for outcome in outcomes}
    return [(partition, first[partition], offset + 1) for partition, offset in last.items()]


def checksum_of(outcomes: list[Outcome]) -> int:
    """Covers only what no output option changes, so that a replay under other options still matches."""
    covered = [
        (item.tokens, item.fit, (item.topics[0],) if item.topics and item.topics[0].weight >= MIN_WEIGHT else ())
        for outcome in outcomes
        if (item := outcome.assignment)
    ]
    return zlib.crc32(msgspec.msgpack.encode(covered))
