"""librdkafka's in-process broker. It speaks Kafka's protocol, but keeps little and guarantees nothing."""

from typing import Any

from confluent_kafka import Consumer, Producer

from topicwire.pipeline.journal import Offsets
from topicwire.pipeline.kafka.cluster import REQUEST_SECONDS, Cluster, Shape
from topicwire.pipeline.kafka.properties import Properties
from topicwire.pipeline.settings import KafkaSettings


class EmbeddedCluster(Cluster):
    """It has no controller, so what the service would ask of one is answered here."""

    def __init__(self) -> None:
        self._host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        (broker,) = self._host.list_topics(timeout=REQUEST_SECONDS).brokers.values()
        address = f"{broker.host}:{broker.port}"
        settings = KafkaSettings(brokers=address, input_topic="articles", output_topic="assignments")
        # The properties in the environment, a login among them, are meant for the user's own cluster.
        super().__init__(settings, Properties())

    def consumer(self, config: dict[str, Any] | None = None) -> Consumer:
        # Its transaction markers carry no checksum.
        return super().consumer({"check.crcs": False, **(config or {})})

    def describe(self, topic: str) -> Shape:
        # A producer's question about a topic creates it.
        return Shape(topic, len(self._host.list_topics(topic, REQUEST_SECONDS).topics[topic].partitions))

    def topic_config(self, topic: str) -> dict[str, str]:
        return {}

    def delete_below(self, topic: str, offsets: Offsets) -> None:
        """It drops old records by itself."""
