"""`topicwire redrive`: moves dead letters back to the input topic, each exactly once."""

from collections import Counter
from contextlib import ExitStack, closing
from typing import NamedTuple

from confluent_kafka import Message

from topicwire.pipeline import dead_letters
from topicwire.pipeline.errors import DeniedError, UserError
from topicwire.pipeline.journal import Offsets
from topicwire.pipeline.kafka.cluster import Cluster, positions, talking_to
from topicwire.pipeline.kafka.polling import headers_of, offset_of
from topicwire.pipeline.kafka.range_reader import RangeReader
from topicwire.pipeline.kafka.writer import ANY_PARTITION, GroupOffsets, Outgoing, Writer
from topicwire.pipeline.logs import log
from topicwire.pipeline.settings import FieldSettings
from topicwire.pipeline.takedowns import Position, Takedowns


def redrive_dead_letters(cluster: Cluster, fields: FieldSettings) -> None:
    try:
        with talking_to(cluster), ExitStack() as resources:
            _Redrive(cluster, fields, resources).run()
    except DeniedError as error:
        names = cluster.settings
        raise UserError(
            "Kafka denied `redrive` access",
            f"Besides the service's ACLs, grant Write on {names.input_topic}, and Read and Delete on "
            f"{names.dead_letter_topic}. Running it again moves nothing twice.",
        ) from error


class _Origin(NamedTuple):
    partition: int
    offset: int
    learned: bool
    minimal: bool

    @property
    def position(self) -> Position:
        return self.partition, self.offset


class _Redrive:
    """The group's offsets, committed with the copies, mark what was moved. Those letters are then deleted."""

    def __init__(self, cluster: Cluster, fields: FieldSettings, resources: ExitStack) -> None:
        self._cluster, self._names = cluster, cluster.settings
        self._topic, self._group = self._names.dead_letter_topic, f"{self._names.pipeline_id}-redrive"
        self._input_shape, self._shape = cluster.input_shape(), cluster.dead_letter_shape()
        self._input = resources.enter_context(closing(RangeReader(cluster, self._names.input_topic)))
        self._letters = resources.enter_context(closing(RangeReader(cluster, self._topic)))
        self._member = resources.enter_context(closing(cluster.consumer({"group.id": self._group})))
        self._writer = Writer(cluster, self._group, [self._names.input_topic, self._topic], 60)
        self._takedowns = Takedowns(cluster, fields)

    def run(self) -> None:
        cluster, partitions = self._cluster, range(self._shape.partitions)
        self._writer.fence()
        first, done = cluster.first_offsets(self._topic, partitions), cluster.group_offsets(self._group, self._topic)
        starts = {partition: max(offset, done.get(partition, 0)) for partition, offset in first.items()}
        # Letters that die again land beyond these ends, and wait for the next redrive.
        ends = cluster.end_offsets(self._topic, partitions, committed=True)
        self._look_ahead(starts, ends)
        fates: Counter[str] = Counter()
        for partition, end, letters in self._letters.scan(self._shape.id, starts, ends):
            current = [letter for letter in letters if not self._is_superseded(letter)]
            fates["dropped"] += len(letters) - len(current)
            fates.update("moved" if moved else "kept" for moved in self._send(current, {partition: end}))
        log.info(
            "Moved %d dead letters back to %s, kept %d, and dropped %d that were taken down or replaced since.",
            *(fates["moved"], self._names.input_topic, fates["kept"], fates["dropped"]),
        )
        cluster.delete_below(self._topic, ends)

    def _look_ahead(self, starts: Offsets, ends: Offsets) -> None:
        for _, _, letters in self._letters.scan(self._shape.id, starts, ends):
            for letter in letters:
                if (origin := self._origin(letter)) and (original := self._original(letter, origin)) is not None:
                    self._takedowns.add(origin.position, original)
        self._takedowns.look_ahead(self._input)

    def _is_superseded(self, letter: Message) -> bool:
        origin = self._origin(letter)
        return origin is not None and self._takedowns.is_superseded(origin.position)

    def _send(self, letters: list[Message], done: Offsets) -> list[bool]:
        """Return which went back. One that cannot is written to the dead-letter topic again."""
        records = [self._returned(letter) for letter in letters]

        def keep(index: int, refusal: str) -> Outgoing:
            if records[index].topic == self._topic:
                raise UserError(f"a dead letter cannot be kept: {refusal}", "Raise that topic's max.message.bytes.")
            records[index] = self._kept(letters[index], f"the input topic refuses it: {refusal}")
            return records[index]

        offsets = GroupOffsets(positions(self._topic, done), self._member.consumer_group_metadata())
        self._writer.commit(records, offsets=offsets, stand_in=keep)
        return [record.topic != self._topic for record in records]

    def _origin(self, letter: Message) -> _Origin | None:
        headers = {name: value or b"" for name, value in headers_of(letter) or ()}
        if headers.get(dead_letters.SOURCE_TOPIC) != self._names.input_topic.encode():
            return None
        partition, offset = int(headers[dead_letters.SOURCE_PARTITION]), int(headers[dead_letters.SOURCE_OFFSET])
        origin = _Origin(partition, offset, dead_letters.LEARNED in headers, dead_letters.MINIMAL in headers)
        return origin if partition < self._input_shape.partitions else None

    def _original(self, letter: Message, origin: _Origin) -> Message | None:
        if not origin.minimal:
            return letter
        found = self._input.read(self._input_shape.id, [(origin.partition, origin.offset, origin.offset + 1)])
        return found[0] if found else None

    def _returned(self, letter: Message) -> Outgoing:
        origin = self._origin(letter)
        if origin is None:
            return self._kept(letter, "it is not from a partition of this input topic")
        message = self._original(letter, origin)
        if message is None:
            return self._kept(letter, "its bytes have expired from the input topic")
        if doubt := self._takedowns.doubt(origin.position):
            return self._kept(letter, doubt)
        headers = dead_letters.senders_own(headers_of(message))
        if origin.learned:
            headers.append((dead_letters.LEARNED, "true"))
        return Outgoing(self._names.input_topic, message.value(), message.key(), origin.partition, headers)

    def _kept(self, letter: Message, why: str) -> Outgoing:
        log.warning("The dead letter at offset %d stays: %s.", offset_of(letter), why)
        return Outgoing(self._topic, letter.value(), letter.key(), ANY_PARTITION, headers_of(letter))
