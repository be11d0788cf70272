"""The one loop that every role runs, and what it does when something breaks."""

import gc
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Protocol

from confluent_kafka import KafkaException, Message

from topicwire.operators.compilation import compile_kernels
from topicwire.pipeline import metrics
from topicwire.pipeline.errors import DeniedError, RecoveryNeededError, UnavailableError
from topicwire.pipeline.journal import Progress
from topicwire.pipeline.kafka.cluster import error_of
from topicwire.pipeline.kafka.owned_topics import ensure_owned_topics
from topicwire.pipeline.logs import log
from topicwire.pipeline.reading.messages import ArticleReader
from topicwire.pipeline.report.overview import overview_of
from topicwire.pipeline.service.context import Context, StopRequestedError
from topicwire.pipeline.service.leader import Leader
from topicwire.pipeline.service.learner import Learner
from topicwire.pipeline.service.model_metrics import counting_births
from topicwire.pipeline.service.outcomes import Outcome, assign_topics, parse_messages
from topicwire.pipeline.service.status import Phase
from topicwire.pipeline.service.worker import Worker
from topicwire.pipeline.settings import Role
from topicwire.pipeline.state import State, prepare_kernels

_MAX_DELAY_SECONDS = 10
_GAUGE_SECONDS = 1


class Duty(Protocol):
    """A role's side of the loop. Making one blocks until the replica is entitled to work."""

    @property
    def state(self) -> State: ...

    @property
    def progress(self) -> Progress:
        """As it stood before the batch in hand."""

    @property
    def caught_up(self) -> bool: ...

    def take(self) -> list[Message]: ...

    def confirm_mandate(self) -> None:
        """Raises `RecoveryNeededError` if the journal or the election has overtaken the batch in hand."""

    def commit(self, outcomes: list[Outcome]) -> None:
        """Called on every turn, with no outcomes when the feed is quiet."""

    def finish(self) -> None: ...


TakeDuty = Callable[[Context, ExitStack], Duty]
_DUTIES: dict[Role, TakeDuty] = {Role.BOTH: Leader, Role.LEARN: Learner, Role.LABEL: Worker}


def serve(context: Context, take_duty: TakeDuty | None = None) -> None:
    """Work in terms. Whatever ends one, the next starts from the snapshots and the journal alone."""
    status, delay = context.status, 0.0
    with suppress(StopRequestedError):
        while True:
            started, done = time.monotonic(), status.messages_done
            try:
                _serve_term(context, take_duty or _DUTIES[context.service.role])
                return
            except (KafkaException, RecoveryNeededError, UnavailableError, DeniedError) as exception:
                _begin_recovery(context, exception)
            # Now, so that the old model is gone before the next is loaded.
            gc.collect()
            was_useful = status.messages_done > done or time.monotonic() - started > _MAX_DELAY_SECONDS
            delay = 0 if was_useful else min(_MAX_DELAY_SECONDS, 2 * delay or 0.25)
            context.pause(delay)


def _serve_term(context: Context, take_duty: TakeDuty) -> None:
    with ExitStack() as resources:
        _prepare(context)
        duty = take_duty(context, resources)
        # So that `skip` can step over a message whose schema the registry will not give.
        context.while_waiting.append(duty.confirm_mandate)
        resources.callback(context.while_waiting.clear)
        # A stop while a batch waits to be read leaves the model as the last commit had it.
        with suppress(StopRequestedError):
            _work(context, duty)
        context.status.phase = Phase.STOPPING
        duty.finish()
        log.info("Stopped cleanly. The model has learned %d articles.", duty.state.operator.articles)


def _prepare(context: Context) -> None:
    if context.status.phase is Phase.STARTING and context.service.role is not Role.LABEL:
        context.store.check_writable()
    context.cluster.connect()
    ensure_owned_topics(context.cluster)
    prepare_kernels()
    # The rarer ones too, or a birth might hold up the labels.
    compile_kernels()


def _work(context: Context, duty: Duty) -> None:
    status, service = context.status, context.service
    reader = context.reader(context.fields)
    status.phase = Phase.WORKING
    busy_at = gauges_due = time.monotonic()
    while not context.stop.is_set():
        with status.stage("consume"):
            messages = duty.take()
        with counting_births(duty.state.operator):
            duty.commit(_label(context, duty, reader, messages) if messages else [])
        status.messages_done += len(messages)
        if time.monotonic() >= gauges_due:
            status.gauges.show(duty.state.operator)
            status.overview = overview_of(duty.state)
            gauges_due = time.monotonic() + _GAUGE_SECONDS
        if messages or not duty.caught_up:
            busy_at = time.monotonic()
        elif service.until_idle is not None and time.monotonic() - busy_at >= service.until_idle:
            return


def _label(context: Context, duty: Duty, reader: ArticleReader, messages: list[Message]) -> list[Outcome]:
    with context.status.stage("parse"):
        outcomes = parse_messages(messages, reader, duty.progress)
    with context.status.stage("label"):
        learn = context.service.role is not Role.LABEL
        assign_topics(outcomes, duty.state, learn=learn, all_topics=context.record.all_topics)
    return outcomes


def _begin_recovery(context: Context, failure: Exception) -> None:
    """What has never worked is a mistake to report. What has worked is waited for."""
    status = context.status
    _drop_tracebacks(failure)
    if isinstance(failure, KafkaException):
        failure = context.cluster.denial(error_of(failure)) or RecoveryNeededError(error_of(failure).str())
    if isinstance(failure, DeniedError) and not (status.messages_done or status.has_stood_by):
        raise failure
    if status.phase is not Phase.STARTING:
        status.phase = Phase.RECOVERING
        metrics.RECOVERIES.inc()
    elif isinstance(failure, UnavailableError):
        raise failure
    log.warning("Starting over from the snapshots and the journal: %s", failure)


def _drop_tracebacks(failure: BaseException | None) -> None:
    """The Kafka client never frees an error it raises, which may lead through these to the old model and clients."""
    while failure:
        failure.__traceback__, failure = None, failure.__context__
