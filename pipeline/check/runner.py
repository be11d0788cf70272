"""The checks in order. Each runs unless one that it rests on has failed."""

from contextlib import closing
from dataclasses import dataclass, field
from operator import call

from confluent_kafka import Message

from topicwire.operators.options import ModelOptions
from topicwire.pipeline.check.coordinators import check_groups, check_transactions
from topicwire.pipeline.check.feed import check_reading, newest_messages
from topicwire.pipeline.check.findings import Findings, Verdict
from topicwire.pipeline.check.pace import check_half_life, check_retention
from topicwire.pipeline.check.topics import TopicCheck
from topicwire.pipeline.journal import Owner
from topicwire.pipeline.kafka.cluster import REQUEST_SECONDS, Cluster
from topicwire.pipeline.kafka.log_reader import JournalReader
from topicwire.pipeline.registry.reader import Registry, make_reader, open_registry
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.ownership import check_state, load_own_state
from topicwire.pipeline.settings import (
    FieldSettings,
    KafkaSettings,
    ModelSettings,
    RecordSettings,
    Role,
    ServiceSettings,
)
from topicwire.pipeline.state import State, check_options, load_newest, new_state
from topicwire.pipeline.store import Store


@dataclass
class SetUpCheck:
    state_url: str
    kafka: KafkaSettings
    model: ModelSettings
    fields: FieldSettings
    record: RecordSettings
    service: ServiceSettings
    findings: Findings
    _cluster: Cluster | None = None
    _registry: Registry | None = None
    _registry_works: bool = False
    _readable: set[str] = field(default_factory=set)
    _absent: set[str] = field(default_factory=set)

    def run(self) -> None:
        findings, connected, store = self.findings, None, None
        with findings.trying("brokers"):
            connected = self._connect()
        if connected:
            self._check_access(connected)
        with findings.trying("registry"):
            self._open_registry()
        with findings.trying("store"):
            store = self._open_store()
        half_life = self.model.half_life or ModelOptions.half_life
        with findings.trying("model"):
            half_life = self._check_model(connected, store).operator.options.half_life
        if connected and self.kafka.input_topic in self._readable:
            self._check_feed(connected, half_life)
        else:
            untried = "reading, half-life and retention" if connected else "topics, permissions, reading and retention"
            findings.add(Verdict.UNVERIFIED, "the rest", f"{untried}, until the input can be read")
        findings.conclude()

    def _connect(self) -> Cluster:
        self._cluster = cluster = Cluster(self.kafka)
        cluster.connect()
        count = len(cluster.admin.list_topics(self.kafka.input_topic, REQUEST_SECONDS).brokers)
        protocol = cluster.clients.protocol.upper()
        self.findings.add(Verdict.OK, "brokers", f"{count} at {cluster.settings.brokers}, over {protocol}")
        return cluster

    def _check_access(self, cluster: Cluster) -> None:
        topics = TopicCheck(cluster, self.findings)
        topics.run()
        self._readable, self._absent = topics.readable, topics.absent
        with self.findings.trying("transactions"):
            check_transactions(cluster, self.findings)
        if not self._readable:
            self.findings.add(Verdict.UNVERIFIED, "groups", "trying one takes a topic that can be read")
            return
        with self.findings.trying("groups"):
            check_groups(cluster, self.findings, min(self._readable))

    def _open_registry(self) -> None:
        if self._cluster:
            url, properties = self.kafka.schema_registry, self._cluster.properties
            self._registry = open_registry(url, properties, call)
        if self._registry:
            self._registry.client.probe()
            self.findings.add(Verdict.OK, "registry", f"{self._registry.client.url} answers")
        self._registry_works = True

    def _open_store(self) -> Store:
        store = Store(self.state_url)
        if self.service.role is not Role.LABEL:
            store.check_writable(create=False)
        access = "listed" if self.service.role is Role.LABEL else "listed and written"
        self.findings.add(Verdict.OK, "store", f"{store.url} can be {access}; snapshots: {len(store.snapshots())}")
        return store

    def _check_model(self, cluster: Cluster | None, store: Store | None) -> State:
        state, is_paired = None, False
        if store and cluster and self._registry_works:
            state, is_paired = self._load_own(
                Context(cluster, store, self.model, self.fields, self.record, self.service)
            )
        elif store and (state := load_newest(store)):
            check_options(state, self.model)
        if state:
            found = f"`run` would go on with model {state.lineage}, at {state.operator.articles:,} articles"
        else:
            state = new_state(self.model)
            found = f"`run` would begin a model of {state.operator.options.num_topics} topics"
        if is_paired:
            self.findings.add(Verdict.OK, "model", found)
        else:
            self.findings.add(Verdict.UNVERIFIED, "model", f"{found}, if the store and the journal agree")
        return state

    def _load_own(self, context: Context) -> tuple[State | None, bool]:
        """The state as `run` would load it, and whether the journal could be compared with it."""
        cluster, names = context.cluster, self.kafka
        if names.journal_topic in self._readable:
            with closing(JournalReader(cluster)) as journal:
                return load_own_state(context, journal), True
        is_new = names.journal_topic in self._absent
        if (state := load_newest(context.store)) and is_new:
            check_state(context, state, Owner(cluster.id, names.journal_topic, "", names.input_topic))
        elif state:
            check_options(state, self.model)
        return state, is_new

    def _check_feed(self, cluster: Cluster, half_life: int) -> None:
        findings, rate = self.findings, None
        sample: list[Message] = []
        with findings.trying("reading"):
            sample = newest_messages(cluster)
            if self._registry_works:
                check_reading(sample, make_reader(self.fields, self._registry), findings)
            else:
                findings.add(Verdict.UNVERIFIED, "reading", "until the registry answers")
        with findings.trying("half-life"):
            rate = check_half_life(cluster, half_life, findings)
        with findings.trying("retention"):
            check_retention(cluster, self.service, rate, sample, findings)
