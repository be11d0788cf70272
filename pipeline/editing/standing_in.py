"""Answers the edits of a service that is stopped, by the same steps as its leader would."""

from contextlib import closing

from confluent_kafka import KafkaException

from topicwire.pipeline.errors import DeniedError, RecoveryNeededError
from topicwire.pipeline.journal import Barrier, Batch, Delegation, Edited, Entry, Rollback
from topicwire.pipeline.kafka.cluster import Cluster, error_of
from topicwire.pipeline.kafka.log_reader import JournalReader
from topicwire.pipeline.kafka.writer import leaders_writer
from topicwire.pipeline.service.catalogue import Catalogue
from topicwire.pipeline.service.edit_inbox import EditInbox
from topicwire.pipeline.service.state import ServiceState
from topicwire.pipeline.store import Store


class OnlyLeaderCanError(Exception):
    """Says why the edits have to wait for the service."""


def stand_in(cluster: Cluster, store: Store, state: ServiceState) -> None:
    """A replica that starts meanwhile fences this command, and answers in its place."""
    try:
        with closing(JournalReader(cluster)) as journal:
            _answer_edits(cluster, store, state, journal)
    except DeniedError as error:
        raise OnlyLeaderCanError("this login lacks its rights") from error
    except KafkaException as exception:
        if cluster.denial(error_of(exception)):
            raise OnlyLeaderCanError("this login lacks its rights") from exception
        raise
    except RecoveryNeededError:
        return


def _answer_edits(cluster: Cluster, store: Store, state: ServiceState, journal: JournalReader) -> None:
    if state.is_migrated:
        # This would store formats that the service may not read yet.
        raise OnlyLeaderCanError("an earlier release stored its snapshot")
    if journal.first_offset() > state.checkpoint.journal_offset + 1:
        raise OnlyLeaderCanError("its snapshot is older than its journal")
    journal.start_at(state.checkpoint.journal_offset + 1)
    _follow(journal, journal.end_offset(committed=True), state)
    with closing(leaders_writer(cluster)) as writer:
        writer.fence()
        barrier_offset = writer.commit(entry=Barrier(state.checkpoint.role, state.checkpoint.fields))
        _follow(journal, barrier_offset + 1, state)
        catalogue = Catalogue(cluster, state.lineage)
        if catalogue.next_topic_id > state.operator.next_topic_id:
            raise OnlyLeaderCanError("it has topics that its snapshot lacks")

        def commit(answer: Edited) -> None:
            state.advance(writer.commit(catalogue.changes(state), answer), answer)

        with closing(EditInbox(cluster, state.checkpoint.last_request)) as inbox:
            answers = list(inbox.answers(state, commit))
    if any(answer.edits for answer in answers):
        store.write(state.name, state.to_bytes())


def _follow(journal: JournalReader, end: int, state: ServiceState) -> None:
    for offset, entry in journal.until(end):
        # A replay needs the service's own release and settings, such as its Schema Registry.
        if _changes_the_model(entry, state.operator.next_topic_id):
            raise OnlyLeaderCanError("it has work to recover first")
        state.advance(offset, entry)


def _changes_the_model(entry: Entry, issued: int) -> bool:
    match entry:
        case Batch():
            return bool(entry.ranges)
        case Edited():
            return bool(entry.edits)
        case Delegation():
            return entry.next_topic_id > issued
    return isinstance(entry, Rollback)
