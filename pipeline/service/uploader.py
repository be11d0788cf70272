"""Decides when a snapshot is due, and stores it off the labelling path."""

import threading
import time

from confluent_kafka import KafkaException

from topicwire.pipeline import metrics
from topicwire.pipeline.errors import UnavailableError
from topicwire.pipeline.kafka.cluster import error_of
from topicwire.pipeline.logs import log
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.state import State
from topicwire.pipeline.store import Stored

_RETRY_SECONDS = 10


class Uploader:
    """At most one upload runs at a time, so a store that is down costs no more memory than one that is up."""

    def __init__(self, context: Context) -> None:
        self._context, self._status = context, context.status
        self._upload: threading.Thread | None = None
        self._succeeded = False
        self._unsaved_messages = 0
        self._messages_in_upload = 0
        self._first_change_after_copy: float | None = None
        self._retry_at = 0.0
        self._warned_of_trimming = self._closed = False

    def note_change(self, messages: int) -> None:
        self._unsaved_messages += messages
        self._status.unsaved_since = self._status.unsaved_since or time.monotonic()
        self._first_change_after_copy = self._first_change_after_copy or time.monotonic()

    def is_due(self, *, early: bool = False) -> bool:
        if self._upload and not self._upload.is_alive():
            self.wait()
        if self._upload or self._status.unsaved_since is None or time.monotonic() < self._retry_at:
            return False
        service = self._context.service
        return (
            early
            or self._unsaved_messages >= service.snapshot_messages
            or self._status.unsaved_seconds() >= service.snapshot_seconds
        )

    def start(self, state: State) -> None:
        with self._status.stage("snapshot_copy"):
            copy = state.copy()
        self._succeeded, self._messages_in_upload, self._first_change_after_copy = False, self._unsaved_messages, None
        self._upload = threading.Thread(target=self._try_to_store, args=(copy,), name="upload", daemon=True)
        self._upload.start()

    def wait(self) -> None:
        if self._upload:
            self._upload.join()
            self._upload = None
            if self._succeeded:
                self._unsaved_messages -= self._messages_in_upload
                self._status.unsaved_since = self._first_change_after_copy
            else:
                self._retry_at = time.monotonic() + _RETRY_SECONDS

    def save_now(self, state: State) -> None:
        """For a state that the journal could not rebuild, so that nothing may be emitted until it is stored."""
        with self._status.stage("snapshot_upload", timed=False):
            self._store(state)
        self._unsaved_messages, self._status.unsaved_since = 0, None

    def save_last(self, state: State) -> None:
        self.wait()
        if self._status.unsaved_since is not None:
            self._try_to_store(state)

    def close(self) -> None:
        self._closed = True
        self._status.unsaved_since = None

    def _try_to_store(self, state: State) -> None:
        try:
            self._store(state)
            self._succeeded = True
        except UnavailableError as error:
            metrics.STORE_FAILURES.inc()
            log.warning("A snapshot failed; recovery will replay from an older one: %s", error)

    def _store(self, state: State) -> None:
        store, cluster = self._context.store, self._context.cluster
        with metrics.STAGE_SECONDS.labels("snapshot_upload").time():
            data = state.to_bytes()
            store.write(state.name, data)
        self._status.snapshot = Stored(state.name, len(data), time.time())
        log.info("Saved snapshot %s: %d articles, %.1f MB.", state.name, state.operator.articles, len(data) / 1e6)
        if self._closed:
            # The term has ended, perhaps for a rollback to the very snapshot that would be pruned.
            return
        oldest = store.prune(state.name, self._context.service.keep_snapshots)
        if oldest.generation == state.generation:
            try:
                cluster.delete_below(cluster.settings.journal_topic, {0: oldest.journal_offset})
            except KafkaException as exception:
                if not self._warned_of_trimming:
                    self._warned_of_trimming = True
                    log.warning("The journal could not be trimmed, which needs Delete: %s", error_of(exception).str())
