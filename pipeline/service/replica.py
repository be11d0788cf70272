"""Recovery: the newest snapshot, brought up to date by replaying the journal with output off."""

from contextlib import ExitStack, closing
from typing import NamedTuple

from confluent_kafka import Message

from topicwire.operators import EditError, SnapshotError, TopicOperator
from topicwire.operators.edits import topics_of
from topicwire.pipeline.errors import RecoveryNeededError
from topicwire.pipeline.journal import Batch, Delegation, Edited, Entry, Range, Rollback
from topicwire.pipeline.kafka.log_reader import JournalReader
from topicwire.pipeline.kafka.polling import POLL_SECONDS, offset_of, partition_of
from topicwire.pipeline.kafka.range_reader import RangeReader
from topicwire.pipeline.logs import log
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.outcomes import assign_topics, checksum_of, parse_messages
from topicwire.pipeline.service.ownership import load_own_state
from topicwire.pipeline.service.state import ServiceState
from topicwire.pipeline.state import State, load_named


class NextIds(NamedTuple):
    """The ids that a model would issue next."""

    topic: int
    story: int

    @staticmethod
    def of(source: TopicOperator | Batch) -> NextIds:
        return NextIds(source.next_topic_id, source.next_story_id)


class Replica:
    """A standby follows the journal all the time, so that taking over leaves almost nothing to replay.

    `exact` holds while the model is the very one that the journal describes. Once a replay has gone astray, the ids
    from `doubtful_from` on may have been published with other meanings. Until the pipeline has begun there is no
    `state`, though the store may hold a `starting_model`.
    """

    state: ServiceState | None
    starting_model: State | None
    exact: bool
    replayed_messages: int
    replayed_edits: bool
    missing_articles: int
    doubtful_from: NextIds | None

    def __init__(self, context: Context, journal: JournalReader, resources: ExitStack) -> None:
        self._context, self._journal = context, journal
        self._input = resources.enter_context(
            closing(RangeReader(context.cluster, context.cluster.settings.input_topic))
        )
        self._load()

    @property
    def model(self) -> State | None:
        return self.state or self.starting_model

    def follow(self) -> None:
        """Apply what has been committed since the last call."""
        if self._could_use_newer_snapshot() and self._context.status.snapshot != self._newest_when_loaded:
            self._load()
        if self.state:
            for offset, entry in self._journal.arrived(POLL_SECONDS):
                self._apply(self.state, offset, entry)
        else:
            self._context.pause(POLL_SECONDS / 4)

    def catch_up(self, barrier_offset: int) -> None:
        """Apply everything up to this replica's own barrier. Only that, not a watermark, proves nothing is missed."""
        self._replay_through(barrier_offset)
        if self._could_use_newer_snapshot():
            newest = max(self._context.store.snapshots(), default=None)
            if newest != self._newest_when_loaded or not self.state:
                self._load()
                self._replay_through(barrier_offset)

    def _replay_through(self, barrier_offset: int) -> None:
        if self.state:
            for offset, entry in self._journal.until(barrier_offset + 1):
                self._apply(self.state, offset, entry)
            if self.state.checkpoint.journal_offset != barrier_offset:
                raise RecoveryNeededError("another replica took over meanwhile")

    def _could_use_newer_snapshot(self) -> bool:
        # A learner journals no ranges, so its snapshots are the only way to keep up with it.
        return not self.state or not self.exact or self.state.checkpoint.progress.delegated_partitions > 0

    def _load(self) -> None:
        self.state = self.starting_model = None
        self._newest_when_loaded = self._context.status.snapshot = max(self._context.store.snapshots(), default=None)
        state = load_own_state(self._context, self._journal)
        self.exact, self.replayed_messages, self.missing_articles = True, 0, 0
        self.doubtful_from, self.replayed_edits = None, False
        if not isinstance(state, ServiceState):
            self.starting_model = state
            return
        log.info("Loaded snapshot %s: %d articles.", state.name, state.operator.articles)
        self._context.status.note(state.operator, state.checkpoint.progress.next_offsets)
        first, following = self._journal.first_offset(), state.checkpoint.journal_offset + 1
        self.state, self.exact = state, first <= following
        self._journal.start_at(max(first, following))

    def _apply(self, state: ServiceState, offset: int, entry: Entry) -> None:
        self._context.pause()
        match entry:
            case Batch():
                self._replay(state, entry)
            case Edited():
                self._edit(state, entry)
            case Rollback(snapshot):
                self._roll_back(state, snapshot)
            case Delegation():
                self.exact = False
        state.advance(offset, entry)
        self._context.status.note(state.operator, state.checkpoint.progress.next_offsets)

    def _replay(self, state: ServiceState, batch: Batch) -> None:
        messages = self._input.read(batch.progress.input_id, batch.ranges) if batch.ranges else []
        messages = _outside(batch.left_out, messages) if batch.left_out else messages
        # Under the field settings of the leader that wrote the entry, whatever this replica's are.
        outcomes = parse_messages(messages, self._context.reader(state.checkpoint.fields), state.checkpoint.progress)
        operator, before = state.operator, NextIds.of(state.operator)
        assign_topics(outcomes, state, learn=True)
        self.replayed_messages += len(messages)
        self.missing_articles = max(0, batch.articles - operator.articles)
        replayed = (operator.articles, NextIds.of(operator), checksum_of(outcomes))
        if replayed != (batch.articles, NextIds.of(batch), batch.checksum):
            self._doubt(before)

    def _edit(self, state: State, answer: Edited) -> None:
        """One at a time, so that a model which has lost a topic still gets the rest, and every block."""
        operator, before = state.operator, NextIds.of(state.operator)
        self.replayed_edits |= bool(answer.edits)
        for edits in [answer.edits] if self.exact else [[edit] for edit in answer.edits]:
            try:
                if self.doubtful_from and max(topics_of(edits), default=-1) >= self.doubtful_from.topic:
                    raise EditError("its topic was born in a part of the stream that could not be replayed")
                operator.edit(*edits)
            except EditError as error:
                self.exact = False
                log.error("An edit was lost in recovery: %s.", error)
        if operator.next_topic_id != answer.next_topic_id:
            self._doubt(before)

    def _doubt(self, first_ids: NextIds) -> None:
        self.exact = False
        self.doubtful_from = self.doubtful_from or first_ids

    def _roll_back(self, state: State, snapshot: str) -> None:
        self.exact = False
        try:
            earlier = load_named(self._context.store, snapshot)
        except SnapshotError as error:
            log.error("Cannot roll back to snapshot %s: %s.", snapshot, error)
            return
        log.info("Rolled the model back to snapshot %s.", snapshot)
        self.missing_articles += max(0, state.operator.articles - earlier.operator.articles)
        # Editors' work outlasts a rollback, and a blocked word must never come back with one.
        earlier.operator.take_over_from(state.operator, same_ids=earlier.lineage == state.lineage)
        state.operator, state.lineage, state.calendar = earlier.operator, earlier.lineage, earlier.calendar
        self.doubtful_from = None


def _outside(ranges: list[Range], messages: list[Message]) -> list[Message]:
    inside = {(partition, offset) for partition, start, end in ranges for offset in range(start, end)}
    return [message for message in messages if (partition_of(message), offset_of(message)) not in inside]
