"""An operator's commands to a service. Each is a journal entry, so it works live and replays in its place."""

import time
from contextlib import closing
from datetime import datetime

from confluent_kafka.admin import OffsetSpec
from msgspec.structs import replace

from topicwire.operators import SnapshotError
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.journal import (
    Address,
    Barrier,
    Checkpoint,
    Entry,
    Offsets,
    Progress,
    Rollback,
    Seek,
    Skip,
)
from topicwire.pipeline.kafka.cluster import Cluster, positions, talking_to
from topicwire.pipeline.kafka.log_reader import JournalReader
from topicwire.pipeline.kafka.owned_topics import ensure_owned_topics
from topicwire.pipeline.kafka.writer import GroupOffsets, leaders_writer
from topicwire.pipeline.logs import log
from topicwire.pipeline.service.catalogue import open_catalogue
from topicwire.pipeline.service.outcomes import batch_entry
from topicwire.pipeline.settings import FieldSettings, ModelSettings, Role
from topicwire.pipeline.state import NoIntactSnapshotError, State, check_options, load_named, load_newest, new_state
from topicwire.pipeline.store import Store


def roll_back(cluster: Cluster, store: Store, snapshot: str) -> None:
    earlier = _load_target(store, snapshot)
    with talking_to(cluster):
        _standing(cluster)
        newest = load_newest(store)
        if not (newest and newest.checkpoint and newest.checkpoint.owner == cluster.owner()):
            raise UserError(f"--state {store.url} is not this pipeline's", "Give the options that the service has.")
        _append(cluster, Rollback(snapshot))
    # The leader could still prune it until that entry fenced it.
    _load_target(store, snapshot)
    log.info("The service will go on from the model of %s, at %d articles.", snapshot, earlier.operator.articles)


def _load_target(store: Store, snapshot: str) -> State:
    try:
        return load_named(store, snapshot)
    except SnapshotError as error:
        raise UserError(f"cannot roll back to {snapshot!r}: {error}", "Choose from `topicwire snapshots`.") from error


def seek(cluster: Cluster, target: str) -> None:
    spec = _offset_spec(target)
    with talking_to(cluster):
        names = cluster.settings
        progress = _standing(cluster)
        if progress.delegated_partitions:
            raise UserError(
                "label workers take their position from their group",
                f"Stop them, and use kafka-consumer-groups.sh --group {names.pipeline_id} --reset-offsets.",
            )
        partitions = range(cluster.input_shape().partitions)
        ends = cluster.end_offsets(names.input_topic, partitions, committed=True)
        found = cluster.offsets(names.input_topic, partitions, spec, committed=True)
        offsets: Offsets = {p: offset if offset >= 0 else ends[p] for p, offset in sorted(found.items())}
        with closing(cluster.consumer()) as member:
            _append(
                cluster,
                Seek(offsets),
                GroupOffsets(positions(names.input_topic, offsets), member.consumer_group_metadata()),
            )
    log.info("The service will go on from these offsets, by partition: %s", offsets)
    if any(offset < progress.next_offsets.get(partition, 0) for partition, offset in offsets.items()):
        log.info("What it has read before is labelled but not learned. To learn from dead letters, use `redrive`.")


def _offset_spec(target: str) -> object:
    if named := {"earliest": OffsetSpec.earliest(), "latest": OffsetSpec.latest()}.get(target.lower()):
        return named
    remedy = "Give earliest, latest, or an ISO 8601 time with a zone, such as 2026-03-02T09:00Z."
    try:
        moment = datetime.fromisoformat(target)
    except ValueError as error:
        raise UserError(f"{target!r} is not a time", remedy) from error
    if moment.tzinfo is None:
        raise UserError(f"{target!r} has no time zone", remedy)
    return OffsetSpec.for_timestamp(max(0, int(moment.timestamp() * 1000)))


def skip(cluster: Cluster, partition: int, offset: int) -> None:
    with talking_to(cluster):
        progress, topic = _standing(cluster), cluster.settings.input_topic
        if (
            partition >= cluster.input_shape().partitions
            or offset >= cluster.end_offsets(topic, [partition])[partition]
        ):
            raise UserError(f"{topic} has no offset {offset} in partition {partition}", "Check both numbers.")
        delegated, group = progress.delegated_partitions, cluster.settings.pipeline_id
        position = (cluster.group_offsets(group, topic) if delegated else progress.output_offsets).get(partition, 0)
        if offset < position:
            raise UserError(f"the service is past that message, at offset {position}", "Check both numbers.")
        _append(cluster, Skip(partition, offset))
    log.info("Offset %d of partition %d will go to %s unread.", offset, partition, cluster.settings.dead_letter_topic)


