"""How a replica comes to lead, and what the two roles that learn have in common once it does."""

from collections.abc import Sequence
from contextlib import ExitStack, closing

from confluent_kafka import Message
from msgspec.structs import replace

from topicwire.pipeline import metrics
from topicwire.pipeline.errors import RecoveryNeededError, UserError
from topicwire.pipeline.journal import Address, Barrier, Checkpoint, Entry, Progress
from topicwire.pipeline.kafka.cluster import positions
from topicwire.pipeline.kafka.input_reader import InputReader
from topicwire.pipeline.kafka.log_reader import JournalReader
from topicwire.pipeline.kafka.membership import Election
from topicwire.pipeline.kafka.writer import GroupOffsets, Outgoing, leaders_writer
from topicwire.pipeline.logs import log
from topicwire.pipeline.report.overview import overview_of
from topicwire.pipeline.service.catalogue import open_catalogue
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.edit_inbox import EditInbox, report
from topicwire.pipeline.service.replica import Replica
from topicwire.pipeline.service.snapshot_watch import watch_snapshots
from topicwire.pipeline.service.status import Phase
from topicwire.pipeline.service.uploader import Uploader
from topicwire.pipeline.state import State, new_state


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
            self._stand_by(replica)
            with context.status.stage("recover"):
                self.state = self._take_over(replica)
        self._check_backfill()
        self._inbox = resources.enter_context(closing(EditInbox(cluster, self.checkpoint.last_request)))
        self._input = resources.enter_context(closing(InputReader(cluster, self._starting_progress())))

    def _stand_by(self, replica: Replica) -> None:
        context, announced = self._context, False
        log.info("Joining the election. After a crash, this takes up to %g s.", context.service.failover_seconds)
        watch = watch_snapshots(context)
        try:
            while not self._election.leads():
                if self._election.joined.is_set() and not announced and not self._election.leads():
                    log.info("Another replica leads. Standing by.")
                    context.status.phase = Phase.STANDBY
                    context.status.has_stood_by = announced = True
                context.pause()
                watch.check()
                replica.follow()
                if replica.state:
                    context.status.overview = overview_of(replica.state)
        finally:
            watch.abandon()

    def _take_over(self, replica: Replica) -> State:
        """Fence, mark the journal's end, replay up to the mark, and save whatever a replay could not rebuild."""
        context = self._context
        if context.status.phase is not Phase.STARTING:
            context.status.phase = Phase.RECOVERING
        log.info("Elected. Fencing the last leader.")
        self._writer.fence()
        barrier_offset = self._writer.commit(entry=Barrier(context.service.role, context.fields))
        replica.catch_up(barrier_offset)
        state = replica.state or new_state(context.model)
        self._catalogue = open_catalogue(context.cluster, state)
        address = Address.of(context.cluster.settings)
        state.checkpoint = state.checkpoint and replace(state.checkpoint, address=address)
        if state.checkpoint is None:
            progress = Progress(context.cluster.input_shape().id, {})
            owner, role = context.cluster.owner(), context.service.role
            state.checkpoint = Checkpoint(owner, address, barrier_offset, role, context.fields, progress)
            state.generation += 1
            self._uploader.save_now(state)
            self._journal.start_at(barrier_offset + 1)
        elif not replica.exact or self._catalogue.next_topic_id > state.operator.next_topic_id:
            issued = max(state.checkpoint.next_topic_id, self._catalogue.next_topic_id)
            # Topics that were born in a replay which went astray may hold ids that were published for others.
            state.operator.reserve_ids(issued, renumber_from=replica.first_doubtful_id)
            # First, since label workers use a snapshot as soon as it is stored.
            if changes := self._catalogue.changes(state):
                self._writer.commit(changes)
            self._uploader.save_now(state)
            self._report_loss(replica, state.checkpoint)
        elif replica.replayed_messages or replica.replayed_edits:
            self._uploader.note_change(replica.replayed_messages, urgent=replica.replayed_edits)
        log.info(
            "Leading model %s, at %d articles after replaying %d messages.",
            *(state.lineage, state.operator.articles, replica.replayed_messages),
        )
        return state

    def _report_loss(self, replica: Replica, checkpoint: Checkpoint) -> None:
        if replica.missing_articles or not checkpoint.progress.delegated_partitions:
            metrics.UNLEARNED.labels("recovery").inc(replica.missing_articles)
            log.warning(
                "The model is not the one in the journal, after a rollback, an upgrade, or input that expired or was "
                "compacted. It lacks %d articles that were labelled. No output is lost or repeated.",
                replica.missing_articles,
            )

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
        assert self.state.checkpoint
        return self.state.checkpoint

    @property
    def progress(self) -> Progress:
        return self.checkpoint.progress

    @property
    def caught_up(self) -> bool:
        return self._input.caught_up

    def take(self) -> list[Message]:
        self._confirm_leadership()
        self._answer_edits()
        return self._input.take(self._context.service.batch_size)

    def _answer_edits(self) -> None:
        """Between two batches, and in a transaction of its own, so that a replay meets it at the same article."""
        for answer in self._inbox.answers(self.state):
            self._commit_entry(answer)
            self._inbox.discard(answer)
            report(answer)
            if answer.edits:
                # Label workers and the commands that read the state see an edit only in a snapshot.
                self._uploader.note_change(0, urgent=True)

    def _commit_entry(
        self, entry: Entry, records: Sequence[Outgoing] = (), offsets: GroupOffsets | None = None
    ) -> None:
        """With the catalogue's changes. The checkpoint moves only once the journal has the entry."""
        with self._context.status.stage("commit"):
            journal_offset = self._writer.commit([*records, *self._catalogue.changes(self.state)], entry, offsets)
        self.state.checkpoint = self.checkpoint.after(journal_offset, entry)

    def _confirm_leadership(self) -> None:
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
