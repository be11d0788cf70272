"""The Kafka topics that a pipeline writes to: created where that is allowed, and checked where they exist."""

import time
from typing import NamedTuple

from confluent_kafka import KafkaError, KafkaException

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.kafka.cluster import REQUEST_SECONDS, Cluster, error_of
from topicwire.pipeline.logs import log

_KEPT_FOR_EVER = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
# Kafka never compacts the newest segment, and every new leader reads the whole topic.
_CATALOGUE_CONFIG = {"cleanup.policy": "compact", "segment.bytes": str(4 << 20)}
_DEAD_LETTER_RETENTION_MS = 30 * 24 * 3600 * 1000
_HEADER_ROOM_BYTES = 16_384


class OwnedTopic(NamedTuple):
    name: str
    partitions: int
    config: dict[str, str]


def owned_topics(cluster: Cluster, input_partitions: int) -> list[OwnedTopic]:
    names = cluster.settings
    # Whatever fitted in the input must fit here, with its reason or its assignment added.
    roomy = {"max.message.bytes": str(min(cluster.max_message_bytes(names.input_topic) + _HEADER_ROOM_BYTES, 2**30))}
    dead_letter_config = {"cleanup.policy": "delete", "retention.ms": str(_DEAD_LETTER_RETENTION_MS), **roomy}
    return [
        OwnedTopic(names.output_topic, input_partitions, roomy),
        OwnedTopic(names.dead_letter_topic, 1, dead_letter_config),
        OwnedTopic(names.catalogue_topic, 1, _CATALOGUE_CONFIG),
        OwnedTopic(names.journal_topic, 1, _KEPT_FOR_EVER),
        # An edit waits there for as long as no service runs, and a takedown must not expire.
        OwnedTopic(names.edits_topic, 1, _KEPT_FOR_EVER),
    ]


def ensure_owned_topics(cluster: Cluster) -> None:
    for topic in owned_topics(cluster, cluster.input_shape().partitions):
        if not cluster.describe(topic.name):
            if create(cluster, topic):
                log.info("Created the Kafka topic %s.", topic.name)
            # Brokers hear of a new topic a moment after the controller has answered.
            deadline = time.monotonic() + REQUEST_SECONDS
            while not cluster.describe(topic.name) and time.monotonic() < deadline:
                time.sleep(0.05)
    check_journal_config(cluster)


def create(cluster: Cluster, topic: OwnedTopic, *, validate_only: bool = False) -> bool:
    """False if another replica was quicker."""
    try:
        cluster.create_topic(*topic, validate_only=validate_only)
    except KafkaException as exception:
        error = error_of(exception)
        if error.code() == KafkaError.TOPIC_ALREADY_EXISTS:
            return False
        options = " ".join(f"--config {name}={value}" for name, value in topic.config.items())
        raise UserError(
            f"the Kafka topic {topic.name!r} does not exist and cannot be created: {error.str()}",
            f"Create it: kafka-topics.sh --bootstrap-server {cluster.settings.brokers} --create --topic {topic.name} "
            f"--partitions {topic.partitions} {options}",
        ) from exception
    return True


def check_journal_config(cluster: Cluster) -> None:
    topic = cluster.settings.journal_topic
    config = cluster.topic_config(topic)
    wrong = [f"{name}={config[name]}" for name, value in _KEPT_FOR_EVER.items() if config.get(name, value) != value]
    if wrong:
        wanted = ",".join(f"{name}={value}" for name, value in _KEPT_FOR_EVER.items())
        raise UserError(
            f"the journal topic {topic!r} has {', '.join(wrong)}, so Kafka would delete what recovery needs",
            reconfigure(cluster, topic, wanted),
        )


def reconfigure(cluster: Cluster, topic: str, config: str) -> str:
    brokers = cluster.settings.brokers
    return f"Change it: kafka-configs.sh --bootstrap-server {brokers} --alter --topic {topic} --add-config {config}"
