"""Turns outcomes into Kafka records, at most one each, commits them and counts them."""

import functools
from collections.abc import Sequence

from topicwire.pipeline import dead_letters, metrics
from topicwire.pipeline.journal import Entry
from topicwire.pipeline.kafka.compaction import is_compacted
from topicwire.pipeline.kafka.writer import (
    ANY_PARTITION,
    RECORD_OVERHEAD_BYTES,
    GroupOffsets,
    Outgoing,
    Writer,
    refusal_error,
)
from topicwire.pipeline.logs import occasional_log
from topicwire.pipeline.reading.alarm import Alarm
from topicwire.pipeline.reading.articles import NAMELESS_DELETION, Article, Deletion, PassedOver, Reason, Unreadable
from topicwire.pipeline.reading.messages import id_in_key
from topicwire.pipeline.records import KafkaSource, RecordEncoder
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.health import count_articles
from topicwire.pipeline.service.outcomes import Outcome
from topicwire.pipeline.settings import Role

_ENCODING_HEADERS = {"contenttype", "contentencoding", "contentlength", "typeid", "contenttypeid", "valueschemaid"}
_dead_letter_log = occasional_log("dead_letters")


class Output:
    def __init__(self, context: Context, writer: Writer) -> None:
        self._context, self._writer = context, writer
        self._names = context.cluster.settings
        self._encoder = RecordEncoder(context.record, context.service.output_format)
        self._alarm = Alarm(context.fields.filter)
        self._read_limits()

    def _read_limits(self) -> None:
        """A refusal that can be foreseen saves an aborted transaction."""
        config = self._context.cluster.topic_config(self._names.output_topic)
        self._limits_are_stale = False
        self._needs_keys = is_compacted(config)
        self._max_bytes = float(config.get("max.message.bytes", "inf")) - RECORD_OVERHEAD_BYTES

    def commit(
        self,
        outcomes: list[Outcome],
        lineage: str,
        entry: Entry | None,
        offsets: GroupOffsets,
        catalogue: Sequence[Outgoing] = (),
    ) -> int:
        """Returns the journal entry's offset."""
        status, cluster = self._context.status, self._context.cluster
        with status.stage("encode", timed=bool(outcomes)):
            if self._limits_are_stale:
                self._read_limits()
            source, target = map(cluster.recent_shape, (self._names.input_topic, self._names.output_topic))
            aligned = source is not None and target is not None and source.partitions == target.partitions
            answered = [outcome for outcome in outcomes if type(outcome.reading) is not PassedOver]
            records = [self._record(outcome, lineage, aligned, self._max_bytes) for outcome in answered]
        with status.stage("commit", timed=bool(outcomes)):
            stand_in = functools.partial(self._stand_in, answered, records, lineage, aligned, set())
            journal_offset = self._writer.commit([*records, *catalogue], entry, offsets, stand_in)
        self._count(outcomes)
        return journal_offset

    def _record(self, outcome: Outcome, lineage: str, aligned: bool, room_to_embed: float) -> Outgoing:
        reading, key = outcome.reading, outcome.message.key()
        if type(reading) is Unreadable:
            return self._dead_letter(outcome, reading)
        if key is None and self._needs_keys:
            problem = Unreadable(Reason.UNDELIVERABLE, "it has no key, and the output topic is compacted")
            return self._dead_letter(outcome, problem)
        value: bytes | Unreadable | None = None
        if type(reading) is Article and outcome.assignment:
            kind, timestamp = outcome.message.timestamp()
            source = KafkaSource(
                self._names.input_topic, outcome.partition, outcome.offset, timestamp if kind else None
            )
            identifier = reading.id or _key_text(key) or f"{source.topic}:{source.partition}:{source.offset}"
            value = self._encoder.encode(identifier, reading, outcome.assignment, lineage, source, room_to_embed)
        elif type(reading) is Deletion:
            deleted = reading.id or (key and id_in_key(key, self._context.fields)) or _key_text(key)
            value = self._encoder.encode_deletion(deleted) if deleted else NAMELESS_DELETION
        if type(value) is bytes and len(value) > self._max_bytes:
            value = Unreadable(Reason.UNDELIVERABLE, f"its record of {len(value):,} bytes is too large for the output")
        if isinstance(value, Unreadable):
            return self._dead_letter(outcome, value)
        headers = outcome.headers and [header for header in outcome.headers if _travels_on(header[0])]
        return Outgoing(self._names.output_topic, value, key, outcome.partition if aligned else ANY_PARTITION, headers)

    def _dead_letter(self, outcome: Outcome, problem: Unreadable, *, minimal: bool = False) -> Outgoing:
        outcome.reading = problem
        # A worker cannot tell whether the learner passed a message before it was skipped.
        maybe_learned = problem.reason is Reason.SKIPPED and self._context.service.role is Role.LABEL
        learned = outcome.already_learned or outcome.assignment is not None or maybe_learned
        headers = dead_letters.describe(
            problem, self._names.input_topic, outcome.partition, outcome.offset, learned=learned, minimal=minimal
        )
        if minimal:
            key = f"{outcome.partition}:{outcome.offset}".encode()
            return Outgoing(self._names.dead_letter_topic, b"", key, ANY_PARTITION, headers)
        headers = dead_letters.senders_own(outcome.headers) + headers
        message = outcome.message
        return Outgoing(self._names.dead_letter_topic, message.value(), message.key(), ANY_PARTITION, headers)

    def _stand_in(
        self,
        outcomes: list[Outcome],
        records: list[Outgoing],
        lineage: str,
        aligned: bool,
        minimal: set[int],
        index: int,
        refusal: str,
    ) -> Outgoing:
        """A refused record sheds its embedded article, then becomes a dead letter, and then a minimal one."""
        if index >= len(outcomes):
            raise refusal_error(self._names.catalogue_topic, refusal)
        outcome = outcomes[index]
        self._limits_are_stale = True
        if index in minimal:
            raise refusal_error(self._names.dead_letter_topic, refusal)
        if isinstance(outcome.reading, Unreadable):
            minimal.add(index)
            return self._dead_letter(outcome, outcome.reading, minimal=True)
        if (lighter := self._record(outcome, lineage, aligned, room_to_embed=0)) != records[index]:
            records[index] = lighter
            return lighter
        return self._dead_letter(outcome, Unreadable(Reason.UNDELIVERABLE, f"its record was refused: {refusal}"))

    def _count(self, outcomes: list[Outcome]) -> None:
        count_articles(outcomes)
        problems: list[Unreadable] = []
        filtered: list[PassedOver] = []
        unchanged: list[PassedOver] = []
        for reading in [outcome.reading for outcome in outcomes if type(outcome.reading) is not Article]:
            if isinstance(reading, Unreadable):
                problems.append(reading)
                metrics.DEAD_LETTERS.labels(reading.reason).inc()
            elif isinstance(reading, PassedOver):
                (filtered if reading.reason == "filtered" else unchanged).append(reading)
            else:
                (metrics.TOMBSTONES if reading is None else metrics.DELETIONS).inc()
        metrics.PASSED_OVER.labels("filtered").inc(len(filtered))
        metrics.PASSED_OVER.labels("unchanged").inc(len(unchanged))
        if problems:
            report_unreadable(outcomes, f"went to {self._names.dead_letter_topic}")
        self._alarm.note(len(outcomes), problems, filtered)


def report_unreadable(outcomes: list[Outcome], fate: str) -> None:
    unreadable = [(outcome, outcome.reading) for outcome in outcomes if type(outcome.reading) is Unreadable]
    for outcome, problem in unreadable[:1]:
        _dead_letter_log.warning(
            "%d of %d messages %s. The first, partition %d offset %d: %s",
            *(len(unreadable), len(outcomes), fate, outcome.partition, outcome.offset, problem.detail),
        )


def _key_text(key: bytes | None) -> str | None:
    # A binary key would make an unreadable id.
    return text if key and (text := key.decode(errors="surrogateescape")).isprintable() else None


@functools.lru_cache(maxsize=1024)
def _travels_on(header: str) -> bool:
    """Headers that describe the input's encoding would mislead the output's readers."""
    plain = "".join(filter(str.isalnum, header.lower()))
    return plain not in _ENCODING_HEADERS and not header.startswith(("apicurio.value.", dead_letters.LEARNED))
