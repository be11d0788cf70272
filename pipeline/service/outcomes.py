"""What becomes of each input message. Live batches and replays both go through here, so they cannot differ."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import cast

import msgspec
from confluent_kafka import Message

from topicwire.operators import Assignment, TopicOperator
from topicwire.pipeline.assigning import assign
from topicwire.pipeline.dead_letters import was_learned
from topicwire.pipeline.journal import Batch, Progress, Range
from topicwire.pipeline.kafka.polling import Headers, all_headers, offset_of, partition_of
from topicwire.pipeline.reading.articles import (
    NAMELESS_DELETION,
    Article,
    Deletion,
    Reading,
    Reason,
    Tombstone,
    Unreadable,
)
from topicwire.pipeline.reading.messages import ArticleReader, key_text
from topicwire.pipeline.state import State

_SKIPPED = Unreadable(Reason.SKIPPED, "an operator stepped over it")
_SLICE = 256


class Outcome(msgspec.Struct, gc=False):
    """A message and what it was read as. An article has an `assignment` once it has been through the operator."""

    message: Message
    partition: int
    offset: int
    headers: Headers | None
    reading: Reading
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
        readings = map(_completed, _read(values, headers, reader), part, repeat(reader), strict=False)
        outcomes += map(Outcome, part, partitions, offsets, headers, readings, learned, strict=False)
    return outcomes


def _read(
    values: list[bytes | Unreadable | None], headers: list[Headers | None], reader: ArticleReader
) -> Sequence[Reading]:
    """A reading for each value. None is a tombstone, and a skipped message stays unread."""
    if set(map(type, values)) == {bytes}:
        return reader.read_all(cast(list[bytes], values), headers)
    present = [(value, own) for value, own in zip(values, headers, strict=True) if isinstance(value, bytes)]
    readings = iter(reader.read_all([value for value, _ in present], [own for _, own in present]))
    return [next(readings) if isinstance(value, bytes) else value or Tombstone(None) for value in values]


def _completed(reading: Reading, message: Message, reader: ArticleReader) -> Reading:
    """Give an article its message's timestamp and key, and a deletion the id in its key."""
    if type(reading) is Article:
        if (milliseconds := message.timestamp()[1]) > 0:
            reading.sent_at = milliseconds / 1000
        if (key := message.key()) and key_text(key) != reading.id:
            reading.key = reader.name_in_key(key)
    elif isinstance(reading, Deletion) and not reading.id:
        reading.id = reader.deleted_id(reading, message.key())
        if not (reading.id or isinstance(reading, Tombstone)):
            return NAMELESS_DELETION
    return reading


def _is_learned(progress: Progress, partition: int, offset: int, headers: Headers | None) -> bool:
    return bool(
        (headers and was_learned(headers)) or (progress.learned_below and progress.has_learned(partition, offset))
    )


def assign_topics(outcomes: list[Outcome], state: State, *, learn: bool, all_topics: bool = False) -> None:
    """Give each article its assignment. The model learns only the articles and deletions that it has not had."""
    inputs = [outcome for outcome in outcomes if isinstance(outcome.reading, (Article, Deletion))]
    if learn:
        _assign([outcome for outcome in inputs if not outcome.already_learned], state, True, all_topics)
    _assign([outcome for outcome in inputs if outcome.already_learned or not learn], state, False, all_topics)


def _assign(inputs: list[Outcome], state: State, learn: bool, all_topics: bool) -> None:
    readings = cast(list[Article | Deletion], [outcome.reading for outcome in inputs])
    assignments = assign(state.operator, readings, learn=learn, all_topics=all_topics)
    articles = [outcome for outcome in inputs if type(outcome.reading) is Article]
    for outcome, assignment in zip(articles, assignments, strict=True):
        outcome.assignment = assignment
    if learn:
        state.calendar.note_batch(cast(list[Article], [outcome.reading for outcome in articles]), assignments)


def batch_entry(outcomes: list[Outcome], progress: Progress, operator: TopicOperator, left_out: list[Range]) -> Batch:
    """The journal's entry for a batch that the operator has just learned."""
    return Batch(
        _ranges_of(outcomes),
        progress,
        operator.articles,
        operator.next_topic_id,
        checksum_of(outcomes),
        left_out,
        operator.next_story_id,
    )


def _ranges_of(outcomes: list[Outcome]) -> list[Range]:
    """A batch holds each partition's messages together and in order."""
    first = {outcome.partition: outcome.offset for outcome in reversed(outcomes)}
    last = {outcome.partition: outcome.offset for outcome in outcomes}
    return [(partition, first[partition], offset + 1) for partition, offset in last.items()]


def checksum_of(outcomes: list[Outcome]) -> int:
    """A checksum of the assignments, for a replay to compare. It leaves out `topics`, which --all-topics changes."""
    covered = [(item.tokens, item.fit, item.story) for outcome in outcomes if (item := outcome.assignment)]
    return zlib.crc32(msgspec.msgpack.encode(covered))
