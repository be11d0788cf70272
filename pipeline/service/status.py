"""What the loop is doing, for the threads that report on it."""

import functools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

from topicwire.operators import TopicOperator
from topicwire.pipeline import metrics
from topicwire.pipeline.journal import Offsets
from topicwire.pipeline.report.overview import Overview
from topicwire.pipeline.service.model_metrics import ModelGauges
from topicwire.pipeline.store import Stored

STALL_SECONDS = 5
_UNREADY_STALL_SECONDS = 30


class Phase(StrEnum):
    STARTING = "starting"
    RECOVERING = "recovering"
    STANDBY = "standby"
    WAITING = "waiting"
    WORKING = "working"
    STOPPING = "stopping"


class Status:
    def __init__(self) -> None:
        self._phase = Phase.STARTING
        self.committed: Offsets = {}
        self.messages_done = 0
        self.has_stood_by = False
        self.brokers_up = True
        self.snapshot: Stored | None = None
        self.unsaved_since: float | None = None
        self.gauges = ModelGauges()
        self.overview: Overview | None = None
        self._stage: tuple[str, float] | None = None
        for phase in Phase:
            metrics.PHASE.labels(phase).set_function(functools.partial(self._is_in, phase))
        for stage in metrics.STAGES:
            metrics.STALLED_SECONDS.labels(stage).set_function(functools.partial(self._seconds_stalled_in, stage))
        metrics.BROKERS_UP.set_function(lambda: self.brokers_up)
        metrics.SNAPSHOT_BYTES.set_function(lambda: self.snapshot.size if self.snapshot else 0)
        metrics.SNAPSHOT_AGE.set_function(lambda: time.time() - self.snapshot.saved_at if self.snapshot else 0)
        metrics.UNSAVED_SECONDS.set_function(self.unsaved_seconds)

    @property
    def phase(self) -> Phase:
        return self._phase

    @phase.setter
    def phase(self, phase: Phase) -> None:
        self._phase = phase
        if phase is not Phase.WORKING:
            self.gauges.withdraw()

    @contextmanager
    def stage(self, name: str, *, timed: bool = True) -> Iterator[None]:
        outer, started = self._stage, time.monotonic()
        self._stage = (name, started)
        try:
            yield
        finally:
            self._stage = outer
        if timed:
            metrics.STAGE_SECONDS.labels(name).observe(time.monotonic() - started)

    def note(self, operator: TopicOperator, committed: Offsets) -> None:
        self.committed = committed
        metrics.MODEL_ARTICLES.set(operator.articles)
        metrics.VOCABULARY_WORDS.set(operator.vocabulary_size)

    def stall(self) -> tuple[str, float]:
        """The stage that holds the loop and for how long, or ("", 0)."""
        name, started = self._stage or ("", time.monotonic())
        seconds = time.monotonic() - started
        return (name, seconds) if seconds > STALL_SECONDS else ("", 0)

    def unsaved_seconds(self) -> float:
        since = self.unsaved_since
        return 0 if since is None else time.monotonic() - since

    def why_not_ready(self) -> str | None:
        stage, seconds = self.stall()
        if self.phase not in (Phase.WORKING, Phase.STANDBY):
            return self.phase
        if not self.brokers_up:
            return "Kafka does not answer"
        return f"stalled in {stage}" if seconds > _UNREADY_STALL_SECONDS else None

    def why_not_healthy(self) -> str | None:
        """Only where a restart could help: waiting for Kafka or the store is not a fault of this process."""
        stage, seconds = self.stall()
        return f"stuck in {stage}" if stage in ("parse", "label", "encode") and seconds > 300 else None

    def _is_in(self, phase: Phase) -> float:
        return self.phase is phase

    def _seconds_stalled_in(self, name: str) -> float:
        stage, seconds = self.stall()
        return seconds if stage == name else 0
