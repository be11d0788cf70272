"""Whether each Kafka topic exists or can be created, may be used, and keeps what it is given."""

from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicCollection

from topicwire.pipeline.check.findings import Findings, Verdict
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.kafka.cluster import REQUEST_SECONDS, Cluster, error_of
from topicwire.pipeline.kafka.owned_topics import OwnedTopic, check_journal_config, create, owned_topics, reconfigure
from topicwire.pipeline.kafka.permissions import Needs, topic_needs

_SAFE_REPLICAS = 3


class TopicCheck:
    """`readable` has the topics that exist and may be read, and `absent` those that are known not to exist."""

    def __init__(self, cluster: Cluster, findings: Findings) -> None:
        self.readable: set[str] = set()
        self.absent: set[str] = set()
        self._cluster, self._findings = cluster, findings
        self._names, self._needs = cluster.settings, topic_needs(cluster.settings)
        self._replicas: dict[str, int] = {}

    def run(self) -> None:
        partitions, planned = 1, []
        with self._findings.trying("input topic"):
            description = self._describe(self._names.input_topic)
            partitions = self._cluster.input_shape().partitions
            self._check_rights(description)
        with self._findings.trying("topics"):
            planned = owned_topics(self._cluster, partitions)
        for topic in planned:
            with self._findings.trying(self._subject(topic.name)):
                self._check_owned(topic)
        if thin := [topic for topic, replicas in self._replicas.items() if replicas < _SAFE_REPLICAS]:
            self._findings.add(
                Verdict.WARNING,
                "replication",
                f"fewer than {_SAFE_REPLICAS} replicas of {', '.join(thin)}, so a lost broker loses records",
                f"In production, use {_SAFE_REPLICAS} replicas and min.insync.replicas=2.",
            )

    def _subject(self, topic: str) -> str:
        return f"{self._needs[topic].kind} topic"

    def _describe(self, topic: str) -> Any:
        """None if there is no such topic."""
        try:
            futures = self._cluster.admin.describe_topics(
                TopicCollection([topic]), include_authorized_operations=True, request_timeout=REQUEST_SECONDS
            )
            return futures[topic].result()
        except KafkaException as exception:
            if error_of(exception).code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise _denied(topic, self._needs[topic].required) from exception
            if error_of(exception).code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                raise
            self.absent.add(topic)
            return None

    def _check_owned(self, topic: OwnedTopic) -> None:
        if description := self._describe(topic.name):
            self._replicas[topic.name] = min(len(partition.replicas) for partition in description.partitions)
            with self._findings.trying(self._subject(topic.name)):
                self._check_rights(description)
            self._check_config(topic, len(description.partitions))
            return
        create(self._cluster, topic, validate_only=True)
        required = " and ".join(self._needs[topic.name].required)
        self._findings.add(
            Verdict.UNVERIFIED,
            self._subject(topic.name),
            f"{topic.name} can be created, and `run` will; only then will Kafka show if it allows {required}",
        )

    def _check_rights(self, description: Any) -> None:
        topic, subject = description.name, self._subject(description.name)
        needs, shape = self._needs[topic], f"{topic} has {len(description.partitions)} partition(s)"
        if description.authorized_operations is None:
            self.readable.add(topic)
            self._findings.add(Verdict.UNVERIFIED, subject, f"{shape}; the brokers do not say what is allowed on it")
            return
        allowed = {operation.name.title().replace("_", "") for operation in description.authorized_operations}
        if "Read" in allowed:
            self.readable.add(topic)
        if missing := tuple(operation for operation in needs.required if operation not in allowed):
            raise _denied(topic, missing)
        self._findings.add(
            Verdict.OK, subject, f"{shape}; {' and '.join(needs.required)} allowed{_losses(needs, allowed)}"
        )

    def _check_config(self, topic: OwnedTopic, partitions: int) -> None:
        names, config = self._names, self._cluster.topic_config(topic.name)

        def warn(text: str, remedy: str) -> None:
            self._findings.add(Verdict.WARNING, self._subject(topic.name), f"{topic.name} {text}", remedy)

        if topic.name == names.journal_topic:
            check_journal_config(self._cluster)
        elif topic.name == names.output_topic and partitions != topic.partitions and names.input_topic in self.readable:
            warn(
                f"has not the input's {topic.partitions} partition(s), so records are placed by key",
                "For joins by partition, give both the same number.",
            )
        elif topic.name == names.catalogue_topic and config.get("cleanup.policy", "compact") != "compact":
            warn("lets entries expire", reconfigure(self._cluster, topic.name, "cleanup.policy=compact"))
        elif topic.name == names.edits_topic and config.get("retention.ms", "-1") != "-1":
            warn("lets a waiting edit expire", reconfigure(self._cluster, topic.name, "retention.ms=-1"))
        if config.get("unclean.leader.election.enable") == "true":
            warn(
                "may lose committed records to an unclean leader election",
                reconfigure(self._cluster, topic.name, "unclean.leader.election.enable=false"),
            )


def _losses(needs: Needs, allowed: set[str]) -> str:
    return "".join(f"; without {name}, {loss}" for name, loss in needs.optional.items() if name not in allowed)


def _denied(topic: str, operations: tuple[str, ...]) -> UserError:
    return UserError(f"Kafka denies {' and '.join(operations)} on {topic}", grant(operations, f"--topic {topic}"))


def grant(operations: tuple[str, ...], resource: str) -> str:
    options = " ".join(f"--operation {operation}" for operation in operations)
    return f"Grant it: kafka-acls.sh --add --allow-principal User:NAME {options} {resource}"
