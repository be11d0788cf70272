"""Reads past offset ranges of a topic again, in bounded memory, leaving out whatever Kafka no longer holds."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from confluent_kafka import Message, TopicPartition

from topicwire.pipeline.journal import Offsets, Range
from topicwire.pipeline.kafka.cluster import Cluster
from topicwire.pipeline.kafka.polling import offset_of, poll_arrivals

_POLL_LIMIT = 2000
_SCAN_OFFSETS = 500
_MAX_BUFFERED_BYTES = 64 << 20
_MESSAGE_OVERHEAD_BYTES = 200
_SEEK_BEYOND_OFFSETS = 10_000
_PATIENCE_SECONDS = 1


@dataclass
class _Lane:
    """One partition: everything from `start` up to `reached` that still exists is in `buffer`."""

    start: int
    reached: int
    buffer: deque[Message] = field(default_factory=deque)
    buffered_bytes: int = 0
    fetching: bool = False


def _size(message: Message) -> int:
    return len(message) + _MESSAGE_OVERHEAD_BYTES


class RangeReader:
    def __init__(self, cluster: Cluster, topic: str) -> None:
        self._cluster, self._topic = cluster, topic
        self._topic_id = ""
        self._lanes: dict[int, _Lane] = {}
        self._consumer = cluster.consumer()

    def read(self, topic_id: str, ranges: Sequence[Range]) -> list[Message]:
        """Ranges are (partition, first offset, end offset), at most one for each partition."""
        if topic_id != self._topic_id:
            self._topic_id = topic_id
            self._consumer.incremental_unassign(self._consumer.assignment())
            self._lanes.clear()
        if not self._cluster.confirms(self._topic, topic_id, fresh=True):
            return []
        for partition, start, _ in ranges:
            lane = self._lanes.get(partition)
            if lane is None or not lane.start <= start <= lane.reached + _SEEK_BEYOND_OFFSETS:
                self._set_fetching(partition, False)
                self._lanes[partition] = _Lane(start, start)
                self._set_fetching(partition, True)
        return [message for partition, start, end in ranges for message in self._read_range(partition, start, end)]

    def scan(self, topic_id: str, starts: Offsets, ends: Offsets) -> Iterator[tuple[int, int, list[Message]]]:
        """Yield a partition, an offset, and the messages before it that were not yielded yet."""
        for partition, end in ends.items():
            position = starts[partition]
            while position < end:
                stop = min(end, position + _SCAN_OFFSETS)
                yield partition, stop, self.read(topic_id, [(partition, position, stop)])
                position = max(stop, min(end - 1, self._next_held(partition)))

    def _next_held(self, partition: int) -> int:
        """Compaction can leave millions of offsets with nothing at them."""
        lane = self._lanes.get(partition, _Lane(0, 0))
        return offset_of(lane.buffer[0]) if lane.buffer else lane.reached

    def _read_range(self, partition: int, start: int, end: int) -> list[Message]:
        lane = self._lanes[partition]
        waiting_since = time.monotonic()
        while lane.reached < end:
            self._set_fetching(partition, True)
            misplaced = self._fill(partition)
            if misplaced or time.monotonic() - waiting_since > _PATIENCE_SECONDS:
                if not self._step_over_deleted(partition, end):
                    break
                waiting_since = time.monotonic()
        messages = []
        while lane.buffer and offset_of(lane.buffer[0]) < end:
            messages.append(lane.buffer.popleft())
        lane.buffered_bytes -= sum(map(_size, messages))
        lane.start = end
        return [message for message in messages if offset_of(message) >= start]

    def _fill(self, needed: int) -> bool:
        arrivals = poll_arrivals(self._consumer, _POLL_LIMIT)
        for partition, next_offset in arrivals.next_offsets.items():
            lane, messages = self._lanes[partition], arrivals.by_partition.get(partition, [])
            lane.buffer.extend(messages)
            lane.buffered_bytes += sum(map(_size, messages))
            lane.reached = next_offset
            if partition != needed and lane.buffered_bytes > _MAX_BUFFERED_BYTES / len(self._lanes):
                self._set_fetching(partition, False)
        return arrivals.misplaced

    def _step_over_deleted(self, partition: int, end: int) -> bool:
        """Return whether more of the range can still arrive."""
        if not self._cluster.confirms(self._topic, self._topic_id, fresh=True):
            return False
        lane = self._lanes[partition]
        first = self._cluster.first_offsets(self._topic, [partition])[partition]
        if first > lane.reached:
            self._set_fetching(partition, False)
            lane.reached = first
        return lane.reached < min(end, self._cluster.end_offsets(self._topic, [partition])[partition])

    def _set_fetching(self, partition: int, fetching: bool) -> None:
        lane = self._lanes.get(partition)
        if lane and lane.fetching != fetching:
            lane.fetching = fetching
            change = self._consumer.incremental_assign if fetching else self._consumer.incremental_unassign
            change([TopicPartition(self._topic, partition, lane.reached)])

    def close(self) -> None:
        self._consumer.close()
