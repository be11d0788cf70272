"""Kafka topics for one measurement, and a contender's process at work between them."""

import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from benchmarks.grid import timing

PARTITIONS = 6
GIVE_UP_SECONDS = 120


class Wire:
    """An input topic, and any number of output topics. All are deleted on the way out."""

    def __init__(self, brokers: str) -> None:
        self.brokers, self.input_topic = brokers, f"benchmark-{uuid.uuid4().hex[:8]}"
        self._admin = AdminClient({"bootstrap.servers": brokers, "log_level": 3})
        self._producer = Producer({"bootstrap.servers": brokers, "compression.type": "lz4"})
        self._create(self.input_topic)
        self.sent = 0

    def __enter__(self) -> "Wire":
        return self

    def __exit__(self, *_: object) -> None:
        self._producer.flush(10)
        created = [name for name in self._admin.list_topics(timeout=10).topics if name.startswith(self.input_topic)]
        for future in self._admin.delete_topics(created).values():
            future.result()

    def new_output_topic(self) -> str:
        return self._create(f"{self.input_topic}-{uuid.uuid4().hex[:4]}")

    def send(self, message: bytes) -> None:
        """Under the number of messages before it, as its key."""
        self._producer.produce(self.input_topic, message, str(self.sent))
        self._producer.poll(0)
        self.sent += 1

    def fill(self, path: str) -> None:
        with Path(path).open("rb") as lines:
            for line in lines:
                self.send(line)
                if self.sent % 20_000 == 0:
                    self._producer.flush()
        self._producer.flush()

    @contextmanager
    def consumer(self, group: str, isolation: str) -> Iterator[Consumer]:
        """It joins no group and commits nothing."""
        options = {"group.id": group, "enable.auto.commit": False, "isolation.level": isolation}
        consumer = Consumer({"bootstrap.servers": self.brokers, **options})
        try:
            yield consumer
        finally:
            consumer.close()

    def _create(self, name: str) -> str:
        self._admin.create_topics([NewTopic(name, PARTITIONS)])[name].result()
        return name


def partitions(topic: str, offset: int = 0) -> list[TopicPartition]:
    return [TopicPartition(topic, partition, offset) for partition in range(PARTITIONS)]


class Service:
    """A pinned process that runs until it is stopped."""

    def __init__(self, command: list[str], log_path: Path) -> None:
        self._log_path = log_path
        with log_path.open("wb") as log:
            self._process = subprocess.Popen(timing.pinned(command), stdout=log, stderr=log, env=timing.ENVIRONMENT)

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    @property
    def log(self) -> str:
        return self._log_path.read_text(errors="replace")

    @property
    def cpu_seconds(self) -> float:
        return timing.cpu_seconds(self._process.pid)

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait(GIVE_UP_SECONDS)

    def repeat(self, step: Callable[[], bool]) -> None:
        """Until the step returns true, which it may wait a little to find out."""
        deadline = time.monotonic() + GIVE_UP_SECONDS
        while not step():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise timing.CommandError(f"it stopped or stalled: {''.join(self.log.splitlines()[-1:])}")
