"""How a replica comes to lead: it stands by until it is elected, and then takes over from the last leader."""

import time

from msgspec.structs import replace

from topicwire.pipeline import metrics
from topicwire.pipeline.journal import Address, Barrier, Checkpoint, Progress
from topicwire.pipeline.kafka.membership import Election
from topicwire.pipeline.kafka.writer import Writer
from topicwire.pipeline.logs import log
from topicwire.pipeline.report.overview import overview_of
from topicwire.pipeline.service.catalogue import Catalogue, open_catalogue
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.replica import Replica
from topicwire.pipeline.service.snapshot_watch import watch_snapshots
from topicwire.pipeline.service.state import ServiceState
from topicwire.pipeline.service.status import Phase
from topicwire.pipeline.service.uploader import Uploader
from topicwire.pipeline.state import new_state

_OVERVIEW_SECONDS = 1


def stand_by(context: Context, election: Election, replica: Replica) -> None:
    """Follow the journal until this replica is elected."""
    status, overview_due = context.status, 0.0
    log.info("Joining the election. After a crash, this takes up to %g s.", context.service.failover_seconds)
    watch = watch_snapshots(context)
    try:
        while not election.leads():
            if status.phase is not Phase.STANDBY and election.joined.is_set() and not election.leads():
                log.info("Another replica leads. Standing by.")
                status.phase, status.has_stood_by = Phase.STANDBY, True
            context.pause()
            watch.check()
            replica.follow()
            if replica.model and time.monotonic() >= overview_due:
                status.overview, overview_due = overview_of(replica.model), time.monotonic() + _OVERVIEW_SECONDS
    finally:
        watch.abandon()


def take_over(context: Context, replica: Replica, writer: Writer, uploader: Uploader) -> tuple[ServiceState, Catalogue]:
    """Fence, mark the journal's end, replay up to the mark, and save whatever a replay could not rebuild."""
    if context.status.phase is not Phase.STARTING:
        context.status.phase = Phase.RECOVERING
    log.info("Elected. Fencing the last leader.")
    writer.fence()
    barrier_offset = writer.commit(entry=Barrier(context.service.role, context.fields))
    replica.catch_up(barrier_offset)
    if (state := replica.state) is None:
        return _begin(context, replica, barrier_offset, uploader)
    catalogue = open_catalogue(context.cluster, state)
    state.checkpoint = replace(state.checkpoint, address=Address.of(context.cluster.settings))
    operator, checkpoint = state.operator, state.checkpoint
    lacks_ids = catalogue.next_topic_id > operator.next_topic_id or checkpoint.next_story_id > operator.next_story_id
    if not replica.exact or lacks_ids:
        first_topic, first_story = replica.doubtful_from or (None, None)
        operator.reserve_ids(max(checkpoint.next_topic_id, catalogue.next_topic_id), renumber_from=first_topic)
        operator.reserve_story_ids(checkpoint.next_story_id, drop_from=first_story)
        # First, since label workers use a snapshot as soon as it is stored.
        if changes := catalogue.changes(state):
            writer.commit(changes)
        uploader.save_now(state)
        _report_loss(replica.missing_articles, state.checkpoint.progress)
    elif (urgent := replica.replayed_edits or state.is_migrated) or replica.replayed_messages:
        uploader.note_change(replica.replayed_messages, urgent=urgent)
    return state, catalogue


def _begin(
    context: Context, replica: Replica, barrier_offset: int, uploader: Uploader
) -> tuple[ServiceState, Catalogue]:
    """A new pipeline stores its first snapshot before it emits anything."""
    cluster, model = context.cluster, replica.starting_model or new_state(context.model)
    catalogue = open_catalogue(cluster, model)
    address, progress = Address.of(cluster.settings), Progress(cluster.input_shape().id, {})
    checkpoint = Checkpoint(cluster.owner(), address, barrier_offset, context.service.role, context.fields, progress)
    state = ServiceState.of(model, checkpoint)
    state.generation += 1
    uploader.save_now(state)
    return state, catalogue


def _report_loss(missing_articles: int, progress: Progress) -> None:
    if missing_articles or not progress.delegated_partitions:
        metrics.UNLEARNED.labels("recovery").inc(missing_articles)
        log.warning(
            "The model is not the one in the journal, after a rollback, an upgrade, or input that expired or was "
            "compacted. It lacks %d articles that were labelled. No output is lost or repeated.",
            missing_articles,
        )
