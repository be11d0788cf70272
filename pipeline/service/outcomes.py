"""What becomes of each input message. Live batches and replays both go through here, so they cannot differ."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import cast

import msgspec
from confluent_kafka import Message

from topicwire.operators import Assignment, TopicOperator
from topicwire.operators.assignment import MIN_WEIGHT
from topicwire.pipeline.assigning import assign
from topicwire.pipeline.dead_letters import was_learned
from topicwire.pipeline.journal import Progress, Range
from topicwire.pipeline.kafka.polling import Headers, all_headers, offset_of, partition_of
from topicwire.pipeline.reading.articles import Article, Reading, Reason, Unreadable
from topicwire.pipeline.reading.messages import ArticleReader

_SKIPPED = Unreadable(Reason.SKIPPED, "an operator stepped over it")
_SLICE = 256


class Outcome(msgspec.Struct, gc=False):
    """`reading` is None for a tombstone. An article has an `assignment` once it has been through the operator."""

    message: Message
    partition: int
    offset: int
    headers: Headers | None
    reading: Reading | None
    already_learned: bool
    assignment: Assignment | None = None


def in_slices[T](items: list[T]) -> Iterator[list[T]]:
    """Few enough to stay in the processor's cache from one pass over them to the next."""
    return (items[start : start + _SLICE] for start in range(0, len(items), _SLICE))


def parse_messages(messages: list[Message], reader: ArticleReader, progress: Progress) -> list[Outcome]:
    skips = set(progress.skips)
    outcomes: list[Outcome] = []
    for part in in_slices(messages):
        partitions, offsets, headers = list(map(partition_of, part)), list(map(offset_of, part)), all_headers(part)
        values: list[bytes | Unreadable | None] = list(map(Message.value, part))
        if skips:
            values = [_SKIPPED if (p, o) in skips else v for p, o, v in zip(partitions, offsets, values, strict=True)]
        learned: Iterator[bool] = repeat(False)
        if progress.learned_below or any(headers):
            learned = map(_is_learned, repeat(progress), partitions, offsets, headers)
        outcomes += map(
            Outcome, part, partitions, offsets, headers, _read(values, headers, reader), learned, strict=False
        )
    return outcomes


def _read(
    values: list[bytes | Unreadable | None], headers: list[Headers | None], reader: ArticleReader
) -> Sequence[Reading | None]:
    """A tombstone or a skipped message stays what it is."""
    if set(map(type, values)) == {bytes}:
        return reader.read_all(cast(list[bytes], values), headers)
    present = [(value, own) for value, own in zip(values, headers, strict=True) if isinstance(value, bytes)]
    readings = iter(reader.read_all([value for value, _ in present], [own for _, own in present]))
    return [next(readings) if isinstance(value, bytes) else value for value in values]


def _is_learned(progress: Progress, partition: int, offset: int, headers: Headers | None) -> bool:
    return bool(
        (headers and was_learned(headers)) or (progress.learned_below and progress.has_learned(partition, offset))
    )


def assign_topics(outcomes: list[Outcome], operator: TopicOperator, *, learn: bool, all_topics: bool = False) -> None:
    articles = [outcome for outcome in outcomes if type(outcome.reading) is Article]
    fresh = [outcome for outcome in articles if not outcome.already_learned] if learn else []
    familiar = [outcome for outcome in articles if outcome.already_learned] if learn else articles
    for chosen, is_fresh in ((fresh, True), (familiar, False)):
        readings = cast(list[Article], [outcome.reading for outcome in chosen])
        assignments = assign(operator, readings, learn=is_fresh, all_topics=all_topics)
        for outcome, assignment in zip(chosen, assignments, strict=True):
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
