"""Reads the committed records of a single-partition topic in order: the journal, or the edits."""

from collections import deque
from collections.abc import Callable, Iterator

from confluent_kafka import Message

from topicwire.pipeline.errors import RecoveryNeededError
from topicwire.pipeline.journal import Entry, decode_entry
from topicwire.pipeline.kafka.cluster import Cluster, positions
from topicwire.pipeline.kafka.polling import POLL_SECONDS, offset_of, poll_arrivals


class LogReader[Item]:
    """`decode` is given a record's value and offset."""

    def __init__(self, cluster: Cluster, topic: str, decode: Callable[[bytes, int], Item]) -> None:
        self._cluster, self._topic, self._decode = cluster, topic, decode
        self._consumer = cluster.consumer()
        self._pending: deque[Message] = deque()
        self._fetched_to = 0

    def first_offset(self) -> int:
        return self._cluster.first_offsets(self._topic, [0])[0]

    def end_offset(self, *, committed: bool = False) -> int:
        return self._cluster.end_offsets(self._topic, [0], committed=committed)[0]

    def start_at(self, offset: int) -> None:
        self._consumer.assign(positions(self._topic, {0: offset}))
        self._pending.clear()
        self._fetched_to = offset

    def arrived(self, timeout: float) -> Iterator[tuple[int, Item]]:
        """The records that are here, or come within `timeout`, each with its offset."""
        self._fetch(0 if self._pending else timeout)
        while self._pending:
            yield self._next()

    def until(self, end: int) -> Iterator[tuple[int, Item]]:
        """Every record below `end`, waiting for any transaction that is open there."""
        while True:
            while self._pending and offset_of(self._pending[0]) < end:
                yield self._next()
            if self._fetched_to >= end:
                return
            self._fetch(POLL_SECONDS)

    def _next(self) -> tuple[int, Item]:
        message = self._pending.popleft()
        return offset_of(message), self._decode(message.value() or b"", offset_of(message))

    def _fetch(self, timeout: float) -> None:
        arrivals = poll_arrivals(self._consumer, 100, timeout)
        if arrivals.misplaced:
            raise RecoveryNeededError(f"{self._topic} no longer holds this replica's position")
        self._pending.extend(arrivals.messages())
        self._fetched_to = arrivals.next_offsets.get(0, self._fetched_to)

    def close(self) -> None:
        self._consumer.close()


class JournalReader(LogReader[Entry]):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster, cluster.settings.journal_topic, decode_entry)
