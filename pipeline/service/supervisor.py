"""Runs the loop in a thread and watches it from outside, so that signals, lag and stalls are seen while it blocks."""

import logging
import os
import signal
import sys
import threading
import time
import traceback
from concurrent.futures import Future, wait
from contextlib import ExitStack

from confluent_kafka import KafkaException

from topicwire.pipeline import metrics
from topicwire.pipeline.kafka.cluster import error_of
from topicwire.pipeline.logs import log
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.endpoints import serve_endpoints
from topicwire.pipeline.service.loop import TakeDuty, serve
from topicwire.pipeline.service.model_metrics import announce_role
from topicwire.pipeline.threads import Periodic, in_background

STOP_DEADLINE_SECONDS = 25
_STACKS_AFTER_SECONDS = 60
_LAG_INTERVAL_SECONDS = 2


def supervise(context: Context, take_duty: TakeDuty | None = None) -> None:
    """Run the service until it is stopped. Call this from the main thread."""
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: context.stop.set())
    announce_role(context.service.role)
    with ExitStack() as stack:
        if port := context.service.metrics_port:
            stack.enter_context(serve_endpoints(context.service.metrics_host, port, context.status))
            stack.callback(Periodic(_LagSampler(context).sample, _LAG_INTERVAL_SECONDS).close)
        finished = in_background(lambda: serve(context, take_duty), "loop")
        _watch(context, finished)
        finished.result()


def _watch(context: Context, finished: Future[None]) -> None:
    deadline = float("inf")
    reported_seconds = 0.0
    while not wait([finished], timeout=0.5).done:
        if context.stop.is_set():
            deadline = min(deadline, time.monotonic() + STOP_DEADLINE_SECONDS)
        if time.monotonic() > deadline:
            log.error(
                "Could not stop cleanly within %d s. Nothing is lost: the next start recovers from the journal.",
                STOP_DEADLINE_SECONDS,
            )
            # The loop is blocked inside a client, which an ordinary exit would wait for.
            os._exit(1)
        stage, seconds = context.status.stall()
        if not stage:
            reported_seconds = 0
        elif seconds > 2 * reported_seconds:
            _log_stall(stage, seconds, with_stacks=reported_seconds < _STACKS_AFTER_SECONDS <= seconds)
            reported_seconds = seconds


def _log_stall(stage: str, seconds: float, *, with_stacks: bool) -> None:
    stacks = None
    if with_stacks:
        names = {thread.ident: thread.name for thread in threading.enumerate()}
        stacks = "\n".join(
            f"Thread {names.get(ident)}:\n{''.join(traceback.format_stack(frame))}"
            for ident, frame in sys._current_frames().items()
        )
    message = f"The {stage} stage has taken {seconds:.0f} s so far."
    log.handle(log.makeRecord(log.name, logging.WARNING, __file__, 0, message, (), None, sinfo=stacks))


class _LagSampler:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._reported: set[int] = set()

    def sample(self) -> None:
        cluster, status = self._context.cluster, self._context.status
        committed = status.committed
        try:
            ends = cluster.end_offsets(cluster.settings.input_topic, committed, committed=True)
        except KafkaException as exception:
            # The last figures stay up. The client's own errors, such as a timeout, have negative codes.
            status.brokers_up = error_of(exception).code() > 0
            return
        status.brokers_up = True
        for partition, end in ends.items():
            metrics.LAG.labels(partition).set(max(0, end - committed[partition]))
        for partition in self._reported - ends.keys():
            metrics.LAG.remove(partition)
        self._reported = set(ends)
