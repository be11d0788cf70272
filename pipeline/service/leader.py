"""Plain `run`: one replica learns and labels, and journals each batch with its outputs."""

import time
from contextlib import ExitStack

from msgspec.structs import replace

from topicwire.pipeline.journal import Batch, Progress, Range
from topicwire.pipeline.logs import log
from topicwire.pipeline.reading.articles import Unreadable
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.leadership import Leadership
from topicwire.pipeline.service.outcomes import Outcome, batch_entry
from topicwire.pipeline.service.output import Output
from topicwire.pipeline.service.status import Phase
from topicwire.pipeline.service.worker import workers_offsets

# Kafka forgets a transactional id and a group's offsets after seven quiet days.
_HEARTBEAT_SECONDS = 3600


class Leader(Leadership):
    def __init__(self, context: Context, resources: ExitStack) -> None:
        super().__init__(context, resources)
        self._output = Output(context, self._writer)
        self._heartbeat_at = 0.0

    def commit(self, outcomes: list[Outcome]) -> None:
        operator = self.state.operator
        before, after = self.progress, self._input.progress
        if after != before or time.monotonic() >= self._heartbeat_at:
            entry = self._entry(outcomes)
            if labelled := before.labelled_below:
                outcomes = [outcome for outcome in outcomes if outcome.offset >= labelled.get(outcome.partition, 0)]
            journal_offset = self._output.commit(
                outcomes, self.state.lineage, entry, self._group_offsets(after), self._catalogue.changes(self.state)
            )
            self.state.advance(journal_offset, entry)
            self._heartbeat_at = time.monotonic() + _HEARTBEAT_SECONDS
            self._context.status.note(operator, after.next_offsets)
            if entry.ranges:
                self._uploader.note_change(sum(end - start for _, start, end in entry.ranges))
        if self._uploader.is_due():
            self._uploader.start(self.state)

    def _entry(self, outcomes: list[Outcome]) -> Batch:
        return batch_entry(outcomes, self._input.progress, self.state.operator, _runs(self._left_out(outcomes)))

    def _left_out(self, outcomes: list[Outcome]) -> list[tuple[int, int]]:
        return [(item.partition, item.offset) for item in outcomes if type(item.reading) is Unreadable]

    def _starting_progress(self) -> Progress:
        if self.progress.delegated_partitions:
            return self._take_output_back()
        self._notice_group_reset()
        return self.progress

    def _notice_group_reset(self) -> None:
        names = self._context.cluster.settings
        journalled = self.progress.output_offsets
        group = self._context.cluster.group_offsets(names.pipeline_id, names.input_topic)
        if any(offset != journalled.get(p, offset) for p, offset in group.items()):
            log.warning(
                "The offsets of the group %s were changed. That has no effect, since the journal holds the position; "
                "`topicwire seek` moves it.",
                names.pipeline_id,
            )

    def _take_output_back(self) -> Progress:
        """Go on from where the label workers stopped. They leave once they read this leader's barrier."""
        cluster = self._context.cluster
        group = cluster.settings.pipeline_id
        log.info("Taking the output over from the label workers, once they have left their group.")
        self._context.status.phase = Phase.WAITING
        while cluster.group_size(group):
            self._context.pause(0.2)
            self.confirm_mandate()
        progress = replace(self.progress, delegated_partitions=0)
        labelled = workers_offsets(cluster, self.progress, range(self.progress.delegated_partitions))
        learned = dict.fromkeys(labelled, 0) | progress.next_offsets
        start = {partition: min(offset, labelled.get(partition, 0)) for partition, offset in learned.items()}
        return replace(progress, labelled_below=labelled).moved_to(start)


def _runs(positions: list[tuple[int, int]]) -> list[Range]:
    runs: list[Range] = []
    for partition, offset in positions:
        start = runs.pop()[1] if runs and runs[-1][::2] == (partition, offset) else offset
        runs.append((partition, start, offset + 1))
    return runs
