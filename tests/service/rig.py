"""One pipeline on real Kafka, with the producer before it and a read_committed consumer after it."""

import itertools
import json
import sys
import time
import urllib.error
import urllib.request
import uuid
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
    OffsetSpec,
    ResourcePatternType,
    ResourceType,
)
from prometheus_client.parser import text_string_to_metric_families

from tests.command import TOPICWIRE, topicwire
from tests.servers.process import Process, free_port, wait_for
from tests.service.news import everyday_news, lone_report, report_on
from topicwire.pipeline.editing.requests import EditRequest, encode_request
from topicwire.pipeline.state import require_newest
from topicwire.pipeline.store import Store
from topicwire.pipeline.threads import Periodic

NUM_TOPICS = 8
# With few snapshots kept, the journal could be trimmed before the checker has read it.
QUICK = ("--num-topics", NUM_TOPICS, "--failover-seconds", 2, "--keep-snapshots", 10_000)


class Sent(NamedTuple):
    """An input message. `text` is what the model should see, or None if it is no article.

    `date` is the one that the article gives, in seconds. If it `deletes`, `id` is of the article that it takes down.
    """

    id: str | None
    text: str | None
    key: bytes | None
    value: bytes | None
    timestamp: int = 0
    date: float | None = None
    deletes: bool = False


class Replica(Process):
    def __init__(self, launcher, arguments, log_path):
        self.port = free_port()
        super().__init__([*launcher, *arguments, "--metrics-port", self.port], log_path)

    def get(self, path):
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=10) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return None, ""

    def metric(self, name, **labels):
        """The sum of the matching series."""
        name = name if name.startswith("process_") else f"topicwire_{name}"
        # Parsing the whole page on every poll would take the CPU from the replicas.
        lines = "\n".join(line for line in self.get("/metrics")[1].split("\n") if line.startswith(name))
        samples = [sample for family in text_string_to_metric_families(lines) for sample in family.samples]
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

    def wait_until(self, condition, what, seconds=90):
        def holds():
            assert self.running or condition(), f"the replica has exited:\n{self.log}"
            return condition()

        wait_for(holds, lambda: f"{what}:\n{self.log[-4000:]}", seconds)
        return self

    def wait_for_phase(self, phase):
        return self.wait_until(lambda: self.metric("phase", phase=phase), f"the phase {phase}")

    def wait_for_log(self, text):
        return self.wait_until(lambda: text in self.log, f"{text!r} in the log")

    def wait_for_exit(self, code=0):
        wait_for(lambda: not self.running, lambda: f"an exit:\n{self.log[-4000:]}", 120)
        assert self.popen.returncode == code, self.log
        assert "Traceback" not in self.log, self.log
        return self

    def stop(self):
        self.popen.terminate()
        return self.wait_for_exit()


