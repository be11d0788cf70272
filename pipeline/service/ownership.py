"""Whether the store and the journal belong together."""

from topicwire.pipeline import metrics
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.journal import Barrier, Owner
from topicwire.pipeline.kafka.log_reader import JournalReader
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.state import ServiceState
from topicwire.pipeline.state import State, check_options, load_newest
from topicwire.pipeline.store import Store

_ADOPT = "`topicwire adopt` with these same options"


def load_intact(store: Store) -> State | None:
    """The newest intact snapshot, as a `ServiceState` if it is one. Counts the damaged ones that it passes over."""
    listed, state = store.snapshots(), load_newest(store)
    if state is None:
        return None
    metrics.DAMAGED_SNAPSHOTS.inc(sum(stored.name > state.name for stored in listed))
    return ServiceState.of(state, state.checkpoint) if state.checkpoint else state


def load_own_state(context: Context, journal: JournalReader) -> State | None:
    """Only a pipeline that has never begun may have no snapshot, or a plain one."""
    state = load_intact(context.store)
    if not isinstance(state, ServiceState) and _has_history(journal):
        # A leader stores a snapshot before it makes history, so look again in case one has only just begun.
        state = load_intact(context.store)
        if not isinstance(state, ServiceState):
            found, outcome = ("a model that no service saved", "it") if state else ("no snapshot", "a blank model")
            raise UserError(
                f"the journal {context.cluster.settings.journal_topic!r} has history, "
                f"but --state {context.store.url} holds {found}",
                f"Check --state or restore a backup; to go on with {outcome}, run {_ADOPT}.",
            )
    if state:
        check_state(context, state, context.cluster.owner())
    if isinstance(state, ServiceState) and state.checkpoint.journal_offset >= journal.end_offset():
        raise UserError(
            f"snapshot {state.name} is ahead of the journal, so Kafka has lost data", f"To go on, run {_ADOPT}."
        )
    return state


def check_state(context: Context, state: State, owner: Owner) -> None:
    check_options(state, context.model)
    if state.checkpoint and (saved := state.checkpoint.owner) != owner:
        if saved.cluster_id != owner.cluster_id:
            whose = "a pipeline on another Kafka cluster"
        elif (saved.input_topic, saved.journal_topic) != (owner.input_topic, owner.journal_topic):
            whose = f"the pipeline with the input {saved.input_topic!r} and the journal {saved.journal_topic!r}"
        else:
            whose = f"an earlier journal topic {saved.journal_topic!r}, which was deleted"
        raise UserError(
            f"--state {context.store.url} belongs to {whose}",
            f"Give each pipeline its own --state; to move the model to this one, run {_ADOPT}.",
        )


def _has_history(journal: JournalReader) -> bool:
    if journal.first_offset() > 0:
        return True
    journal.start_at(0)
    return any(not isinstance(entry, Barrier) for _, entry in journal.until(journal.end_offset(committed=True)))
