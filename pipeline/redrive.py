"""`topicwire redrive`: moves dead letters back to the input topic, each exactly once."""

from contextlib import closing

from confluent_kafka import Message

from topicwire.pipeline import dead_letters
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.interventions import talking_to
from topicwire.pipeline.kafka.cluster import Cluster, positions
from topicwire.pipeline.kafka.polling import headers_of, offset_of
from topicwire.pipeline.kafka.range_reader import RangeReader
from topicwire.pipeline.kafka.writer import ANY_PARTITION, GroupOffsets, Outgoing, Writer
from topicwire.pipeline.logs import log

_OFFSETS_PER_TRANSACTION = 500


def redrive_dead_letters(cluster: Cluster) -> None:
    """The group's offsets, committed with the copies, mark what was moved. Those letters are then deleted."""
    names = cluster.settings
    topic, group = names.dead_letter_topic, f"{names.pipeline_id}-redrive"
    moved = kept = 0
    with talking_to(cluster):
        shape = cluster.describe(topic)
        if shape is None:
            raise UserError(f"the dead-letter topic {topic!r} does not exist", "Give the options that the service has.")
        writer = Writer(cluster, group, [names.input_topic, topic], 60)
        writer.fence()
        partitions = range(shape.partitions)
        first, done = cluster.first_offsets(topic, partitions), cluster.group_offsets(group, topic)
        # Letters that die again land beyond these ends, and wait for the next redrive.
        ends = cluster.end_offsets(topic, partitions, committed=True)
        with (
            closing(RangeReader(cluster, topic)) as letters,
            closing(_Returner(cluster)) as returner,
            closing(cluster.consumer({"group.id": group})) as member,
        ):
            for partition, end in ends.items():
                for start in range(max(first[partition], done.get(partition, 0)), end, _OFFSETS_PER_TRANSACTION):
                    stop = min(end, start + _OFFSETS_PER_TRANSACTION)
                    batch = letters.read(shape.id, [(partition, start, stop)])
                    offsets = GroupOffsets(positions(topic, {partition: stop}), member.consumer_group_metadata())
                    count = returner.send(writer, batch, offsets)
                    moved, kept = moved + count, kept + len(batch) - count
        cluster.delete_below(topic, ends)
    log.info("Moved %d dead letters back to %s. %d stay in %s.", moved, names.input_topic, kept, topic)


class _Returner:
    def __init__(self, cluster: Cluster) -> None:
        self._names = cluster.settings
        self._input = cluster.input_shape()
        self._originals = RangeReader(cluster, self._names.input_topic)

    def send(self, writer: Writer, letters: list[Message], offsets: GroupOffsets) -> int:
        """Return how many went back. One that cannot is written to the dead-letter topic again."""
        records = [self._returned(letter) for letter in letters]

        def keep(index: int, refusal: str) -> Outgoing:
            if records[index].topic == self._names.dead_letter_topic:
                raise UserError(f"a dead letter cannot be kept: {refusal}", "Raise that topic's max.message.bytes.")
            records[index] = self._kept(letters[index], f"the input topic refuses it: {refusal}")
            return records[index]

        writer.commit(records, offsets=offsets, stand_in=keep)
        return sum(record.topic == self._names.input_topic for record in records)

    def _returned(self, letter: Message) -> Outgoing:
        described = {name: value or b"" for name, value in headers_of(letter) or ()}
        if described.get(dead_letters.SOURCE_TOPIC) != self._names.input_topic.encode():
            return self._kept(letter, "it is not from this input topic")
        partition, offset = int(described[dead_letters.SOURCE_PARTITION]), int(described[dead_letters.SOURCE_OFFSET])
        partition_exists, message = partition < self._input.partitions, letter
        if dead_letters.MINIMAL in described:
            found = self._originals.read(self._input.id, [(partition, offset, offset + 1)]) if partition_exists else []
            if not found:
                return self._kept(letter, "its bytes have expired from the input topic")
            message = found[0]
        headers = dead_letters.senders_own(headers_of(message))
        if dead_letters.LEARNED in described:
            headers.append((dead_letters.LEARNED, "true"))
        target = partition if partition_exists else ANY_PARTITION
        return Outgoing(self._names.input_topic, message.value(), message.key(), target, headers)

    def _kept(self, letter: Message, why: str) -> Outgoing:
        log.warning("The dead letter at offset %d stays: %s.", offset_of(letter), why)
        return Outgoing(self._names.dead_letter_topic, letter.value(), letter.key(), ANY_PARTITION, headers_of(letter))

    def close(self) -> None:
        self._originals.close()
