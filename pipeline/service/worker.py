"""`run --role label`: labels a share of the input with the learner's newest snapshot."""

import uuid
from collections.abc import Iterable
from contextlib import ExitStack, closing

from confluent_kafka import Message

from topicwire.operators.edits import Block
from topicwire.pipeline.errors import RecoveryNeededError, UnavailableError
from topicwire.pipeline.journal import Edited, Entry, Offsets, Progress
from topicwire.pipeline.kafka.cluster import Cluster, positions
from topicwire.pipeline.kafka.input_reader import past_expiry
from topicwire.pipeline.kafka.log_reader import JournalReader
from topicwire.pipeline.kafka.membership import InputShare
from topicwire.pipeline.kafka.polling import POLL_SECONDS
from topicwire.pipeline.kafka.writer import GroupOffsets, Writer
from topicwire.pipeline.logs import log
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.outcomes import Outcome
from topicwire.pipeline.service.output import Output
from topicwire.pipeline.service.ownership import check_state, load_intact, load_own_state
from topicwire.pipeline.service.snapshot_watch import watch_snapshots
from topicwire.pipeline.service.state import ServiceState
from topicwire.pipeline.service.status import Phase
from topicwire.pipeline.settings import Role
from topicwire.pipeline.state import State

# Nobody fences a dead worker, so its open transaction holds readers up for this long.
_TRANSACTION_SECONDS = 15


def workers_offsets(cluster: Cluster, progress: Progress, needed: Iterable[int]) -> Offsets:
    """The group's offsets, which are the only record of what the workers have labelled."""
    names = cluster.settings
    offsets = cluster.group_offsets(names.pipeline_id, names.input_topic)
    if missing := [p for p in needed if p < progress.delegated_partitions and p not in offsets]:
        raise UnavailableError(
            f"the group {names.pipeline_id} has no offset for input partition {missing[0]}; "
            "Kafka forgets them once a group has been empty for offsets.retention.minutes",
            "Say where labelling goes on, with kafka-consumer-groups.sh --reset-offsets.",
        )
    return offsets


class Worker:
    state: State
    _newest: State

    def __init__(self, context: Context, resources: ExitStack) -> None:
        cluster, names = context.cluster, context.cluster.settings
        self._context = context
        self._input_id = cluster.input_shape().id
        self._journal = resources.enter_context(closing(JournalReader(cluster)))
        self._load_first_snapshot()
        self._watch = resources.enter_context(closing(watch_snapshots(context, self._load_newer_snapshot)))
        self._wait_for_learner()
        transactional_id = f"{names.pipeline_id}-label-{uuid.uuid4().hex}"
        writer = Writer(cluster, transactional_id, [names.output_topic, names.dead_letter_topic], _TRANSACTION_SECONDS)
        resources.callback(writer.close)
        writer.fence()
        self._output = Output(context, writer)
        self._committed: Offsets = {}
        self._share = resources.enter_context(
            closing(InputShare(cluster, context.service.failover_seconds, self._starting_offsets))
        )

    def _load_first_snapshot(self) -> None:
        context = self._context
        while True:
            listed = max(context.store.snapshots(), default=None)
            state = load_own_state(context, self._journal)
            if isinstance(state, ServiceState):
                break
            self._announce_waiting()
            context.pause(1)
        self.state = self._newest = state
        self._checkpoint, self._listed, self._blocked_at = state.checkpoint, listed, state.name
        self._journal.start_at(max(self._journal.first_offset(), state.checkpoint.journal_offset + 1))

    def _load_newer_snapshot(self) -> None:
        """Runs in the watching thread. The loop picks the model up between batches."""
        listed = self._context.status.snapshot
        if listed and listed != self._listed and (state := load_intact(self._context.store)):
            check_state(self._context, state, self._checkpoint.owner)
            # If the newest is damaged, the one before may hold a word that has since been blocked.
            self._newest, self._listed = max(self._newest, state, key=lambda saved: saved.name), listed

    def _wait_for_learner(self) -> None:
        self._follow(self._journal.until(self._journal.end_offset(committed=True)))
        # A blank model would give every article an empty assignment, and an old one may hold a blocked word.
        while not (self._may_label() and self._newest.operator.articles and self._newest.name >= self._blocked_at):
            self._announce_waiting()
            self._context.pause()
            self._watch.check()
            self._follow(self._journal.arrived(POLL_SECONDS))

    def _announce_waiting(self) -> None:
        if self._context.status.phase is not Phase.WAITING:
            self._context.status.phase = Phase.WAITING
            log.info("Waiting for a replica with --role learn to lead, and to publish a model.")

    def _follow(self, entries: Iterable[tuple[int, Entry]]) -> None:
        for offset, entry in entries:
            self._checkpoint = self._checkpoint.after(offset, entry)
            if isinstance(entry, Edited) and any(isinstance(edit, Block) for edit in entry.edits):
                self._blocked_at = self._blocked_at._replace(journal_offset=offset)

    def _may_label(self) -> bool:
        return self._checkpoint.role is Role.LEARN and self.progress.delegated_partitions > 0

    def _confirm_delegation(self) -> None:
        if not self._may_label():
            raise RecoveryNeededError("a replica that labels by itself has taken over")

    def _starting_offsets(self, partitions: list[int]) -> Offsets:
        # A plain leader writes its barrier and then waits for this group to empty. A worker joins and then reads the
        # journal to its end. So at least one of the two sees the other.
        self._follow(self._journal.until(self._journal.end_offset()))
        self._confirm_delegation()
        cluster = self._context.cluster
        committed = workers_offsets(cluster, self.progress, partitions)
        self._committed = {partition: committed[partition] for partition in partitions if partition in committed}
        added = [partition for partition in partitions if partition not in committed]
        log.info("Labelling input partitions %s.", partitions)
        return past_expiry(cluster, self._committed) | cluster.first_offsets(cluster.settings.input_topic, added)

    @property
    def progress(self) -> Progress:
        return self._checkpoint.progress

    @property
    def caught_up(self) -> bool:
        return self._share.caught_up

    def take(self) -> list[Message]:
        cluster = self._context.cluster
        self._watch.check()
        self._follow(self._journal.arrived(0))
        self._confirm_delegation()
        if self._newest is not self.state:
            self.state = self._newest
            log.info("Now labelling with snapshot %s: %d articles.", self.state.name, self.state.operator.articles)
        messages = self._share.take(self._context.service.batch_size)
        if not cluster.confirms(cluster.settings.input_topic, self._input_id, fresh=bool(messages)):
            raise RecoveryNeededError("the input topic was deleted")
        return messages

    def confirm_mandate(self) -> None:
        skips = self.progress.skips
        self._follow(self._journal.arrived(0))
        self._confirm_delegation()
        if self.progress.skips != skips:
            raise RecoveryNeededError("an operator has stepped over a message that may be in hand")

    def commit(self, outcomes: list[Outcome]) -> None:
        offsets = self._share.next_offsets
        if moved := {p: offset for p, offset in offsets.items() if offset != self._committed.get(p)}:
            topic = self._context.cluster.settings.input_topic
            group_offsets = GroupOffsets(positions(topic, moved), self._share.group_metadata())
            self._output.commit(outcomes, self.state.lineage, None, group_offsets)
            self._committed = offsets
        self._context.status.note(self.state.operator, offsets)

    def finish(self) -> None:
        """Every batch is committed, and leaving the group hands the partitions on."""
