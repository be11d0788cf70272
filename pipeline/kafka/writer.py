"""The transactional producer. One transaction holds a batch's records, its journal entry and its offsets."""

import functools
import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import suppress
from typing import NamedTuple

import msgspec
from confluent_kafka import KafkaError, KafkaException, Message, TopicPartition

from topicwire.pipeline.errors import RecoveryNeededError, UnavailableError, UserError
from topicwire.pipeline.journal import Entry, encode_entry
from topicwire.pipeline.kafka.cluster import DEFAULT_MAX_MESSAGE_BYTES, NO_TRANSACTIONS_REMEDY, Cluster, error_of
from topicwire.pipeline.kafka.polling import Headers, offset_of
from topicwire.pipeline.logs import occasional_log
from topicwire.pipeline.metrics import TRANSACTION_RETRIES
from topicwire.pipeline.threads import in_background

ANY_PARTITION = -1
RECORD_OVERHEAD_BYTES = 200

_INIT_SECONDS = 20
# librdkafka can lose a request to a coordinator that restarts, and then only a new producer gets any further.
_ANSWER_SECONDS = 15
_RETRY_SECONDS = 1
_ENTRY = -1
_TOO_LARGE = {KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE}
_REFUSALS = {*_TOO_LARGE, KafkaError.INVALID_RECORD, KafkaError.INVALID_TIMESTAMP}
_OUT_OF_GROUP = {KafkaError.ILLEGAL_GENERATION, KafkaError.UNKNOWN_MEMBER_ID, KafkaError.FENCED_INSTANCE_ID}

_retry_log = occasional_log("transactions")


class Outgoing(msgspec.Struct, gc=False):
    topic: str
    value: bytes | None
    key: bytes | None
    partition: int
    headers: Headers | None


class GroupOffsets(NamedTuple):
    positions: list[TopicPartition]
    group_metadata: object


# Given a record's index and why the broker refused it, returns the record to send in its place.
StandIn = Callable[[int, str], Outgoing]


class _Deliveries:
    """The broker's answers by record. Apart from the writer, or a pending callback would keep the producer alive."""

    def __init__(self) -> None:
        self.entry_offset = -1
        self.failures: dict[int, KafkaError] = {}

    def report(self, index: int, error: KafkaError | None, message: Message) -> None:
        if error is not None:
            self.failures[index] = error
        elif message.offset() is None:
            # A broker that is just becoming a partition's leader can refuse a producer's first batch and accept its
            # second. librdkafka then takes the first for delivered too.
            self.failures[index] = KafkaError(KafkaError._BAD_MSG, "a record was acknowledged without an offset")
        elif index == _ENTRY:
            self.entry_offset = offset_of(message)


