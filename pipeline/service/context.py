"""What every part of a running service shares."""

import threading
from dataclasses import dataclass, field

from topicwire.pipeline.kafka.cluster import Cluster
from topicwire.pipeline.reading.messages import ArticleReader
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

    def reader(self, fields: FieldSettings) -> ArticleReader:
        return ArticleReader(fields)

    def pause(self, seconds: float = 0) -> None:
        if self.stop.wait(seconds):
            raise StopRequestedError
