"""What the roles that lead have in common: the election, the journal, edits and snapshots."""

from collections.abc import Sequence
from contextlib import ExitStack, closing

from confluent_kafka import Message

from topicwire.pipeline.errors import RecoveryNeededError, UserError
from topicwire.pipeline.journal import Checkpoint, Entry, Progress
from topicwire.pipeline.kafka.cluster import positions
from topicwire.pipeline.kafka.input_reader import InputReader
from topicwire.pipeline.kafka.log_reader import JournalReader
from topicwire.pipeline.kafka.membership import Election
from topicwire.pipeline.kafka.writer import GroupOffsets, Outgoing, leaders_writer
from topicwire.pipeline.logs import log
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.edit_inbox import EditInbox, report
from topicwire.pipeline.service.replica import Replica
from topicwire.pipeline.service.takeover import stand_by, take_over
from topicwire.pipeline.service.uploader import Uploader
from topicwire.pipeline.state import State


class Leadership:
    def __init__(self, context: Context, resources: ExitStack) -> None:
        cluster = context.cluster
        self._context = context
        self._election = resources.enter_context(closing(Election(cluster, context.service.failover_seconds)))
        self._journal = resources.enter_context(closing(JournalReader(cluster)))
        self._uploader = resources.enter_context(closing(Uploader(context)))
        self._writer = resources.enter_context(closing(leaders_writer(cluster)))
        with ExitStack() as recovery:
            replica = Replica(context, self._journal, recovery)
            self._check_model(replica.model)
            stand_by(context, self._election, replica)
            with context.status.stage("recover"):
                self.state, self._catalogue = take_over(context, replica, self._writer, self._uploader)
        if replica.state is None:
            # A new pipeline had nothing to replay, so the reader has no place yet.
            self._journal.start_at(self.checkpoint.journal_offset + 1)
        log.info(
            "Leading model %s, at %d articles after replaying %d messages.",
            *(self.state.lineage, self.state.operator.articles, replica.replayed_messages),
        )
        self._check_backfill()
        self._inbox = resources.enter_context(closing(EditInbox(cluster, self.checkpoint.last_request)))
        self._input = resources.enter_context(closing(InputReader(cluster, self._starting_progress())))

    def _check_model(self, model: State | None) -> None:
        """Any will do, or none."""

    def _check_backfill(self) -> None:
        if self.progress.backfilled:
            raise UserError(
                "this pipeline's backfill is unfinished",
                "Run `topicwire backfill` again with the same files, or give it up with `topicwire seek earliest`.",
            )

    def _starting_progress(self) -> Progress:
        return self.progress

    @property
    def checkpoint(self) -> Checkpoint:
        return self.state.checkpoint

    @property
    def progress(self) -> Progress:
        return self.checkpoint.progress

    @property
    def caught_up(self) -> bool:
        return self._input.caught_up

    def take(self) -> list[Message]:
        self.confirm_mandate()
        self._answer_edits()
        return self._input.take(self._context.service.batch_size)

    def _answer_edits(self) -> None:
        """Between two batches, and in a transaction of its own, so that a replay meets it at the same article."""
        for answer in self._inbox.answers(self.state, self._commit_entry):
            report(answer)
            if answer.edits:
                # Label workers and the commands that read the state see an edit only in a snapshot.
                self._uploader.note_change(0, urgent=True)

    def _commit_entry(
        self, entry: Entry, records: Sequence[Outgoing] = (), offsets: GroupOffsets | None = None
    ) -> None:
        """With the catalogue's changes."""
        with self._context.status.stage("commit"):
            journal_offset = self._writer.commit([*records, *self._catalogue.changes(self.state)], entry, offsets)
        self.state.advance(journal_offset, entry)

    def confirm_mandate(self) -> None:
        """A busy leader would learn of being fenced at its next commit, but an idle one has to look."""
        self._election.leads()
        if any(offset > self.checkpoint.journal_offset for offset, _ in self._journal.arrived(0)):
            raise RecoveryNeededError("an operator's command or another replica has written to the journal")

    def _group_offsets(self, progress: Progress) -> GroupOffsets:
        """Where output stands. For lag tools, and for label workers that take the output over."""
        return GroupOffsets(
            positions(self._context.cluster.settings.input_topic, progress.output_offsets), self._input.group_metadata()
        )

    def finish(self) -> None:
        # A standby can do without the last snapshot, so it takes over while that is stored.
        self._election.close()
        self._uploader.save_last(self.state)