class Rig:
    def __init__(self, brokers, folder, partitions=3, input_config=None):
        self.brokers, self.folder = brokers, folder
        self.name = f"t{uuid.uuid4().hex[:10]}"
        self.input, self.output = f"{self.name}-in", f"{self.name}-out"
        self.journal, self.dead_letters = f"{self.output}-journal", f"{self.output}-dead-letters"
        self.catalogue, self.edits = f"{self.output}-catalogue", f"{self.output}-edits"
        self.group = f"topicwire-{self.journal}"
        self._owned_topics = {self.output, self.dead_letters, self.journal, self.catalogue}
        self.state = str(folder / "state")
        self.sent, self.replicas = {}, []
        self.received = defaultdict(list)
        self.client_config = {"bootstrap.servers": brokers, "log_level": 0, "reconnect.backoff.max.ms": 500}
        self.admin = AdminClient(self.client_config)
        # With two requests in flight, a partition that was just created can lose the first.
        sending = {"enable.idempotence": True, "max.in.flight": 1, "message.max.bytes": 20_000_000}
        self.producer = Producer(self.client_config | sending)
        self.partitions = partitions
        self.articles = everyday_news()
        self._turn, self._lone_reports = itertools.count(), itertools.count()
        self.create_topic(self.input, partitions, input_config)
        self._watched, self._read_to = set(), {}
        reading = {"group.id": "checker", "isolation.level": "read_committed", "enable.auto.commit": False}
        reading |= {"enable.partition.eof": True, "fetch.wait.max.ms": 20, "auto.offset.reset": "earliest"}
        self._consumer = Consumer(self.client_config | reading)
        # From the start, since the service trims its journal and a redrive deletes dead letters.
        self._recorder = Periodic(self._record, 0)

    @property
    def kafka_options(self):
        return ["--brokers", self.brokers, "--input-topic", self.input, "--output-topic", self.output]

    @property
    def options(self):
        return [*self.kafka_options, "--state", self.state]

    def start(self, *options, sabotage=None, base=QUICK, command="run", launcher=(TOPICWIRE,)):
        base = base if command == "run" else ()
        launcher = [sys.executable, Path(__file__).with_name("saboteur.py"), sabotage] if sabotage else launcher
        log_path = self.folder / f"replica-{len(self.replicas)}.log"
        self.replicas.append(Replica(launcher, [command, *self.options, *base, *options], log_path).start())
        return self.replicas[-1]

    def drain(self, *options, **arguments):
        """Run a replica until it has caught up and stopped cleanly."""
        return self.start("--until-idle", 0.2, *options, **arguments).wait_for_exit()

    def command(self, *arguments):
        return topicwire(*arguments, *(self.options if arguments[0] in ("rollback", "adopt") else self.kafka_options))

    def create_topic(self, topic, partitions=1, config=None):
        self.admin.create_topics([NewTopic(topic, partitions, config=config or {})])[topic].result()
        wait_for(lambda: len(self._partitions_of(topic)) == partitions, f"the topic {topic}")

    def add_partitions(self, total):
        self.admin.create_partitions([NewPartitions(self.input, total)])[self.input].result()
        wait_for(lambda: len(self.producer.list_topics(self.input, 5).topics[self.input].partitions) == total, "them")
        self.partitions = total

    @contextmanager
    def denied(self, resource_type, name, operation=AclOperation.WRITE):
        """Everything else on that resource stays allowed."""
        rules = [(AclOperation.ALL, AclPermissionType.ALLOW), (operation, AclPermissionType.DENY)]
        target = (resource_type, name, ResourcePatternType.LITERAL, "User:*", "*")
        for rule in rules:
            (future,) = self.admin.create_acls([AclBinding(*target, *rule)]).values()
            future.result()
        yield
        (future,) = self.admin.delete_acls([AclBindingFilter(*target, *rules[1])]).values()
        future.result()

    def delete_topic(self, topic):
        self.admin.delete_topics([topic])[topic].result()
        wait_for(lambda: not self._partitions_of(topic), f"the deletion of {topic}")

    def recreate_input(self):
        self.delete_topic(self.input)
        self.create_topic(self.input, self.partitions)
        self.producer = Producer(self.client_config)

    def configure(self, topic, config):
        entries = [ConfigEntry(*item, incremental_operation=AlterConfigOpType.SET) for item in config.items()]
        resource = ConfigResource(ResourceType.TOPIC, topic, incremental_configs=entries)
        self.admin.incremental_alter_configs([resource])[resource].result()

    def first_input_message(self):
        with closing(Consumer(self.client_config | {"group.id": "checker"})) as consumer:
            consumer.assign([TopicPartition(self.input, 0, OFFSET_BEGINNING)])
            return consumer.poll(30)

    def wait_for_empty_election(self):
        group = f"{self.group}-election"
        wait_for(lambda: not self.admin.describe_consumer_groups([group])[group].result().members, "an empty group")

    def expire_input(self):
        ends = [TopicPartition(self.input, p, end) for (_, p), end in self._ends([self.input]).items()]
        for future in self.admin.delete_records(ends).values():
            future.result()

    def send(self, sent, partition=None, headers=None, producer=None):
        def delivered(error, message):
            assert error is None, error
            self.sent[message.partition(), message.offset()] = sent

        # Set here, since the delivery report of a retried batch need not have the timestamp that the log has.
        sent = sent._replace(timestamp=sent.timestamp or int(time.time() * 1000))
        partition = next(self._turn) % self.partitions if partition is None else partition
        (producer or self.producer).produce(
            self.input, sent.value, sent.key, partition, delivered, timestamp=sent.timestamp, headers=headers
        )

    def send_deletion(self, identifier, *, as_event, partition=None):
        value = json.dumps({"id": identifier, "deleted": True}).encode() if as_event else None
        self.send(Sent(identifier, None, identifier.encode(), value, deletes=True), partition)

    def next_article(self, **changes):
        article = next(self.articles) | changes
        text = f"{article['title']}\n{article['text']}"
        return Sent(article["id"], text, article["id"].encode(), json.dumps(article).encode())

    def send_articles(self, count, *, unreadable_every=0):
        for number in range(1, count + 1):
            sent = self.next_article()
            if unreadable_every and number % unreadable_every == 0:
                sent = Sent(None, None, sent.key, sent.value[:50])
            self.send(sent)
            if number % 10_000 == 0:
                self.producer.flush()
        self.producer.flush()

    def send_event(self, event, count=150, first=0):
        """Its reports are one in five of the articles."""
        for number in range(first, first + count):
            self.send(self.next_article(**report_on(event, number)))
            self.send_articles(4)

    def request_edits(self, *edits, lineage=None):
        """As `topicwire edit` does, without waiting for the answer."""
        self.producer.produce(self.edits, encode_request(EditRequest(lineage or self.saved_state().lineage, edits)))
        self.producer.flush()

    def trickle(self, count=20, seconds=0.02):
        """A context in which articles keep coming, with now and then an unreadable one, and one that is taken down."""

        def send_some():
            number = next(self._lone_reports)
            self.send(self.next_article(**lone_report(f"lone {number}")))
            if number % 3 == 2:
                self.send_deletion(f"lone {number - 1}-0", as_event=bool(number % 2))
            self.send_articles(count, unreadable_every=17)

        return closing(Periodic(send_some, seconds))

    def wait_for_more(self, count=50):
        self.wait_for_outcomes(self.outcomes + count)

    def finish(self):
        """Let the replicas catch up, and stop them cleanly, the leader first."""
        self.wait_for_outcomes()
        running = [replica for replica in self.replicas if replica.running]
        for replica in sorted(running, key=lambda replica: -replica.metric("phase", phase="working")):
            replica.wait_until(lambda replica=replica: replica.get("/healthz")[0], "its start").stop()

    @property
    def outcomes(self):
        return len(self.received[self.output]) + len(self.received[self.dead_letters])

    def wait_for_outcomes(self, count=None, seconds=90):
        count = len(self.sent) if count is None else count
        wait_for(
            lambda: self.outcomes >= count or not any(replica.running for replica in self.replicas),
            lambda: f"{count} outcomes, and saw {self.outcomes}:\n{self.replicas[-1].log[-4000:]}",
            seconds,
            interval=0.01,
        )
        assert self.outcomes >= count, f"every replica has exited:\n{self.replicas[-1].log[-4000:]}"

    def read_everything(self):
        ends = self._ends(self._owned_topics)
        wait_for(lambda: all(self._read_to.get(at, 0) >= end for at, end in ends.items()), "the consumer to catch up")
        self._recorder.check()

    def records(self):
        self.read_everything()
        return [json.loads(message.value()) for message in self.received[self.output] if message.value()]

    def assignments(self):
        return [record for record in self.records() if "deleted" not in record]

    def journal_entries(self, kind):
        self.read_everything()
        entries = (json.loads(message.value())["entry"] for message in self.received[self.journal])
        return [entry for entry in entries if entry["kind"] == kind]

    def end_of(self, topic):
        return self._ends([topic])[topic, 0]

    def catalogue_history(self):
        """Every entry that was published for each (model id, topic id), oldest first."""
        self.read_everything()
        history = defaultdict(list)
        for entry in (json.loads(message.value()) for message in self.received[self.catalogue]):
            history[entry["model"], entry["id"]].append(entry)
        return history

    def saved_state(self):
        return require_newest(Store(self.state))

    def snapshots(self):
        return [str(stored.name) for stored in Store(self.state).snapshots()]

    def _partitions_of(self, topic):
        return list(self.admin.list_topics(topic, 5).topics[topic].partitions)

    def _ends(self, topics):
        requests = {TopicPartition(t, p): OffsetSpec.latest() for t in topics for p in self._partitions_of(t)}
        futures = self.admin.list_offsets(requests, request_timeout=30)
        return {(at.topic, at.partition): future.result().offset for at, future in futures.items()}

    def _record(self):
        for topic in self._owned_topics - self._watched:
            try:
                partitions = self._partitions_of(topic)
            except KafkaException:
                continue
            if partitions:
                self._consumer.incremental_assign([TopicPartition(topic, p, OFFSET_BEGINNING) for p in partitions])
                self._watched.add(topic)
        for message in self._consumer.consume(10_000, 0.02):
            if message.error() is None:
                self.received[message.topic()].append(message)
            elif message.error().name() == "_PARTITION_EOF":
                self._read_to[message.topic(), message.partition()] = message.offset()

    def close(self):
        for replica in self.replicas:
            replica.kill()
        self._recorder.close()
        self._consumer.close()
