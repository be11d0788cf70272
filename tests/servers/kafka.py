"""Real Apache Kafka: from the environment, else from Docker, else resolved by Maven and run on loopback."""

import base64
import os
import shutil
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from tests.servers.process import Process, free_port, install, unavailable, wait_for

# One broker, and short waits where a test would only sit through them.
TEST_CONFIG = {
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 2,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 2,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "auto.create.topics.enable": "false",
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "allow.everyone.if.no.acl.found": "true",
    "log.cleaner.backoff.ms": 200,
    "log.cleaner.dedupe.buffer.size": 16_000_000,
}


def java_command(main_class):
    if not shutil.which("java"):
        unavailable("Apache Kafka needs Docker, or Java 17 and Maven, or an address in KAFKA_TEST_BROKERS")
    pom = Path(__file__).with_name("pom.xml")
    goal = "dependency:copy-dependencies"
    jars = install("kafka", "mvn", lambda folder: ["-q", "-B", "-f", pom, goal, f"-DoutputDirectory={folder}"])
    return ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{jars}/*", main_class]


class LocalKafka(Process):
    """A broker of one's own, to kill or misconfigure."""

    def __init__(self, folder, config=TEST_CONFIG, listeners=None):
        """`listeners` gives the addresses of others than the plaintext one, by protocol."""
        folder.mkdir(parents=True, exist_ok=True)
        self.address, controller = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
        served = ",".join(f"{name}://{at}" for name, at in {"PLAINTEXT": self.address, **(listeners or {})}.items())
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{served},CONTROLLER://{controller}",
            "advertised.listeners": served,
            "log.dirs": folder / "data",
            **config,
        }
        path = folder / "server.properties"
        path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        storage = [*java_command("kafka.tools.StorageTool"), "format", f"--cluster-id={cluster_id}", "-c", path]
        subprocess.run(storage, check=True, capture_output=True)
        super().__init__([*java_command("kafka.Kafka"), path], folder / "kafka.log")

    def start(self):
        super().start()
        wait_for(self._answers, lambda: f"Kafka to start:\n{self.log}", seconds=120)
        return self

    def _answers(self):
        try:
            return AdminClient({"bootstrap.servers": self.address, "log_level": 0}).list_topics(timeout=1).brokers
        except KafkaException:
            return False


def docker_answers():
    return bool(shutil.which("docker")) and subprocess.run(["docker", "info"], capture_output=True).returncode == 0


@contextmanager
def shared_kafka(folder):
    if address := os.environ.get("KAFKA_TEST_BROKERS"):
        yield address
    elif docker_answers():
        from testcontainers.kafka import KafkaContainer

        container = KafkaContainer().with_kraft()
        for name, value in TEST_CONFIG.items():
            container.with_env("KAFKA_" + name.upper().replace(".", "_"), str(value))
        with container:
            yield container.get_bootstrap_server()
    else:
        broker = LocalKafka(folder).start()
        try:
            yield broker.address
        finally:
            broker.kill()
