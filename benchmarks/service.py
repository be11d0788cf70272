"""CPU time for each article in each role of `topicwire run`, from Kafka to Kafka, with default settings.

    python -m benchmarks.service CORPUS --brokers HOST:PORT

It creates Kafka topics of its own on the brokers, and deletes them afterwards.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
import uuid
from itertools import cycle
from pathlib import Path

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from topicwire.pipeline.reading.files import FileReader
from topicwire.pipeline.settings import FieldSettings

PARTITIONS = 6


def distinct_messages(corpus: str, count: int) -> list[bytes]:
    """Each has its own id and a number in its text, or the service would take it for a repeat and not learn it."""
    chunks = FileReader([corpus], FieldSettings()).chunks()
    articles = cycle([article.original for chunk in chunks for _, article in chunk.articles])
    return [
        json.dumps(article | {"id": number, "text": f"{article['text']} {number}"}).encode()
        for number, article in zip(range(count), articles, strict=False)
    ]


def fill(brokers: str, topic: str, messages: list[bytes]) -> None:
    producer = Producer({"bootstrap.servers": brokers, "compression.type": "lz4"})
    for number, message in enumerate(messages):
        producer.produce(topic, message, str(number).encode())
        if number % 50_000 == 0:
            producer.flush()
    producer.flush()


def run_until_idle(options: list[str]) -> tuple[float, float]:
    """CPU and wall-clock seconds."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [str(Path(sys.executable).with_name("topicwire")), "run", "--until-idle", "0", *options]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--brokers", required=True)
    parser.add_argument("--articles", type=int, default=500_000, help="the corpus is repeated to this many")
    arguments = parser.parse_args()
    messages = distinct_messages(arguments.corpus, arguments.articles)
    name = f"benchmark-{uuid.uuid4().hex[:8]}"
    admin = AdminClient({"bootstrap.servers": arguments.brokers})
    admin.create_topics([NewTopic(name, PARTITIONS)])[name].result()
    try:
        fill(arguments.brokers, name, messages)
        print(f"{len(messages):,} articles of {sum(map(len, messages)) / len(messages):,.0f} bytes on average")
        with tempfile.TemporaryDirectory() as folder:
            for role, pipeline in (("both", "plain"), ("learn", "scaled"), ("label", "scaled")):
                options = ["--brokers", arguments.brokers, "--input-topic", name, "--role", role]
                options += ["--output-topic", f"{name}-{pipeline}", "--state", f"{folder}/{pipeline}"]
                # The second run finds nothing to do, which takes starting and stopping out of the first.
                (cpu, wall), (idle_cpu, idle_wall) = run_until_idle(options), run_until_idle(options)
                print(
                    f"--role {role:5} {(cpu - idle_cpu) / len(messages) * 1e6:5.1f} µs of CPU an article, "
                    f"{len(messages) / (wall - idle_wall):,.0f} articles a second"
                )
    finally:
        created = [topic for topic in admin.list_topics(timeout=10).topics if topic.startswith(name)]
        for future in admin.delete_topics(created).values():
            future.result()


if __name__ == "__main__":
    main()
