"""Sends edits to a service, and waits for its answer in the journal."""

import time
from contextlib import closing

from confluent_kafka import KafkaError, KafkaException, Message

from topicwire.operators import EditError
from topicwire.operators.edits import Edit
from topicwire.pipeline.editing.requests import EditRequest, encode_request
from topicwire.pipeline.editing.standing_in import OnlyLeaderCanError, stand_in
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.journal import Checkpoint, Edited, RequestPosition
from topicwire.pipeline.kafka.cluster import Cluster, talking_to
from topicwire.pipeline.kafka.log_reader import JournalReader
from topicwire.pipeline.kafka.polling import POLL_SECONDS, offset_of
from topicwire.pipeline.kafka.properties import Kind, load_properties
from topicwire.pipeline.service.state import ServiceState
from topicwire.pipeline.settings import KafkaSettings, ServiceLocation, flag_name
from topicwire.pipeline.state import State, require_newest
from topicwire.pipeline.store import SnapshotName, Store

_ANSWER_SECONDS = 60
_SNAPSHOT_SECONDS = 60
_DELIVERY_SECONDS = 15
_WAITING = "The edit waits in Kafka, and the next leader makes or refuses it before its first article: see its log."


def send_to_service(store: Store, state: ServiceState, location: ServiceLocation, edits: list[Edit]) -> State:
    """Returns the edited state. A refusal raises `EditError`."""
    cluster = _cluster_of(state.checkpoint, location)
    with talking_to(cluster), closing(JournalReader(cluster)) as journal:
        if cluster.owner() != state.checkpoint.owner:
            raise UserError(f"--state {store.url} belongs to a pipeline on other brokers", "Check --brokers.")
        journal.start_at(journal.end_offset(committed=True))
        request = _produce(cluster, EditRequest(state.lineage, edits))
        if not cluster.group_size(cluster.settings.election_group):
            try:
                stand_in(cluster, store, state)
            except OnlyLeaderCanError as error:
                raise UserError(f"the service is stopped, and {error}", _WAITING) from error
        journal_offset = _await_answer(journal, request)
    return _await_snapshot(store, SnapshotName(state.generation, journal_offset))


def _cluster_of(checkpoint: Checkpoint, location: ServiceLocation) -> Cluster:
    owner, address = checkpoint.owner, checkpoint.address
    topics = {"input_topic": owner.input_topic, "output_topic": address.output_topic}
    for option, saved in topics.items():
        if getattr(location, option) not in ("", saved):
            raise UserError(f"the service's {flag_name(option)} is {saved!r}", "Check --state, or leave that out.")
    properties = load_properties(location.kafka_config)
    # A login goes to the brokers that it was given with.
    brokers = location.brokers or properties.of(Kind.ADMIN).get("bootstrap.servers") or address.brokers
    names = KafkaSettings(brokers=brokers, journal_topic=owner.journal_topic, edits_topic=address.edits_topic, **topics)
    return Cluster(names, properties)


def _produce(cluster: Cluster, request: EditRequest) -> RequestPosition:
    topic_id = cluster.edits_shape().id
    reports: list[tuple[KafkaError | None, Message]] = []
    producer = cluster.producer({"enable.idempotence": True, "message.timeout.ms": _DELIVERY_SECONDS * 1000})
    producer.produce(
        cluster.settings.edits_topic, encode_request(request), None, 0, lambda *report: reports.append(report)
    )
    producer.flush()
    [(error, message)] = reports
    if error:
        raise KafkaException(error)
    return RequestPosition(topic_id, offset_of(message))


def _await_answer(journal: JournalReader, request: RequestPosition) -> int:
    deadline = time.monotonic() + _ANSWER_SECONDS
    while time.monotonic() < deadline:
        for offset, entry in journal.arrived(POLL_SECONDS):
            if isinstance(entry, Edited) and entry.request == request:
                if entry.refusal:
                    raise EditError(entry.refusal)
                return offset
    raise UserError(f"the service has not answered for {_ANSWER_SECONDS} s", _WAITING)


def _await_snapshot(store: Store, name: SnapshotName) -> State:
    deadline = time.monotonic() + _SNAPSHOT_SECONDS
    while not any(stored.name >= name for stored in store.snapshots()):
        if time.monotonic() > deadline:
            raise UserError(
                "the leader has made the edit, but has stored no snapshot of it yet",
                "Label workers and `edit list` will see it once the leader can write to the store.",
            )
        time.sleep(POLL_SECONDS)
    return require_newest(store)
