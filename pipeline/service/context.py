"""What every part of a running service shares."""

import functools
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from topicwire.pipeline.kafka.cluster import Cluster
from topicwire.pipeline.reading.messages import ArticleReader
from topicwire.pipeline.registry.reader import Registry, make_reader, open_registry
from topicwire.pipeline.service.registry_wait import wait_for_registry
from topicwire.pipeline.service.status import Status
from topicwire.pipeline.settings import FieldSettings, ModelSettings, RecordSettings, ServiceSettings
from topicwire.pipeline.store import Store


class StopRequestedError(Exception):
    """A stop came while the replica was only waiting, so it has nothing to finish."""


@dataclass(frozen=True)
class Context:
    cluster: Cluster
    store: Store
    model: ModelSettings
    fields: FieldSettings
    record: RecordSettings
    service: ServiceSettings
    status: Status = field(default_factory=Status)
    stop: threading.Event = field(default_factory=threading.Event)
    # Called during a wait for the registry, which each may end by raising.
    while_waiting: list[Callable[[], None]] = field(default_factory=list)
    _registry: Registry | None = field(init=False)

    def __post_init__(self) -> None:
        url, properties = self.cluster.settings.schema_registry, self.cluster.properties
        patience = functools.partial(wait_for_registry, self.status, self._pause_attentively)
        object.__setattr__(self, "_registry", open_registry(url, properties, patience))

    def reader(self, fields: FieldSettings) -> ArticleReader:
        """It waits out a registry's outage, and raises `StopRequestedError` if a stop comes meanwhile."""
        return make_reader(fields, self._registry)

    def pause(self, seconds: float = 0) -> None:
        if self.stop.wait(seconds):
            raise StopRequestedError

    def _pause_attentively(self, seconds: float) -> None:
        self.pause(seconds)
        for attend in self.while_waiting:
            attend()
