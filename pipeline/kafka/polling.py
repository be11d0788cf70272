"""What every reader does with a consumer: take what has arrived, and sort messages from events."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import cast

from confluent_kafka import Consumer, KafkaError, KafkaException, Message

from topicwire.pipeline.journal import Offsets

Headers = list[tuple[str, str | bytes | None]]

POLL_SECONDS = 0.2
_MISPLACED = {
    KafkaError._AUTO_OFFSET_RESET,
    KafkaError.OFFSET_OUT_OF_RANGE,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError.UNKNOWN_TOPIC_ID,
    KafkaError._UNKNOWN_PARTITION,
    KafkaError._UNKNOWN_TOPIC,
}
# The client reconnects by itself. Any other error might mean that it has passed over a message.
_PASSING = {KafkaError._TRANSPORT, KafkaError._ALL_BROKERS_DOWN, KafkaError._RESOLVE, KafkaError._TIMED_OUT}


# Only an event can lack these.
partition_of = cast(Callable[[Message], int], Message.partition)
offset_of = cast(Callable[[Message], int], Message.offset)
_headers_of = cast(Callable[[Message], Headers | None], Message.headers)


def headers_of(message: Message) -> Headers | None:
    try:
        return _headers_of(message)
    except UnicodeDecodeError, SystemError:
        # The client cannot present any header of a message if one's name is not UTF-8.
        return None


def all_headers(messages: list[Message]) -> list[Headers | None]:
    try:
        return list(map(_headers_of, messages))
    except UnicodeDecodeError, SystemError:
        return list(map(headers_of, messages))


@dataclass
class Arrivals:
    """`next_offsets` also steps over the gaps that compaction and transaction markers leave at a partition's end."""

    by_partition: dict[int, list[Message]] = field(default_factory=dict)
    next_offsets: Offsets = field(default_factory=dict)
    at_end: dict[int, bool] = field(default_factory=dict)
    # A position lies outside what its partition holds, or the topic has gone.
    misplaced: bool = False

    def messages(self) -> list[Message]:
        return [message for messages in self.by_partition.values() for message in messages]


def sort_arrivals(events: Iterable[Message]) -> Arrivals:
    arrivals = Arrivals()
    ends: Offsets = {}
    for event in events:
        error = event.error()
        if error is None:
            arrivals.by_partition.setdefault(partition_of(event), []).append(event)
        elif error.code() == KafkaError._PARTITION_EOF:
            ends[partition_of(event)] = offset_of(event)
        elif error.code() in _MISPLACED:
            arrivals.misplaced = True
        elif error.code() not in _PASSING:
            raise KafkaException(error)
    past_last = {partition: offset_of(messages[-1]) + 1 for partition, messages in arrivals.by_partition.items()}
    for partition in past_last.keys() | ends.keys():
        arrivals.at_end[partition] = ends.get(partition, -1) >= past_last.get(partition, 0)
        arrivals.next_offsets[partition] = max(ends.get(partition, 0), past_last.get(partition, 0))
    return arrivals


def poll_arrivals(consumer: Consumer, limit: int, timeout: float = POLL_SECONDS) -> Arrivals:
    """Wait for one message only: `consume` alone would sit out its timeout to fill the batch."""
    first = consumer.poll(timeout)
    if first is None:
        return Arrivals()
    return sort_arrivals([first, *(consumer.consume(limit - 1, 0) if limit > 1 else ())])