class Writer:
    def __init__(self, cluster: Cluster, transactional_id: str, topics: Sequence[str], timeout_seconds: int) -> None:
        self._cluster = cluster
        self._deliveries = _Deliveries()
        # A callback for each index, kept because making one costs more than producing its record.
        self._reports: list[Callable[[KafkaError | None, Message], None]] = []
        # The broker's limit applies to a whole batch of records, and librdkafka does not split one that is refused.
        batch_bytes = min([DEFAULT_MAX_MESSAGE_BYTES, *map(cluster.max_message_bytes, topics)])
        self._value_bytes_in_request = batch_bytes * 3 // 4
        self._producer = cluster.producer(
            {
                "transactional.id": transactional_id,
                "transaction.timeout.ms": timeout_seconds * 1000,
                "partitioner": "murmur2_random",
                "compression.type": "lz4",
                "batch.size": batch_bytes,
                # Records wait for a flush, which makes one request of each partition's.
                "linger.ms": 500,
                # The broker alone decides what is too large.
                "message.max.bytes": 1_000_000_000,
                "retry.backoff.ms": 10,
            }
        )

    def fence(self) -> None:
        """End any transaction under this id, and shut out whoever held it."""
        try:
            self._producer.init_transactions(_INIT_SECONDS)
        except KafkaException as exception:
            if not error_of(exception).retriable():
                raise
            raise UnavailableError(
                f"Kafka has not started transactions within {_INIT_SECONDS} s: {error_of(exception).str()}",
                NO_TRANSACTIONS_REMEDY,
            ) from exception

    def commit(
        self,
        records: Sequence[Outgoing] = (),
        entry: Entry | None = None,
        offsets: GroupOffsets | None = None,
        stand_in: StandIn | None = None,
    ) -> int:
        """Commit all of it once, however many attempts that takes, and return the journal entry's offset.

        Every attempt sends the same results, since the model has already learned the batch.
        """
        records = list(records)
        alone: set[int] = set()
        while error := self._attempt(records, alone, entry, offsets):
            refused = {index: why for index, why in self._deliveries.failures.items() if why.code() in _REFUSALS}
            for index, why in refused.items():
                # The broker names an invalid record, but a size applies to a batch, so each of it is next sent alone.
                if why.code() in _TOO_LARGE and index not in alone:
                    alone.add(index)
                elif stand_in and index != _ENTRY:
                    records[index] = stand_in(index, why.str())
                    alone.discard(index)
                else:
                    journal = self._cluster.settings.journal_topic
                    raise refusal_error(journal if index == _ENTRY else records[index].topic, why.str())
            if not refused:
                _retry_log.warning("A transaction was aborted, and will be sent again: %s", error.str())
                time.sleep(_RETRY_SECONDS)
        return self._deliveries.entry_offset

    def _attempt(
        self, records: Sequence[Outgoing], alone: set[int], entry: Entry | None, offsets: GroupOffsets | None
    ) -> KafkaError | None:
        """The commit order. Returns the error if the transaction was aborted."""
        self._deliveries.failures.clear()
        try:
            self._producer.begin_transaction()
            if entry is not None:
                self._produce_entry(entry)
            self._produce(records, alone)
            self._await_delivery()
            if offsets and offsets.positions:
                _until_answered(self._producer.send_offsets_to_transaction, *offsets)
            _until_answered(self._producer.commit_transaction)
        except KafkaException as exception:
            symptom = error_of(exception)
        else:
            return None
        # Outside the handler: the client never frees an error it raises, and that would hold this one's frames.
        return self._abort(self._root_cause(symptom))

    def _produce_entry(self, entry: Entry) -> None:
        report = functools.partial(self._deliveries.report, _ENTRY)
        self._producer.produce(self._cluster.settings.journal_topic, encode_entry(entry), None, 0, report)

    def _produce(self, records: Sequence[Outgoing], alone: set[int]) -> None:
        produce, reports = self._producer.produce, self._reports
        reports += [functools.partial(self._deliveries.report, index) for index in range(len(reports), len(records))]
        partition, pending = ANY_PARTITION, 0
        for index, record in enumerate(records):
            if record.partition != partition:
                partition, pending = record.partition, 0
            # librdkafka sends a partition one request at a time, and spins for as long as it holds a second.
            is_full = pending > self._value_bytes_in_request and partition != ANY_PARTITION
            if is_full or (alone and (index in alone or index - 1 in alone)):
                self._await_delivery()
                pending = 0
            pending += len(record.value or b"")
            # Any keyword makes the call half as dear again.
            if record.headers:
                produce(record.topic, record.value, record.key, partition, reports[index], headers=record.headers)
            else:
                produce(record.topic, record.value, record.key, partition, reports[index])

    def _await_delivery(self) -> None:
        """A plain flush would wait out the whole transaction for records that are stuck behind a failed one."""
        undelivered, progress_at = 0, time.monotonic()
        while (remaining := self._producer.flush(0.05)) and not self._deliveries.failures:
            if remaining != undelivered:
                undelivered, progress_at = remaining, time.monotonic()
            elif time.monotonic() - progress_at > _ANSWER_SECONDS:
                raise RecoveryNeededError(f"Kafka has accepted no record for {_ANSWER_SECONDS} s")
        for error in self._deliveries.failures.values():
            raise KafkaException(error)

    def _root_cause(self, symptom: KafkaError) -> KafkaError:
        """A failure purges the other records and fails later calls. A doomed producer gives the cause if asked."""
        try:
            self._producer.begin_transaction()
        except KafkaException as exception:
            if error_of(exception).txn_requires_abort():
                return error_of(exception)
        return symptom

    def _abort(self, error: KafkaError) -> KafkaError:
        TRANSACTION_RETRIES.labels(error.name()).inc()
        if denial := self._cluster.denial(error):
            raise denial
        try:
            _until_answered(self._producer.abort_transaction)
        except KafkaException as exception:
            raise RecoveryNeededError(f"the producer was fenced or has failed: {error_of(exception).str()}") from None
        if error.code() in _OUT_OF_GROUP:
            raise RecoveryNeededError(f"this worker's partitions went to another: {error.str()}")
        return error

    def close(self) -> None:
        """Drop what is undelivered. What is open is aborted by the id's next holder, or by its timeout."""
        self._producer.purge()
        # A failed producer reports its error again here.
        with suppress(KafkaException):
            self._producer.flush(0)
        self._deliveries.failures.clear()


def refusal_error(topic: str, refusal: str) -> UserError:
    return UserError(
        f"the Kafka topic {topic!r} refuses a record that nothing can stand in for: {refusal}",
        "Check its max.message.bytes and timestamp limits, and this machine's clock.",
    )


def leaders_writer(cluster: Cluster) -> Writer:
    """Everything that writes to the journal does so under one id, so each writer fences the one before."""
    names = cluster.settings
    return Writer(cluster, names.pipeline_id, [names.output_topic, names.dead_letter_topic, names.catalogue_topic], 60)


def _until_answered(call: Callable[..., None], *arguments: object) -> None:
    """A call that timed out may yet succeed at the broker, so it is resumed and never followed by an abort."""
    deadline = time.monotonic() + _ANSWER_SECONDS
    while (remaining := deadline - time.monotonic()) > 0:
        # In a thread that can be left behind, since a lost request for offsets outlasts even its own timeout.
        answer = in_background(functools.partial(call, *arguments, remaining), "transaction")
        if not wait([answer], remaining + 1).done:
            break
        failure = answer.exception()
        if failure is None:
            return
        if not (isinstance(failure, KafkaException) and error_of(failure).retriable()):
            raise failure
        TRANSACTION_RETRIES.labels(error_of(failure).name()).inc()
        time.sleep(0.1)
    raise RecoveryNeededError(f"Kafka has not answered for {_ANSWER_SECONDS} s, so a transaction's outcome is unknown")
