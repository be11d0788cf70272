"""What the journal topic holds, and how its entries move a pipeline's checkpoint forward."""

from typing import Any

import msgspec
from msgspec.structs import replace

from topicwire.operators.edits import Edit
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.settings import FieldSettings, KafkaSettings, Role

# Format 2 added `next_story_id`. An entry without one is of a release that had no stories.
FORMAT_VERSION = 2

Offsets = dict[int, int]
Range = tuple[int, int, int]


class Backfilled(msgspec.Struct, frozen=True):
    """How many of an archive's records are written, and a checksum of their texts."""

    records: int
    checksum: int


class Progress(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where the pipeline stands in its input. Offsets are by partition."""

    input_id: str
    next_offsets: Offsets
    # After a seek back, or a learner that ran ahead of its workers: label these, but do not learn them again.
    learned_below: Offsets = {}
    # After workers that ran ahead of their learner: learn these, but do not label them again.
    labelled_below: Offsets = {}
    # What a seek forwards passed over, as (partition, first offset, end offset): still to be learned if it is read.
    passed_over: tuple[Range, ...] = ()
    skips: tuple[tuple[int, int], ...] = ()
    # While this is above 0, label workers own the output, and their group holds offsets for this many partitions.
    delegated_partitions: int = 0
    # Set for as long as a backfill is unfinished.
    backfilled: Backfilled | None = None

    @property
    def output_offsets(self) -> Offsets:
        return self.next_offsets | self.labelled_below

    def has_learned(self, partition: int, offset: int) -> bool:
        return offset < self.learned_below.get(partition, 0) and not any(
            p == partition and start <= offset < end for p, start, end in self.passed_over
        )

    def read_to(self, offsets: Offsets) -> Progress:
        left = []
        for partition, start, end in self.passed_over:
            first, last = self.next_offsets[partition], offsets.get(partition, self.next_offsets[partition])
            parts = [(start, min(end, first)), (max(start, last), end)] if first < last else [(start, end)]
            left += [(partition, low, high) for low, high in parts if low < high]
        return replace(self.moved_to(offsets), passed_over=tuple(left))

    def sought(self, offsets: Offsets) -> Progress:
        reached = self.next_offsets | self.learned_below
        gaps = [(p, reached.get(p, 0), offset) for p, offset in offsets.items() if offset > reached.get(p, 0)]
        return replace(
            self.moved_to(offsets), labelled_below={}, passed_over=(*self.passed_over, *gaps), backfilled=None
        )

    def moved_to(self, offsets: Offsets) -> Progress:
        """Go on, or back, to these offsets, remembering how far the model has already learned."""
        next_offsets = self.next_offsets | offsets
        learned = {p: max(offset, self.learned_below.get(p, 0)) for p, offset in self.next_offsets.items()}
        return replace(
            self,
            next_offsets=next_offsets,
            learned_below={p: offset for p, offset in learned.items() if offset > next_offsets[p]},
            labelled_below={p: offset for p, offset in self.labelled_below.items() if offset > next_offsets.get(p, 0)},
        )


class _Entry(msgspec.Struct, frozen=True, tag_field="kind", tag=str.lower):
    pass


class Barrier(_Entry, frozen=True):
    """A new leader's first entry. It has fenced the last one, so all that was ever committed lies before this."""

    role: Role
    fields: FieldSettings


class Batch(_Entry, frozen=True, omit_defaults=True):
    """Committed with a batch's outputs. `ranges` are (partition, first offset, end offset), in the order learned.

    A replay passes over the parts that were `left_out`, even if a registry or a later release could read them by then.
    """

    ranges: list[Range]
    progress: Progress
    articles: int
    next_topic_id: int
    checksum: int
    left_out: list[Range] = []
    next_story_id: int = 0


class Delegation(_Entry, frozen=True):
    """A learner's entry, before each of its snapshots. The first one lets label workers start."""

    input_id: str
    partitions: int
    next_topic_id: int
    next_story_id: int = 0


class Seek(_Entry, frozen=True):
    offsets: Offsets


class Skip(_Entry, frozen=True):
    partition: int
    offset: int


class Rollback(_Entry, frozen=True):
    snapshot: str


class RequestPosition(msgspec.Struct, frozen=True):
    """A record of the edits topic, which has another id if it is created again."""

    topic_id: str
    offset: int


class Edited(_Entry, frozen=True):
    """The answer to a request: the edits that were made at this point of the stream, or why none was."""

    request: RequestPosition
    edits: list[Edit]
    refusal: str | None
    next_topic_id: int
    next_story_id: int = 0


Entry = Barrier | Batch | Delegation | Edited | Seek | Skip | Rollback


class Owner(msgspec.Struct, frozen=True):
    cluster_id: str
    journal_topic: str
    journal_id: str
    input_topic: str


class Address(msgspec.Struct, frozen=True):
    """Where the last leader found its Kafka topics, so that `edit` needs only the state."""

    brokers: str
    output_topic: str
    edits_topic: str

    @staticmethod
    def of(names: KafkaSettings) -> Address:
        return Address(names.brokers, names.output_topic, names.edits_topic)


class Checkpoint(msgspec.Struct, frozen=True):
    """All that a service knows besides its model, as of one journal entry."""

    owner: Owner
    address: Address
    journal_offset: int
    role: Role
    fields: FieldSettings
    progress: Progress
    # No id below these may be issued, whatever becomes of the model.
    next_topic_id: int = 0
    next_story_id: int = 0
    last_request: RequestPosition | None = None

    def after(self, journal_offset: int, entry: Entry) -> Checkpoint:
        changes: dict[str, Any] = {}
        progress = self.progress
        match entry:
            case Barrier(role, fields):
                changes = {"role": role, "fields": fields}
            case Batch():
                progress = entry.progress
            case Delegation(input_id, partitions):
                # Offsets are handed over once for each input topic, even if no snapshot knows the new one yet.
                progress = progress if input_id == progress.input_id else Progress(input_id, {})
                progress = replace(progress, delegated_partitions=partitions)
            case Edited(request):
                changes = {"last_request": request}
            case Seek(offsets):
                progress = progress.sought(offsets)
            case Skip(partition, offset):
                progress = replace(progress, skips=(*progress.skips, (partition, offset)))
        if isinstance(entry, Batch | Delegation | Edited):
            changes["next_topic_id"] = max(self.next_topic_id, entry.next_topic_id)
            changes["next_story_id"] = max(self.next_story_id, entry.next_story_id)
        return replace(self, journal_offset=journal_offset, progress=progress, **changes)


class _Stored(msgspec.Struct):
    version: int
    entry: msgspec.Raw


def encode_entry(entry: Entry) -> bytes:
    # Commands write these, and must not stop a leader that has yet to be upgraded.
    version = 1 if isinstance(entry, Seek | Skip | Rollback) else FORMAT_VERSION
    return msgspec.json.encode({"version": version, "entry": entry})


def decode_entry(value: bytes, offset: int) -> Entry:
    try:
        stored = msgspec.json.decode(value, type=_Stored)
        if stored.version > FORMAT_VERSION:
            raise UserError(f"the journal has format version {stored.version}", "Upgrade topicwire.")
        entry: Entry = msgspec.json.decode(stored.entry, type=Entry)
    except msgspec.DecodeError as error:
        raise UserError(
            f"offset {offset} of the journal topic is no journal entry ({error})",
            "Give --journal-topic a Kafka topic that nothing else writes to.",
        ) from error
    return entry
