"""A leader that writes an archive's records first, and stops once it is past the archive's articles in the input."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from confluent_kafka import Message
from msgspec.structs import replace

from topicwire.pipeline.assigning import assign
from topicwire.pipeline.backfill.archive import Item, batches_after
from topicwire.pipeline.backfill.overlap import ArchivedArticles, Position
from topicwire.pipeline.backfill.placement import partitioner_for
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.journal import Backfilled, Progress
from topicwire.pipeline.kafka.polling import offset_of, partition_of
from topicwire.pipeline.kafka.range_reader import RangeReader
from topicwire.pipeline.kafka.writer import RECORD_OVERHEAD_BYTES, Outgoing
from topicwire.pipeline.logs import log, occasional_log
from topicwire.pipeline.reading.articles import Reason, Unreadable
from topicwire.pipeline.reading.files import FileReader
from topicwire.pipeline.records import RecordEncoder, make_records
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.leader import Leader
from topicwire.pipeline.service.outcomes import Outcome, parse_messages
from topicwire.pipeline.state import State
from topicwire.pipeline.store import Store

_progress_log = occasional_log("backfill")


@dataclass
class Job:
    """What outlasts a term."""

    files: Sequence[str]
    bad_lines: int = 0
    is_finished: bool = False


def no_model_error(store: Store) -> UserError:
    return UserError(f"--state {store.url} holds no model to label with", "Run `topicwire fit` first.")


def refuse_if_begun(progress: Progress) -> None:
    if not progress.backfilled and (progress.next_offsets or progress.delegated_partitions):
        raise UserError(
            "this pipeline has already run, or finished its backfill",
            "Go on with `topicwire run`, or backfill a new pipeline, with another --output-topic and --state.",
        )


class Backfiller(Leader):
    def __init__(self, job: Job, context: Context, resources: ExitStack) -> None:
        super().__init__(context, resources)
        self._job = job
        self._encoder = RecordEncoder(context.record, context.service.output_format)
        self._passed_over: list[Position] = []
        cluster, archived = context.cluster, ArchivedArticles()
        self._room = cluster.max_message_bytes(cluster.settings.output_topic) - RECORD_OVERHEAD_BYTES
        self._partition_for = partitioner_for(cluster)
        self._write_archive(archived)
        partitions = range(cluster.input_shape().partitions)
        self._ends = cluster.end_offsets(cluster.settings.input_topic, partitions, committed=True)
        self._overlap = archived.positions_in(self._scan_input())
        log.info("Catching up with the input topic, where the archive covers %d messages.", len(self._overlap))

    def _check_model(self, model: State | None) -> None:
        if not (model and model.operator.vocabulary_size):
            raise no_model_error(self._context.store)

    def _check_backfill(self) -> None:
        refuse_if_begun(self.progress)

    def _write_archive(self, archived: ArchivedArticles) -> None:
        reader, done = FileReader(self._job.files, self._context.fields), self.progress.backfilled or Backfilled(0, 0)
        self._commit_records([], done)
        for items, reached in batches_after(done, reader, archived):
            self._attend()
            self._commit_records(list(self._records(items, reader)), reached)
            _progress_log.info("Wrote %d of the archive's records.", reached.records)
        self._job.bad_lines = reader.failed

    def _attend(self) -> None:
        """What the loop does between its batches."""
        self._context.pause()
        self.confirm_mandate()
        self._answer_edits()
        if self._uploader.is_due():
            self._uploader.start(self.state)

    def _records(self, items: list[Item], reader: FileReader) -> Iterator[Outgoing]:
        topic, encoder, room = self._context.cluster.settings.output_topic, self._encoder, self._room
        ids, sources, readings = zip(*items, strict=True)
        assignments = assign(self.state.operator, readings, learn=False, all_topics=self._context.record.all_topics)
        records = make_records(ids, readings, sources, iter(assignments), self.state.lineage)
        for (identifier, source, reading), record in zip(items, records, strict=True):
            key = identifier.encode(errors="backslashreplace")
            (value,) = encoder.encode_all([record], [reading], room - len(key))
            if isinstance(value, bytes) and len(key) + len(value) <= room:
                yield Outgoing(topic, value, key, self._partition_for(key), None)
            else:
                too_large = Unreadable(Reason.UNDELIVERABLE, "its record is too large for the output topic")
                reader.report(source.file, source.line, too_large if isinstance(value, bytes) else value)

    def _commit_records(self, records: list[Outgoing], reached: Backfilled) -> None:
        self._input.progress = replace(self.progress, backfilled=reached)
        self._commit_entry(self._entry([]), records)

    def _scan_input(self) -> Iterator[Outcome]:
        context, topic = self._context, self._context.cluster.settings.input_topic
        starts, reader = context.cluster.first_offsets(topic, self._ends), context.reader(context.fields)
        with closing(RangeReader(context.cluster, topic)) as ranges:
            for _, _, messages in ranges.scan(self.progress.input_id, starts, self._ends):
                self._attend()
                yield from parse_messages(messages, reader, self.progress)

    def take(self) -> list[Message]:
        by_position = {(partition_of(message), offset_of(message)): message for message in super().take()}
        self._passed_over = [position for position in by_position if position in self._overlap]
        return [message for position, message in by_position.items() if position not in self._overlap]

    def _left_out(self, outcomes: list[Outcome]) -> list[Position]:
        return sorted([*super()._left_out(outcomes), *self._passed_over])

    def commit(self, outcomes: list[Outcome]) -> None:
        progress = self._input.progress
        is_past = all(progress.next_offsets.get(partition, -1) >= end for partition, end in self._ends.items())
        if is_past:
            self._input.progress = replace(progress, backfilled=None)
        super().commit(outcomes)
        if is_past:
            # So that the snapshot has the new position too.
            self._uploader.note_change(0)
            self._job.is_finished = True
            self._context.stop.set()
