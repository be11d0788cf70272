"""The compacted Kafka topic that says what each topic id means."""

import re
from contextlib import closing

import msgspec

from topicwire.operators import CatalogueEntry, TopicOperator
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.kafka.cluster import Cluster
from topicwire.pipeline.kafka.range_reader import RangeReader
from topicwire.pipeline.kafka.writer import ANY_PARTITION, Outgoing
from topicwire.pipeline.state import State, new_lineage

_KEY = re.compile(rb"[0-9a-f]+:[0-9]+")
_Key = tuple[str, int]


class Catalogue:
    """Make it after fencing the last leader, since it starts from what the Kafka topic holds."""

    def __init__(self, cluster: Cluster, lineage: str) -> None:
        self._cluster, self._topic, self._lineage = cluster, cluster.settings.catalogue_topic, lineage
        self._stored: dict[_Key, CatalogueEntry] | None = self._read()
        self._published = {topic: entry for (model, topic), entry in self._stored.items() if model == lineage}
        self._blocked: frozenset[int] = frozenset()
        self._version: int | None = None
        self.next_topic_id = max(self._published, default=-1) + 1

    def changes(self, state: State) -> list[Outgoing]:
        """Records for the next transaction. If that fails the term ends, so they count as published at once."""
        operator = state.operator
        if operator.catalogue_version == self._version:
            return []
        current = {entry.id: entry for entry in operator.catalogue()}
        # After a rollback or a lossy recovery, the model has never heard of topics that consumers have.
        orphans = [
            operator.without_blocked_words(msgspec.structs.replace(entry, share=0, retired=operator.articles))
            for entry in self._published.values()
            if entry.retired is None and entry.id not in current
        ]
        changed = [entry for entry in current.values() if entry != self._published.get(entry.id)]
        self._published, self._version = current, operator.catalogue_version
        due = self._scrubbed(operator) | {(self._lineage, entry.id): entry for entry in (*orphans, *changed)}
        return [self._record(model, entry) for (model, _), entry in due.items()]

    def _scrubbed(self, operator: TopicOperator) -> dict[_Key, CatalogueEntry]:
        """The Kafka topic also holds entries that the model has forgotten, and those of earlier models."""
        stored, self._stored = self._stored, None
        has_new_blocks, self._blocked = bool(operator.blocked - self._blocked), operator.blocked
        if not has_new_blocks:
            return {}
        stored = self._read() if stored is None else stored
        return {
            key: clean for key, entry in stored.items() if (clean := operator.without_blocked_words(entry)) != entry
        }

    def _record(self, model: str, entry: CatalogueEntry) -> Outgoing:
        value = msgspec.json.encode({"model": model, **msgspec.structs.asdict(entry)})
        return Outgoing(self._topic, value, f"{model}:{entry.id}".encode(), ANY_PARTITION, None)

    def _read(self) -> dict[_Key, CatalogueEntry]:
        cluster, shape = self._cluster, self._cluster.catalogue_shape()
        partitions = range(shape.partitions)
        starts, ends = cluster.first_offsets(self._topic, partitions), cluster.end_offsets(self._topic, partitions)
        newest: dict[bytes, bytes | None] = {}
        with closing(RangeReader(cluster, self._topic)) as reader:
            for _, _, messages in reader.scan(shape.id, starts, ends):
                newest |= {key: m.value() for m in messages if (key := m.key()) and _KEY.fullmatch(key)}
        try:
            entries = {key: msgspec.json.decode(value, type=CatalogueEntry) for key, value in newest.items() if value}
        except msgspec.DecodeError as error:
            raise UserError(
                f"the catalogue topic {self._topic!r} holds something that is no entry ({error})",
                "Delete that Kafka topic, and the service will write it afresh.",
            ) from error
        return {(key.partition(b":")[0].decode(), entry.id): entry for key, entry in entries.items()}


def open_catalogue(cluster: Cluster, state: State) -> Catalogue:
    """A plain state may have gone its own way since this catalogue began from it, so it then gets a new lineage."""
    catalogue = Catalogue(cluster, state.lineage)
    if state.checkpoint is None and catalogue.next_topic_id:
        state.lineage = new_lineage()
        return Catalogue(cluster, state.lineage)
    return catalogue
