"""What every part of a running service shares."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

from topicwire.pipeline.errors import UnavailableError
from topicwire.pipeline.kafka.cluster import Cluster
from topicwire.pipeline.logs import log, occasional_log
from topicwire.pipeline.metrics import REGISTRY_FAILURES
from topicwire.pipeline.reading.messages import ArticleReader
from topicwire.pipeline.registry.reader import Registry, make_reader, open_registry
from topicwire.pipeline.service.status import Phase, Status
from topicwire.pipeline.settings import FieldSettings, ModelSettings, RecordSettings, ServiceSettings
from topicwire.pipeline.store import Store
from topicwire.pipeline.threads import in_background

_REGISTRY_PROMPT_SECONDS = 2
_REGISTRY_MAX_DELAY_SECONDS = 5
_registry_log = occasional_log("registry")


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
    _registry: Registry | None = field(init=False)

    def __post_init__(self) -> None:
        url, properties = self.cluster.settings.schema_registry, self.cluster.properties
        object.__setattr__(self, "_registry", open_registry(url, properties, self._wait_for_registry))

    def reader(self, fields: FieldSettings) -> ArticleReader:
        """Its `read` waits out a registry's outage, and raises `StopRequestedError` if a stop comes meanwhile."""
        return make_reader(fields, self._registry)

    def pause(self, seconds: float = 0) -> None:
        if self.stop.wait(seconds):
            raise StopRequestedError

    def _wait_for_registry(self, request: Callable[[], Any]) -> Any:
        """In place, and not by a recovery, so that the replica keeps its model, its leadership and its group."""
        # A batch of junk may name thousands of schemas, each of them a request.
        self.pause()
        answer = in_background(request, "registry")
        if wait([answer], _REGISTRY_PROMPT_SECONDS).done and not _has_failed(answer):
            return answer.result()
        phase, self.status.phase = self.status.phase, Phase.WAITING
        delay = 0.25
        try:
            with self.status.stage("registry", timed=False):
                while not answer.done() or _has_failed(answer):
                    if _has_failed(answer):
                        REGISTRY_FAILURES.inc()
                        _registry_log.warning("Waiting, since %s", answer.exception())
                        self.pause(delay)
                        delay = min(_REGISTRY_MAX_DELAY_SECONDS, 2 * delay)
                        answer = in_background(request, "registry")
                    wait([answer], 0.2)
                    self.pause()
        finally:
            self.status.phase = phase
        log.info("The Schema Registry has answered.")
        return answer.result()


def _has_failed(answer: Future[Any]) -> bool:
    return answer.done() and isinstance(answer.exception(), UnavailableError)
