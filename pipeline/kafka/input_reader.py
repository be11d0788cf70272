"""The leader's reading of the input, from explicit offsets, through expiry, new partitions and a recreated topic."""

from confluent_kafka import Message
from msgspec.structs import replace

from topicwire.pipeline.journal import Offsets, Progress
from topicwire.pipeline.kafka.cluster import Cluster, Shape, positions
from topicwire.pipeline.kafka.polling import poll_arrivals
from topicwire.pipeline.logs import log
from topicwire.pipeline.metrics import INPUT_RESETS, LOST_OFFSETS


def past_expiry(cluster: Cluster, offsets: Offsets) -> Offsets:
    """Move each position that Kafka has already deleted to its partition's first offset, and count the loss."""
    first = cluster.first_offsets(cluster.settings.input_topic, offsets)
    for partition, offset in offsets.items():
        if offset < first[partition]:
            LOST_OFFSETS.inc(first[partition] - offset)
            log.error(
                "Input was lost: offsets %d to %d of partition %d expired before they were read. "
                "Going on from the earliest; raise the input topic's retention.",
                offset,
                first[partition] - 1,
                partition,
            )
    return {partition: max(offset, first[partition]) for partition, offset in offsets.items()}


class InputReader:
    """`progress` is the position after everything that `take` has returned."""

    def __init__(self, cluster: Cluster, progress: Progress) -> None:
        self.progress = progress
        self._cluster = cluster
        self._topic = cluster.settings.input_topic
        self._shape: Shape | None = None
        self._at_end: dict[int, bool] = {}
        self._consumer = cluster.consumer()

    @property
    def caught_up(self) -> bool:
        return self._shape is not None and all(self._at_end.values())

    def group_metadata(self) -> object:
        return self._consumer.consumer_group_metadata()

    def take(self, limit: int) -> list[Message]:
        """Messages grouped by partition. A call that had to find its place again returns none."""
        if self._shape is not None:
            arrivals = poll_arrivals(self._consumer, limit)
            same = self._cluster.confirms(self._topic, self._shape.id, fresh=bool(arrivals.by_partition))
            if same and not arrivals.misplaced and self._cluster.recent_shape(self._topic) == self._shape:
                self._at_end |= arrivals.at_end
                if arrivals.next_offsets:
                    self.progress = self.progress.read_to(arrivals.next_offsets)
                return arrivals.messages()
        self._find_place()
        return []

    def jump_to(self, offsets: Offsets) -> None:
        self.progress = self.progress.moved_to(offsets)
        self._shape = None

    def _find_place(self) -> None:
        shape, progress = self._cluster.input_shape(), self.progress
        if shape.id != progress.input_id:
            INPUT_RESETS.labels("recreated").inc()
            log.error("The input topic was deleted and created again. What was unread is lost; reading the new one.")
            progress = Progress(shape.id, {})
        added = [partition for partition in range(shape.partitions) if partition not in progress.next_offsets]
        if added and progress.next_offsets:
            log.info("The input topic has %d new partitions. Reading them from the start.", len(added))
        offsets = past_expiry(self._cluster, progress.next_offsets) | self._cluster.first_offsets(self._topic, added)
        for partition, end in self._cluster.end_offsets(self._topic, offsets).items():
            if offsets[partition] > end:
                INPUT_RESETS.labels("truncated").inc()
                log.error("Input partition %d has shrunk from offset %d to %d.", partition, offsets[partition], end)
                offsets[partition] = end
        self._consumer.assign(positions(self._topic, offsets))
        self.progress, self._shape = replace(progress, next_offsets=offsets), shape
        self._at_end = dict.fromkeys(offsets, False)

    def close(self) -> None:
        self._consumer.close()