def adopt(cluster: Cluster, store: Store, model: ModelSettings) -> None:
    """Pair the store's model with the pipeline's position, so that no output is repeated."""
    store.check_writable()
    try:
        state = load_newest(store) or new_state(model)
    except NoIntactSnapshotError:
        state = new_state(model)
    check_options(state, model)
    with talking_to(cluster):
        names = cluster.settings
        ensure_owned_topics(cluster)
        if cluster.group_size(names.election_group):
            raise UserError("a replica of this pipeline is running", "Stop every replica, and wait out a killed one.")
        saved, journal_end = state.checkpoint, cluster.end_offsets(names.journal_topic, [0])[0]
        if saved and saved.owner == cluster.owner() and saved.journal_offset < journal_end:
            raise UserError(f"--state {store.url} and the journal already belong together", "Start `topicwire run`.")
        barrier_offset = _append(cluster, Barrier(Role.BOTH, FieldSettings()))
        catalogue = open_catalogue(cluster, state)
        checkpoint = _adopted_checkpoint(cluster, saved.progress if saved else None, barrier_offset)
        # The edits that this model has not had are the ones that it may still get.
        state.checkpoint = replace(checkpoint, last_request=saved and saved.last_request)
        state.operator.reserve_ids(max(checkpoint.next_topic_id, catalogue.next_topic_id))
        # Only a lost journal knew how many stories came after this snapshot. No model begins one every microsecond.
        unknown_ids = time.time_ns() // 1000 if saved else 0
        state.operator.reserve_story_ids(max(checkpoint.next_story_id, unknown_ids), drop_from=0)
        state.generation = max((stored.name.generation for stored in store.snapshots()), default=0) + 1
        store.write(state.name, state.to_bytes(), exclusive=True)
        # So that a new journal knows the position too, and `seek` can correct it.
        _append(cluster, batch_entry([], checkpoint.progress, state.operator, []))
    log.info(
        "`run` will go on with model %s, at %d articles, from these offsets: %s",
        *(state.lineage, state.operator.articles, checkpoint.progress.next_offsets or "the earliest"),
    )


def _adopted_checkpoint(cluster: Cluster, saved: Progress | None, barrier_offset: int) -> Checkpoint:
    """The position is the journal's, else the group's, which was committed with the outputs, else the snapshot's."""
    names, input_id = cluster.settings, cluster.input_shape().id
    if saved is None or saved.input_id != input_id:
        saved = Progress(input_id, {})
    labelled = saved.output_offsets | cluster.group_offsets(names.pipeline_id, names.input_topic)
    checkpoint = _read_journal(cluster, Progress(input_id, labelled), barrier_offset + 1)
    # The model may come from a pipeline that was further on in the same input.
    start = dict.fromkeys(saved.next_offsets, 0) | checkpoint.progress.next_offsets
    learned_below = checkpoint.progress.learned_below | saved.moved_to(start).learned_below
    return replace(checkpoint, progress=replace(checkpoint.progress, learned_below=learned_below))


def journalled_progress(cluster: Cluster) -> Progress:
    """Its `input_id` is empty if the pipeline has never run."""
    cluster.journal_shape()
    end = cluster.end_offsets(cluster.settings.journal_topic, [0], committed=True)[0]
    return _read_journal(cluster, Progress("", {}), end).progress


def _standing(cluster: Cluster) -> Progress:
    """The position as the journal has it. Refuses a pipeline that has never run, whose journal must stay blank."""
    progress = journalled_progress(cluster)
    if not progress.input_id:
        raise UserError("this pipeline has never run", "Start it with `topicwire run` first.")
    if progress.input_id != cluster.input_shape().id:
        raise UserError(f"this pipeline does not read {cluster.settings.input_topic!r}", "Check --input-topic.")
    return progress


def _read_journal(cluster: Cluster, progress: Progress, end: int) -> Checkpoint:
    checkpoint = Checkpoint(cluster.owner(), Address.of(cluster.settings), 0, Role.BOTH, FieldSettings(), progress)
    with closing(JournalReader(cluster)) as journal:
        journal.start_at(journal.first_offset())
        for offset, entry in journal.until(end):
            checkpoint = checkpoint.after(offset, entry)
    return checkpoint


def _append(cluster: Cluster, entry: Entry, offsets: GroupOffsets | None = None) -> int:
    with closing(leaders_writer(cluster)) as writer:
        writer.fence()
        return writer.commit(entry=entry, offsets=offsets)
