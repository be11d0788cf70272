"""Finds what has become of dead letters' articles further on in the input, so that `redrive` undoes none of it."""

from collections import defaultdict
from collections.abc import Iterator
from operator import call
from typing import NamedTuple

from confluent_kafka import Message
from confluent_kafka.admin import OffsetSpec

from topicwire.pipeline.journal import Offsets
from topicwire.pipeline.kafka.cluster import Cluster, is_compacted
from topicwire.pipeline.kafka.polling import all_headers, offset_of
from topicwire.pipeline.kafka.range_reader import RangeReader
from topicwire.pipeline.reading.articles import Deletion, Reason, Unreadable
from topicwire.pipeline.reading.decoding import Decoded
from topicwire.pipeline.reading.envelopes import open_envelopes
from topicwire.pipeline.reading.parts import find_id
from topicwire.pipeline.registry.reader import make_reader, open_registry
from topicwire.pipeline.settings import FieldSettings

# What becomes of a message with a schema when the registry is not the service's, or none is named.
_UNDECODED = {Reason.NOT_UTF8, Reason.INVALID_MSGPACK, Reason.INVALID_SCHEMA_DATA}
_NEEDS_REGISTRY = "a later message may be its delete event, and needs the service's --schema-registry"
_NEEDS_ID_FIELD = "a later delete event may be its own, and needs --id-field to tell"

# A partition and an offset of the input.
Position = tuple[int, int]
# An article's id, or a key in one partition. None stands for every message without a key.
_Name = str | tuple[int, bytes] | None
# The offset and the timestamp of the last such message in each partition.
_Marks = defaultdict[_Name, dict[int, tuple[int, int]]]


class _Letter(NamedTuple):
    key: _Name
    id: str | None


class Takedowns:
    """Is given each dead letter, looks ahead once, and then answers for each."""

    def __init__(self, cluster: Cluster, fields: FieldSettings) -> None:
        self._cluster, self._topic, self._fields = cluster, cluster.settings.input_topic, fields
        self._reader = make_reader(fields, open_registry(cluster.settings.schema_registry, cluster.properties, call))
        self._is_compacted = is_compacted(cluster.topic_config(self._topic))
        self._letters: dict[Position, _Letter] = {}
        # A dead letter's own timestamp is when it died, so these come from the input.
        self._sent_at: dict[Position, int] = {}
        self._names: set[_Name] = set()
        self._dead_values: set[int] = set()
        # Tombstones, delete events that have only a key, and whatever compaction would keep in a letter's place.
        self._superseding: _Marks = defaultdict(dict)
        self._named_deletions: _Marks = defaultdict(dict)
        self._nameless_deletions: _Marks = defaultdict(dict)
        self._undecoded: _Marks = defaultdict(dict)

    def add(self, position: Position, original: Message) -> None:
        (item,) = self._decode([original])
        identifier = find_id(open_envelopes(item), self._fields.id_field).value if isinstance(item, dict) else None
        letter = self._letters[position] = _Letter(_key_of(position[0], original), identifier or None)
        self._names.update(letter if letter.id else [letter.key])
        self._dead_values.add(hash(original.value()))

    def look_ahead(self, source: RangeReader) -> None:
        if not self._letters:
            return
        cluster, shape = self._cluster, self._cluster.input_shape()
        ends = cluster.end_offsets(self._topic, range(shape.partitions), committed=True)
        oldest: Offsets = dict(sorted(self._letters, reverse=True))
        self._note_all(source.scan(shape.id, oldest, {partition: ends[partition] for partition in oldest}))
        # Without keys, an article and its delete event are seldom in one partition.
        since = min(self._sent_at.get(position, 0) for position in self._letters)
        starts = cluster.offsets(self._topic, ends, OffsetSpec.for_timestamp(max(0, since)), committed=True)
        unread = {partition: end for partition, end in (ends | oldest).items() if starts[partition] >= 0}
        self._note_all(source.scan(shape.id, starts, unread))

    def is_superseded(self, position: Position) -> bool:
        """Taken down or, on a compacted input, replaced."""
        if (letter := self._letters.get(position)) is None:
            return False
        if self._follows(position, self._superseding, letter.key):
            return True
        if letter.id:
            return self._follows(position, self._named_deletions, letter.id)
        return letter.key is not None and self._follows(position, self._named_deletions, letter.key)

    def doubt(self, position: Position) -> str | None:
        """Why it cannot be told whether the article was taken down, if it cannot."""
        if (letter := self._letters.get(position)) is None:
            return None
        if self._follows(position, self._undecoded, letter.key):
            return _NEEDS_REGISTRY
        # Under one key, two ids are two articles of one sender, or else the ids of two events about one article.
        is_ambiguous = not self._fields.id_field and self._follows(position, self._named_deletions, letter.key)
        return (
            _NEEDS_ID_FIELD if is_ambiguous or self._follows(position, self._nameless_deletions, letter.key) else None
        )

    def _follows(self, position: Position, marks: _Marks, name: _Name) -> bool:
        """Between partitions only timestamps can tell. A tie, or an original that has expired, counts as yes."""
        return any(
            offset > position[1] if partition == position[0] else timestamp >= self._sent_at.get(position, -1)
            for partition, (offset, timestamp) in marks.get(name, {}).items()
        )

    def _decode(self, messages: list[Message]) -> list[Decoded]:
        return self._reader.decode_all([message.value() or b"" for message in messages], all_headers(messages))

    def _note_all(self, scan: Iterator[tuple[int, int, list[Message]]]) -> None:
        for partition, _, messages in scan:
            for message, item in zip(messages, self._decode(messages), strict=True):
                offset, timestamp = offset_of(message), message.timestamp()[1]
                if (partition, offset) in self._letters:
                    self._sent_at[partition, offset] = timestamp
                for marks, name in self._marks_for(_key_of(partition, message), message, item):
                    if name in self._names:
                        last_offset, latest = marks[name].get(partition, (offset, timestamp))
                        marks[name][partition] = max(offset, last_offset), max(timestamp, latest)

    def _marks_for(self, key: _Name, message: Message, item: Decoded) -> Iterator[tuple[_Marks, _Name]]:
        value = message.value()
        # Reading an article's text, which may be HTML, would cost far more than all the rest.
        reading = self._reader.search(item) if isinstance(item, dict) and open_envelopes(item).is_deletion else item
        if key and (self._is_compacted or value is None or (isinstance(reading, Deletion) and not reading.id)):
            yield self._superseding, key
        # One that is a dead letter itself goes back too, and still comes last.
        is_unexplained = value is not None and hash(value) not in self._dead_values
        if isinstance(reading, Deletion):
            if identifier := self._reader.deleted_id(reading, message.key()):
                yield from ((self._named_deletions, name) for name in (identifier, key) if name)
            elif is_unexplained:
                yield self._nameless_deletions, key
        elif is_unexplained and isinstance(reading, Unreadable) and reading.reason in _UNDECODED:
            yield self._undecoded, key


def _key_of(partition: int, message: Message) -> _Name:
    key = message.key()
    return None if key is None else (partition, key)
