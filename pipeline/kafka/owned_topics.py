"""The Kafka topics that a pipeline writes to: created where that is allowed, and checked where they exist."""

import time

from confluent_kafka import KafkaError, KafkaException

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.kafka.cluster import REQUEST_SECONDS, Cluster, error_of
from topicwire.pipeline.logs import log

_JOURNAL_CONFIG = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
# Kafka never compacts the newest segment, and every new leader reads the whole topic.
_CATALOGUE_CONFIG = {"cleanup.policy": "compact", "segment.bytes": str(4 << 20)}
_DEAD_LETTER_RETENTION_MS = 30 * 24 * 3600 * 1000
_EDITS_CONFIG = {"cleanup.policy": "delete", "retention.ms": str(7 * 24 * 3600 * 1000)}
_HEADER_ROOM_BYTES = 16_384


def ensure_owned_topics(cluster: Cluster) -> None:
    names = cluster.settings
    partitions = cluster.input_shape().partitions
    # Whatever fitted in the input must fit here, with its reason or its assignment added.
    roomy = {"max.message.bytes": str(min(cluster.max_message_bytes(names.input_topic) + _HEADER_ROOM_BYTES, 2**30))}
    dead_letter_config = {"cleanup.policy": "delete", "retention.ms": str(_DEAD_LETTER_RETENTION_MS), **roomy}
    _ensure(cluster, names.output_topic, partitions, roomy)
    _ensure(cluster, names.dead_letter_topic, 1, dead_letter_config)
    _ensure(cluster, names.catalogue_topic, 1, _CATALOGUE_CONFIG)
    _ensure(cluster, names.journal_topic, 1, _JOURNAL_CONFIG)
    _ensure(cluster, names.edits_topic, 1, _EDITS_CONFIG)
    _check_journal_config(cluster)


def _ensure(cluster: Cluster, topic: str, partitions: int, config: dict[str, str]) -> None:
    if cluster.describe(topic):
        return
    try:
        cluster.create_topic(topic, partitions, config)
        log.info("Created the Kafka topic %s.", topic)
    except KafkaException as exception:
        error = error_of(exception)
        if error.code() != KafkaError.TOPIC_ALREADY_EXISTS:
            options = " ".join(f"--config {name}={value}" for name, value in config.items())
            raise UserError(
                f"the Kafka topic {topic!r} does not exist and cannot be created: {error.str()}",
                f"Create it: kafka-topics.sh --bootstrap-server {cluster.settings.brokers} --create --topic {topic} "
                f"--partitions {partitions} {options}",
            ) from exception
    # Brokers hear of a new topic a moment after the controller has answered.
    deadline = time.monotonic() + REQUEST_SECONDS
    while not cluster.describe(topic) and time.monotonic() < deadline:
        time.sleep(0.05)


def _check_journal_config(cluster: Cluster) -> None:
    topic = cluster.settings.journal_topic
    config = cluster.topic_config(topic)
    wrong = [f"{name}={config[name]}" for name, value in _JOURNAL_CONFIG.items() if config.get(name, value) != value]
    if wrong:
        wanted = ",".join(f"{name}={value}" for name, value in _JOURNAL_CONFIG.items())
        raise UserError(
            f"the journal topic {topic!r} has {', '.join(wrong)}, so Kafka would delete what recovery needs",
            f"Change it: kafka-configs.sh --bootstrap-server {cluster.settings.brokers} --alter --topic {topic} "
            f"--add-config {wanted}",
        )
