"""The transactional producer. One transaction holds a batch's records, its journal entry and its offsets."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec
from confluent_kafka import KafkaError, KafkaException, Message, TopicPartition

from topicwire.pipeline.errors import RecoveryNeededError, UnavailableError, UserError
from topicwire.pipeline.journal import Entry, encode_entry
from topicwire.pipeline.kafka.cluster import DEFAULT_MAX_MESSAGE_BYTES, Cluster, error_of
from topicwire.pipeline.kafka.polling import Headers, offset_of
from topicwire.pipeline.logs import log
from topicwire.pipeline.metrics import TRANSACTION_RETRIES

ANY_PARTITION = -1

_INIT_SECONDS = 20
_RETRY_SECONDS = 1
_REFUSED_FOR_GOOD = {
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.RECORD_LIST_TOO_LARGE,
    KafkaError.INVALID_RECORD,
    KafkaError.INVALID_MSG,
    KafkaError.INVALID_TIMESTAMP,
    KafkaError._INVALID_DIFFERENT_RECORD,
}
_OUT_OF_GROUP = {KafkaError.ILLEGAL_GENERATION, KafkaError.UNKNOWN_MEMBER_ID, KafkaError.FENCED_INSTANCE_ID}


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


class Writer:
    def __init__(self, cluster: Cluster, transactional_id: str, topics: Sequence[str], timeout_seconds: int) -> None:
        self._cluster = cluster
        self._entry_offset = -1
        self._has_delivered = False
        # The broker's limit applies to a whole batch of records, and librdkafka does not split one that is refused.
        batch_bytes = min([DEFAULT_MAX_MESSAGE_BYTES, *map(cluster.max_message_bytes, topics)])
        self._producer = cluster.producer(
            {
                "transactional.id": transactional_id,
                "transaction.timeout.ms": timeout_seconds * 1000,
                "partitioner": "murmur2_random",
                "compression.type": "lz4",
                "batch.size": batch_bytes,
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
                "With fewer than three brokers, set transaction.state.log.replication.factor=1 and "
                "transaction.state.log.min.isr=1 on them.",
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
        flush_every = len(records) or 1
        while error := self._attempt(records, flush_every, entry, offsets):
            TRANSACTION_RETRIES.labels(error.name()).inc()
            denial = self._cluster.denial(error)
            # Access that was never given is a mistake in the set-up. Access that was taken away may come back.
            if denial and not self._has_delivered:
                raise denial
            if error.code() not in _REFUSED_FOR_GOOD:
                log.warning("A transaction was aborted, and will be sent again: %s", denial or error.str())
                time.sleep(_RETRY_SECONDS)
            elif stand_in and self._replace_refused(records, range(len(records)), stand_in):
                continue
            elif flush_every > 1:
                # No record is at fault, so they may only be too large together.
                flush_every //= 2
            else:
                raise UserError(
                    f"the broker refuses a record: {error.str()}",
                    "Check max.message.bytes, cleanup.policy and the timestamp limits of the topics written to.",
                )
        self._has_delivered = self._has_delivered or bool(records)
        return self._entry_offset

    def _attempt(
        self, records: Sequence[Outgoing], flush_every: int, entry: Entry | None, offsets: GroupOffsets | None
    ) -> KafkaError | None:
        """The commit order. Returns the error if the transaction was aborted."""
        try:
            self._producer.begin_transaction()
            if entry is not None:
                topic = self._cluster.settings.journal_topic
                self._producer.produce(topic, encode_entry(entry), partition=0, on_delivery=self._on_entry_written)
            for start in range(0, len(records), flush_every):
                if start:
                    self._producer.flush()
                self._produce(records[start : start + flush_every])
            if offsets and offsets.positions:
                _until_answered(self._producer.send_offsets_to_transaction, *offsets)
            _until_answered(self._producer.commit_transaction)
        except KafkaException as exception:
            return self._abort(error_of(exception))
        return None

    def _produce(self, records: Sequence[Outgoing], on_delivery: Any = None) -> None:
        produce = self._producer.produce
        try:
            for record in records:
                produce(record.topic, record.value, record.key, record.partition, on_delivery, headers=record.headers)
        except KafkaException as exception:
            # An earlier record has already doomed the transaction, and the next step will say why.
            if error_of(exception).code() != KafkaError._STATE:
                raise

    def _on_entry_written(self, error: KafkaError | None, message: Message) -> None:
        if error is None:
            self._entry_offset = offset_of(message)

    def _abort(self, error: KafkaError) -> KafkaError:
        try:
            _until_answered(self._producer.abort_transaction)
        except KafkaException as exception:
            fenced = RecoveryNeededError(f"the producer was fenced or has failed: {error.str()}")
            raise self._cluster.denial(error) or fenced from exception
        if error.code() in _OUT_OF_GROUP:
            raise RecoveryNeededError(f"this worker's partitions went to another: {error.str()}")
        return error

    def _replace_refused(self, records: list[Outgoing], suspects: range, stand_in: StandIn) -> bool:
        """The broker refuses whole batches, so halve the suspects until the records at fault stand alone."""
        refusal = self._try_out(records[suspects.start : suspects.stop])
        if refusal is None:
            return False
        if len(suspects) == 1:
            records[suspects.start] = stand_in(suspects.start, refusal.str())
            return True
        middle = len(suspects) // 2
        first_half = self._replace_refused(records, suspects[:middle], stand_in)
        return self._replace_refused(records, suspects[middle:], stand_in) or first_half

    def _try_out(self, records: Sequence[Outgoing]) -> KafkaError | None:
        """Send records in a transaction that is then aborted, and return the broker's refusal if there is one."""
        errors: list[KafkaError | None] = []
        self._producer.begin_transaction()
        self._produce(records, lambda error, _: errors.append(error))
        self._producer.flush()
        _until_answered(self._producer.abort_transaction)
        return next((error for error in errors if error and error.code() in _REFUSED_FOR_GOOD), None)


def leaders_writer(cluster: Cluster) -> Writer:
    """Everything that writes to the journal does so under one id, so each writer fences the one before."""
    names = cluster.settings
    return Writer(cluster, names.pipeline_id, [names.output_topic, names.dead_letter_topic], 60)


def _until_answered(call: Callable[..., None], *arguments: object) -> None:
    """A call that timed out may yet succeed at the broker, so it is resumed, never abandoned."""
    while True:
        try:
            # Without a timeout, as librdkafka advises: it then waits out the transaction's own.
            call(*arguments)
            return
        except KafkaException as exception:
            error = error_of(exception)
            if not error.retriable():
                raise
            TRANSACTION_RETRIES.labels(error.name()).inc()
            log.warning("Kafka has not answered within a transaction. Still trying: %s", error.str())
            time.sleep(_RETRY_SECONDS)
