"""One pipeline's view of a Kafka cluster: its clients, and questions about topics, offsets and groups."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple

from confluent_kafka import (
    Consumer,
    ConsumerGroupTopicPartitions,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic, OffsetSpec, ResourceType

from topicwire.pipeline.errors import DeniedError, RecoveryNeededError, UnavailableError, UserError
from topicwire.pipeline.journal import Offsets, Owner
from topicwire.pipeline.kafka.clients import Clients
from topicwire.pipeline.kafka.permissions import grants_needed
from topicwire.pipeline.kafka.properties import Kind, Properties, load_properties
from topicwire.pipeline.settings import KafkaSettings

REQUEST_SECONDS = 6
DEFAULT_MAX_MESSAGE_BYTES = 1_000_000
# By default, the topics behind groups and transactions need three replicas.
NO_GROUPS_REMEDY = "With fewer than three brokers, set offsets.topic.replication.factor=1 on them."
NO_TRANSACTIONS_REMEDY = (
    "With fewer than three brokers, set transaction.state.log.replication.factor=1 and "
    "transaction.state.log.min.isr=1 on them."
)
_QUICK_CONNECT_SECONDS = 2
_SHAPE_FRESH_SECONDS = 1
_DENIALS = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
}


class Shape(NamedTuple):
    """A topic that is deleted and created again has another id."""

    id: str
    partitions: int


def error_of(exception: KafkaException) -> KafkaError:
    error: KafkaError = exception.args[0]
    return error


class Cluster:
    def __init__(self, settings: KafkaSettings, properties: Properties | None = None) -> None:
        self.properties = properties or load_properties(settings.kafka_config)
        brokers = settings.brokers or self.properties.of(Kind.ADMIN).get("bootstrap.servers")
        if not brokers:
            raise UserError("no Kafka broker is named", "Give --brokers, or bootstrap.servers in --kafka-config.")
        self.settings = replace(settings, brokers=brokers)
        self.clients = Clients(brokers, self.properties)
        self.admin = self.clients.make(Kind.ADMIN, AdminClient, {"allow.auto.create.topics": False})
        self.id = ""
        self._shapes: dict[str, tuple[float, Shape | None]] = {}

    def consumer(self, config: dict[str, Any] | None = None) -> Consumer:
        defaults = {
            # The client wants a group even when partitions are assigned by hand. It is neither joined nor written.
            "group.id": self.settings.pipeline_id,
            # Unused outside a group, but the client refuses a max.poll.interval.ms below it.
            "session.timeout.ms": 1000,
            "isolation.level": "read_committed",
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
            "auto.offset.reset": "error",
            "enable.partition.eof": True,
            "check.crcs": True,
            "fetch.wait.max.ms": 200,
            "fetch.queue.backoff.ms": 10,
            "queued.min.messages": 50_000,
        }
        return self.clients.make(Kind.CONSUMER, Consumer, defaults | (config or {}))

    def producer(self, config: dict[str, Any]) -> Producer:
        return self.clients.make(Kind.PRODUCER, Producer, config)

    def connect(self) -> None:
        """Brokers that refuse the connection are given up on sooner than ones that stay silent."""
        self.admin.poll(0)
        # A refusal is reported once, perhaps already. It may be out of date only if a connection has worked.
        started = time.monotonic() if self.clients.have_connected else 0
        for seconds in (_QUICK_CONNECT_SECONDS, REQUEST_SECONDS):
            with suppress(KafkaException):
                self.id = self.admin.list_topics(self.settings.input_topic, seconds).cluster_id or ""
                self.clients.have_connected = True
                return
            self.admin.poll(0)
            if self.clients.turned_away_since(started):
                break
        raise self.clients.why_not_connected()

    def denial(self, error: KafkaError) -> DeniedError | None:
        if error.code() not in _DENIALS:
            return None
        return DeniedError(f"Kafka denied access: {error.str()}", grants_needed(self.settings))

    def describe(self, topic: str) -> Shape | None:
        """None if there is no such topic."""
        self.admin.poll(0)
        try:
            futures = self.admin.describe_topics(TopicCollection([topic]), request_timeout=REQUEST_SECONDS)
            description = futures[topic].result()
            shape = Shape(str(description.topic_id), len(description.partitions))
        except KafkaException as exception:
            if error_of(exception).code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                raise
            shape = None
        self._shapes[topic] = (time.monotonic(), shape)
        return shape

    def recent_shape(self, topic: str) -> Shape | None:
        """Cheap enough for every batch. The last answer stands while the brokers are away."""
        checked_at, shape = self._shapes.get(topic, (-float("inf"), None))
        if time.monotonic() - checked_at < _SHAPE_FRESH_SECONDS:
            return shape
        try:
            return self.describe(topic)
        except KafkaException:
            if topic not in self._shapes:
                raise
            return shape

    def confirms(self, topic: str, topic_id: str, *, fresh: bool) -> bool:
        """Whether this is still the same topic. A consumer goes on at its old offsets in one that was recreated."""
        shape = self.describe(topic) if fresh else self.recent_shape(topic)
        return shape is not None and shape.id == topic_id

    def input_shape(self) -> Shape:
        return self._existing(
            self.settings.input_topic, "input", "Check --input-topic, or create it with kafka-topics.sh --create."
        )

    def journal_shape(self) -> Shape:
        return self._existing(
            self.settings.journal_topic, "journal", "Give the --output-topic or --journal-topic that the service has."
        )

    def dead_letter_shape(self) -> Shape:
        return self._existing(self.settings.dead_letter_topic, "dead-letter", "Give the options that the service has.")

    def catalogue_shape(self) -> Shape:
        return self._existing(self.settings.catalogue_topic, "catalogue", "Start the service again to create it.")

    def edits_shape(self) -> Shape:
        return self._existing(self.settings.edits_topic, "edits", "Give the options that the service has.")

    def _existing(self, topic: str, kind: str, remedy: str) -> Shape:
        if shape := self.describe(topic):
            return shape
        raise UnavailableError(f"the {kind} topic {topic!r} does not exist on {self.settings.brokers}", remedy)

    def owner(self) -> Owner:
        return Owner(self.id, self.settings.journal_topic, self.journal_shape().id, self.settings.input_topic)

    def topic_config(self, topic: str) -> dict[str, str]:
        """Empty where there is no such topic, or reading it is not allowed."""
        resource = ConfigResource(ResourceType.TOPIC, topic)
        try:
            entries = self.admin.describe_configs([resource], request_timeout=REQUEST_SECONDS)[resource].result()
        except KafkaException as exception:
            if error_of(exception).code() not in {*_DENIALS, KafkaError.UNKNOWN_TOPIC_OR_PART}:
                raise
            return {}
        return {name: entry.value for name, entry in entries.items()}

    def max_message_bytes(self, topic: str) -> int:
        return int(self.topic_config(topic).get("max.message.bytes", DEFAULT_MAX_MESSAGE_BYTES))

    def create_topic(self, topic: str, partitions: int, config: dict[str, str], *, validate_only: bool) -> None:
        wanted = [NewTopic(topic, partitions, config=config)]
        self.admin.create_topics(wanted, request_timeout=30, validate_only=validate_only)[topic].result()

    def offsets(self, topic: str, partitions: Iterable[int], spec: Any, *, committed: bool = False) -> Offsets:
        self.admin.poll(0)
        requests = {TopicPartition(topic, partition): spec for partition in partitions}
        if not requests:
            return {}
        isolation = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        futures = self.admin.list_offsets(requests, isolation_level=isolation, request_timeout=REQUEST_SECONDS)
        return {request.partition: future.result().offset for request, future in futures.items()}

    def first_offsets(self, topic: str, partitions: Iterable[int]) -> Offsets:
        return self.offsets(topic, partitions, OffsetSpec.earliest())

    def end_offsets(self, topic: str, partitions: Iterable[int], *, committed: bool = False) -> Offsets:
        return self.offsets(topic, partitions, OffsetSpec.latest(), committed=committed)

    def group_offsets(self, group: str, topic: str) -> Offsets:
        """Waits for any transaction that is committing offsets to end."""
        request = [ConsumerGroupTopicPartitions(group)]
        while True:
            futures = self.admin.list_consumer_group_offsets(request, require_stable=True, request_timeout=30)
            found = [item for item in futures[group].result().topic_partitions if item.topic == topic]
            errors = [item.error for item in found if item.error]
            if not errors:
                return {item.partition: item.offset for item in found if item.offset >= 0}
            if errors[0].code() != KafkaError.UNSTABLE_OFFSET_COMMIT:
                raise KafkaException(errors[0])
            time.sleep(0.2)

    def group_size(self, group: str) -> int:
        try:
            futures = self.admin.describe_consumer_groups([group], request_timeout=REQUEST_SECONDS)
            return len(futures[group].result().members)
        except KafkaException as exception:
            if error_of(exception).code() != KafkaError.GROUP_ID_NOT_FOUND:
                raise
            return 0

    def delete_below(self, topic: str, offsets: Offsets) -> None:
        for future in self.admin.delete_records(positions(topic, offsets), request_timeout=REQUEST_SECONDS).values():
            future.result()


@contextmanager
def talking_to(cluster: Cluster) -> Iterator[None]:
    """A one-off command does not wait Kafka's failures out, as the service does."""
    cluster.connect()
    try:
        yield
    except KafkaException as exception:
        failure = error_of(exception)
        raise cluster.denial(failure) or UserError(f"Kafka failed: {failure.str()}", "Try again.") from exception
    except RecoveryNeededError as error:
        raise UserError(f"the command was interrupted: {error}", "Run it again.") from error


def is_compacted(config: dict[str, str]) -> bool:
    return "compact" in config.get("cleanup.policy", "")


def positions(topic: str, offsets: Offsets) -> list[TopicPartition]:
    return [TopicPartition(topic, partition, offset) for partition, offset in offsets.items()]
