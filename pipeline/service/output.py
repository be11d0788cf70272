"""Commits a batch's outcomes, at most one record each, and counts them."""

import functools
from collections.abc import Sequence

from topicwire.pipeline import metrics
from topicwire.pipeline.journal import Entry
from topicwire.pipeline.kafka.writer import GroupOffsets, Outgoing, Writer, refusal_error
from topicwire.pipeline.logs import occasional_log
from topicwire.pipeline.reading.alarm import Alarm
from topicwire.pipeline.reading.articles import Article, PassedOver, Reason, Tombstone, Unreadable
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.model_metrics import count_articles
from topicwire.pipeline.service.outcomes import Outcome
from topicwire.pipeline.service.outgoing import OutgoingRecords

_dead_letter_log = occasional_log("dead_letters")


class Output:
    def __init__(self, context: Context, writer: Writer) -> None:
        self._context, self._writer = context, writer
        self._names = context.cluster.settings
        self._records = OutgoingRecords(context)
        self._limits_are_stale = False
        self._alarm = Alarm(context.fields.filter)

    def commit(
        self,
        outcomes: list[Outcome],
        lineage: str,
        entry: Entry | None,
        offsets: GroupOffsets,
        catalogue: Sequence[Outgoing] = (),
    ) -> int:
        """Returns the journal entry's offset."""
        status = self._context.status
        with status.stage("encode", timed=bool(outcomes)):
            if self._limits_are_stale:
                self._records.read_limits()
                self._limits_are_stale = False
            answered = [outcome for outcome in outcomes if type(outcome.reading) is not PassedOver]
            records = self._records.for_all(answered, lineage)
        with status.stage("commit", timed=bool(outcomes)):
            stand_in = functools.partial(self._stand_in, answered, records, lineage, set())
            journal_offset = self._writer.commit([*records, *catalogue], entry, offsets, stand_in)
        self._count(outcomes)
        return journal_offset

    def _stand_in(
        self,
        outcomes: list[Outcome],
        records: list[Outgoing],
        lineage: str,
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
            return self._records.dead_letter(outcome, outcome.reading, minimal=True)
        (lighter,) = self._records.for_all([outcome], lineage, may_embed=False)
        if lighter != records[index]:
            records[index] = lighter
            return lighter
        refused = Unreadable(Reason.UNDELIVERABLE, f"its record was refused: {refusal}")
        return self._records.dead_letter(outcome, refused)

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
                (metrics.TOMBSTONES if isinstance(reading, Tombstone) else metrics.DELETIONS).inc()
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
