"""Decides when a snapshot is due, and stores it off the labelling path."""

import time
from concurrent.futures import Future

from confluent_kafka import KafkaException

from topicwire.pipeline import metrics
from topicwire.pipeline.errors import UnavailableError
from topicwire.pipeline.kafka.cluster import error_of
from topicwire.pipeline.logs import log
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.state import State
from topicwire.pipeline.store import Stored
from topicwire.pipeline.threads import Background

_RETRY_SECONDS = 10


class Uploader:
    """At most one upload runs at a time, so a store that is down costs no more memory than one that is up."""

    def __init__(self, context: Context) -> None:
        self._context, self._status = context, context.status
        # Not a new one each time: malloc would keep a snapshot's worth of memory for each of many threads.
        self._thread = Background("upload")
        self._upload: Future[bool] | None = None
        self._copy: State | None = None
        self._unsaved_messages = 0
        self._messages_in_upload = 0
        self._first_change_after_copy: float | None = None
        self._retry_at = 0.0
        self._is_urgent = self._upload_is_urgent = self._warned_of_trimming = self._closed = False

    def note_change(self, messages: int, *, urgent: bool = False) -> None:
        self._is_urgent |= urgent
        self._unsaved_messages += messages
        self._status.unsaved_since = self._status.unsaved_since or time.monotonic()
        self._first_change_after_copy = self._first_change_after_copy or time.monotonic()

    def is_due(self, *, early: bool = False) -> bool:
        if self._upload and self._upload.done():
            self.wait()
        if self._upload or self._status.unsaved_since is None or time.monotonic() < self._retry_at:
            return False
        service = self._context.service
        return (
            early
            or self._is_urgent
            or self._unsaved_messages >= service.snapshot_messages
            or self._status.unsaved_seconds() >= service.snapshot_seconds
        )

    def start(self, state: State) -> None:
        with self._status.stage("snapshot_copy"):
            # The last copy's memory is given up only now, for this one to take. A virtual machine returns unused
            # memory to its host, and copying into that holds the loop up many times as long.
            self._copy = None
            self._copy = copy = state.copy()
        self._messages_in_upload, self._first_change_after_copy = self._unsaved_messages, None
        self._upload_is_urgent, self._is_urgent = self._is_urgent, False
        self._upload = self._thread.start(lambda: self._try_to_store(copy))

    def wait(self) -> None:
        if self._upload:
            succeeded, self._upload = self._upload.result(), None
            if succeeded:
                self._unsaved_messages -= self._messages_in_upload
                self._status.unsaved_since = self._first_change_after_copy
            else:
                self._is_urgent |= self._upload_is_urgent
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
        self._closed, self._copy = True, None
        self._thread.close()
        self._status.unsaved_since = None

    def _try_to_store(self, state: State) -> bool:
        try:
            self._store(state)
        except UnavailableError as error:
            metrics.STORE_FAILURES.inc()
            log.warning("A snapshot failed; recovery will replay from an older one: %s", error)
            return False
        return True

    def _store(self, state: State) -> None:
        store, cluster, service = self._context.store, self._context.cluster, self._context.service
        with metrics.STAGE_SECONDS.labels("snapshot_upload").time():
            data = state.to_bytes()
            store.write(state.name, data)
        self._status.snapshot = Stored(state.name, len(data), time.time())
        log.info("Saved snapshot %s: %d articles, %.1f MB.", state.name, state.operator.articles, len(data) / 1e6)
        if self._closed:
            # The term has ended, perhaps for a rollback to the very snapshot that would be pruned.
            return
        oldest = store.prune(state.name, service.keep_snapshots, service.snapshot_seconds)
        if oldest.generation == state.generation:
            try:
                cluster.delete_below(cluster.settings.journal_topic, {0: oldest.journal_offset})
            except KafkaException as exception:
                if not self._warned_of_trimming:
                    self._warned_of_trimming = True
                    log.warning("The journal could not be trimmed, which needs Delete: %s", error_of(exception).str())
