"""The Kafka record that answers each input message: an assignment, a deletion, a tombstone or a dead letter."""

import functools
from collections.abc import Sequence
from typing import cast

from topicwire.pipeline import dead_letters
from topicwire.pipeline.kafka.cluster import is_compacted
from topicwire.pipeline.kafka.polling import Headers
from topicwire.pipeline.kafka.writer import ANY_PARTITION, RECORD_OVERHEAD_BYTES, Outgoing
from topicwire.pipeline.reading.articles import Article, Deletion, Reason, Tombstone, Unreadable
from topicwire.pipeline.reading.messages import key_text
from topicwire.pipeline.records import KafkaSource, RecordEncoder, make_records
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.outcomes import Outcome, in_slices
from topicwire.pipeline.settings import Role

_ENCODING_HEADERS = {"contenttype", "contentencoding", "contentlength", "typeid", "contenttypeid", "valueschemaid"}
_NO_KEY = Unreadable(Reason.UNDELIVERABLE, "it has no key, and the output topic is compacted")


class OutgoingRecords:
    """An outcome that cannot be delivered has its `reading` changed to the reason why."""

    def __init__(self, context: Context) -> None:
        self._context, self._names = context, context.cluster.settings
        self._encoder = RecordEncoder(context.record, context.service.output_format)
        self.read_limits()

    def read_limits(self) -> None:
        """A refusal that can be foreseen saves an aborted transaction."""
        config = self._context.cluster.topic_config(self._names.output_topic)
        self._needs_keys = is_compacted(config)
        self._max_bytes = float(config.get("max.message.bytes", "inf")) - RECORD_OVERHEAD_BYTES

    def for_all(self, outcomes: list[Outcome], lineage: str, *, may_embed: bool = True) -> list[Outgoing]:
        source, target = map(self._context.cluster.recent_shape, (self._names.input_topic, self._names.output_topic))
        aligned = source is not None and target is not None and source.partitions == target.partitions
        topic, max_bytes, records = self._names.output_topic, self._max_bytes, []
        for part in in_slices(outcomes):
            records += [
                Outgoing(
                    topic,
                    value,
                    outcome.message.key(),
                    outcome.partition if aligned else ANY_PARTITION,
                    outcome.headers and _travelling(outcome.headers),
                )
                if value is None or (type(value) is bytes and len(value) <= max_bytes)
                else self.dead_letter(outcome, value if isinstance(value, Unreadable) else _too_large(value))
                for outcome, value in zip(part, self._values(part, lineage, max_bytes if may_embed else 0), strict=True)
            ]
        return records

    def _values(self, outcomes: list[Outcome], lineage: str, room: float) -> Sequence[bytes | Unreadable | None]:
        """Each outcome's encoded record, None for a tombstone, or why it has no record."""
        if self._needs_keys:
            for outcome in outcomes:
                if outcome.message.key() is None and type(outcome.reading) is not Unreadable:
                    outcome.reading = _NO_KEY
        told = [outcome for outcome in outcomes if type(outcome.reading) in (Article, Deletion)]
        readings = cast(list[Article | Deletion], [outcome.reading for outcome in told])
        ids = [reading.id or self._stand_in_id(outcome) for reading, outcome in zip(readings, told, strict=True)]
        assignments = filter(None, [outcome.assignment for outcome in told])
        records = make_records(ids, readings, self._sources(told), assignments, lineage)
        values = self._encoder.encode_all(records, readings, room)
        if len(told) == len(outcomes):
            return values
        rest = iter(values)
        return [
            None if type(reading) is Tombstone else reading if type(reading) is Unreadable else next(rest)
            for reading in [outcome.reading for outcome in outcomes]
        ]

    def _stand_in_id(self, outcome: Outcome) -> str:
        return key_text(outcome.message.key()) or f"{self._names.input_topic}:{outcome.partition}:{outcome.offset}"

    def _sources(self, outcomes: list[Outcome]) -> list[KafkaSource]:
        topic = self._names.input_topic
        return [
            KafkaSource(topic, item.partition, item.offset, time[1] if (time := item.message.timestamp())[0] else None)
            for item in outcomes
        ]

    def dead_letter(self, outcome: Outcome, problem: Unreadable, *, minimal: bool = False) -> Outgoing:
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


def _too_large(value: bytes) -> Unreadable:
    return Unreadable(Reason.UNDELIVERABLE, f"its record of {len(value):,} bytes is too large for the output")


def _travelling(headers: Headers) -> Headers:
    return [header for header in headers if _travels_on(header[0])]


@functools.lru_cache(maxsize=1024)
def _travels_on(header: str) -> bool:
    """Headers that describe the input's encoding would mislead the output's readers."""
    plain = "".join(filter(str.isalnum, header.lower()))
    return plain not in _ENCODING_HEADERS and not header.startswith(("apicurio.value.", dead_letters.LEARNED))
