"""`run --role learn`: learns and publishes snapshots, while label workers write the output."""

import time
from contextlib import ExitStack

from msgspec.structs import replace

from topicwire.pipeline import metrics
from topicwire.pipeline.journal import Delegation
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.leadership import Leadership
from topicwire.pipeline.service.model_metrics import count_articles
from topicwire.pipeline.service.outcomes import Outcome
from topicwire.pipeline.service.output import report_unreadable

_LAG_CHECK_SECONDS = 1
# A busy feed has a birth every second, and each snapshot holds up the learner and every worker.
_BIRTH_SNAPSHOT_SECONDS = 10


class Learner(Leadership):
    """A snapshot is its only commit: after a crash it learns again, from the snapshot on, what it had not saved."""

    def __init__(self, context: Context, resources: ExitStack) -> None:
        super().__init__(context, resources)
        self._published_articles = self.state.operator.articles
        self._published_topics = self.state.operator.next_topic_id
        self._check_lag_at = self._publish_births_at = 0.0

    def commit(self, outcomes: list[Outcome]) -> None:
        articles, topics = self.state.operator.articles, self.state.operator.next_topic_id
        self._keep_up(busy=bool(outcomes))
        self.state.checkpoint = replace(self.checkpoint, progress=self._input.progress)
        self._context.status.note(self.state.operator, self.progress.next_offsets)
        if not self.progress.delegated_partitions:
            self._mark_journal()
        if outcomes:
            count_articles(outcomes)
            report_unreadable(outcomes, "cannot be learned")
            self._uploader.note_change(len(outcomes))
        # The workers see a new topic, or how fast a young model changes, only through snapshots.
        is_birth_due = topics > self._published_topics and time.monotonic() >= self._publish_births_at
        if self._uploader.is_due(early=is_birth_due or articles > 2 * self._published_articles):
            self._mark_journal()
            self._uploader.start(self.state)
            self._published_articles, self._published_topics = articles, topics
            self._publish_births_at = time.monotonic() + _BIRTH_SNAPSHOT_SECONDS

    def finish(self) -> None:
        self._mark_journal()
        super().finish()

    def _mark_journal(self) -> None:
        """Prove that this learner is not fenced, and give its next snapshot a place in the journal."""
        progress, operator = self.progress, self.state.operator
        # Offsets are handed over once. From then on they are the workers'.
        offsets = None if progress.delegated_partitions else self._group_offsets(progress)
        entry = Delegation(
            progress.input_id,
            progress.delegated_partitions or len(progress.next_offsets),
            operator.next_topic_id,
            operator.next_story_id,
        )
        self._commit_entry(entry, offsets=offsets)
        self._input.progress = self.progress

    def _keep_up(self, *, busy: bool) -> None:
        """When the stream outruns it, pass over the older half of the backlog."""
        if not busy or time.monotonic() < self._check_lag_at:
            return
        self._check_lag_at = time.monotonic() + _LAG_CHECK_SECONDS
        cluster, offsets = self._context.cluster, self._input.progress.next_offsets
        ends = cluster.end_offsets(cluster.settings.input_topic, offsets, committed=True)
        lags = {partition: max(0, ends[partition] - offset) for partition, offset in offsets.items()}
        if sum(lags.values()) > self._context.service.max_learner_lag:
            metrics.UNLEARNED.labels("sampling").inc(sum(lag // 2 for lag in lags.values()))
            self._input.jump_to({partition: offsets[partition] + lag // 2 for partition, lag in lags.items()})
