"""A model with what the pipeline keeps around it, and how it is made, saved and loaded."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import msgspec

from topicwire.operators import TopicOperator
from topicwire.operators.compilation import compile_kernels, is_compiled
from topicwire.operators.envelope import NewerFormatError, SnapshotError, seal, unseal_with_version
from topicwire.pipeline.calendar import Calendar, Mark
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.journal import Checkpoint
from topicwire.pipeline.logs import log
from topicwire.pipeline.settings import ModelSettings, ServiceSettings, flag_name
from topicwire.pipeline.store import SnapshotName, Store

_KIND = "topicwire snapshot"
FORMAT_VERSION = 2


class _Body(msgspec.Struct):
    lineage: str
    generation: int
    checkpoint: Checkpoint | None
    calendar: list[Mark]
    model: bytes


@dataclass
class State:
    """`lineage` is the span within which ids hold. A state that has a checkpoint belongs to a service.

    It `is_migrated` if it was loaded from a snapshot in an earlier format.
    """

    operator: TopicOperator
    lineage: str
    generation: int = 0
    checkpoint: Checkpoint | None = None
    calendar: Calendar = field(default_factory=Calendar)
    is_migrated: bool = False

    @property
    def name(self) -> SnapshotName:
        return SnapshotName(self.generation, self.checkpoint.journal_offset if self.checkpoint else 0)

    def copy(self) -> State:
        return replace(self, operator=self.operator.copy(), calendar=Calendar(self.calendar.marks))

    def to_bytes(self) -> bytes:
        body = _Body(self.lineage, self.generation, self.checkpoint, self.calendar.marks, self.operator.to_bytes())
        return seal(_KIND, FORMAT_VERSION, msgspec.to_builtins(body, builtin_types=[bytes], str_keys=True))

    @staticmethod
    def from_bytes(data: bytes) -> State:
        version, stored = unseal_with_version(_KIND, FORMAT_VERSION, data)
        try:
            body = msgspec.convert(stored, _Body, builtin_types=[bytes], str_keys=True)
        except msgspec.ValidationError as error:
            raise SnapshotError(str(error)) from error
        prepare_kernels()
        operator = TopicOperator.from_bytes(body.model)
        is_migrated = version < FORMAT_VERSION
        return State(operator, body.lineage, body.generation, body.checkpoint, Calendar(body.calendar), is_migrated)


def prepare_kernels() -> None:
    if not is_compiled():
        log.info("Compiling the numerical kernels for this machine. It takes up to a minute, once.")
        compile_kernels()


def new_lineage() -> str:
    return secrets.token_hex(4)


def new_state(settings: ModelSettings) -> State:
    options = settings.given()
    prepare_kernels()
    with _refusing_options():
        return State(TopicOperator(**options), new_lineage())


@contextmanager
def _refusing_options() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UserError(str(error), "Change that option.") from error


def check_options(state: State, settings: ModelSettings) -> None:
    given, options = settings.given(), state.operator.options
    # A replica's settings may be older than a resize, and it must still be able to start.
    if given.get("num_topics") in state.operator.former_sizes:
        del given["num_topics"]
    with _refusing_options():
        wanted = replace(options, **given)
    for name in given:
        value, saved = getattr(wanted, name), getattr(options, name)
        if value != saved:
            difference = "is another list" if name == "stop_words" else f"is {value}, not the {saved}"
            remedy = (
                "use `topicwire edit resize`" if name == "num_topics" else "start a new model under another --state"
            )
            raise UserError(
                f"{flag_name(name)} {difference} that the saved model was built with",
                f"Leave the option out, or {remedy}.",
            )


def load(store: Store, name: SnapshotName) -> State:
    """Raises `SnapshotError` if this snapshot is damaged."""
    try:
        return State.from_bytes(store.read(name))
    except NewerFormatError as error:
        raise UserError(f"snapshot {name} in {store.url} is too new: {error}", "Upgrade topicwire.") from error


def load_named(store: Store, name: str) -> State:
    """Raises `SnapshotError` if that snapshot is damaged or missing."""
    for stored in store.snapshots():
        if str(stored.name) == name:
            return load(store, stored.name)
    raise SnapshotError(f"{store.url} has no snapshot of that name")


def load_newest(store: Store, *, or_older: bool = True) -> State | None:
    """The newest intact snapshot, or None if the store has none at all.

    Without a journal to replay, an older snapshot has lost learning, so callers that would save it refuse it.
    """
    damaged: list[str] = []
    names = [stored.name for stored in store.snapshots()]
    for name in reversed(names):
        try:
            state = load(store, name)
        except SnapshotError as error:
            damaged.append(f"snapshot {name} in {store.url} is damaged: {error}")
            continue
        if damaged and not or_older:
            raise UserError(damaged[0], f"Restore it from a backup, or delete it to go on from {name}.")
        for damage in damaged:
            log.warning("%s. Using %s.", damage, name)
        return state
    if damaged:
        raise NoIntactSnapshotError(
            damaged[0] + (", and so is every older one" if len(damaged) > 1 else ""),
            "Restore a backup, or begin a new model: under another --state, or for a service with `topicwire adopt`.",
        )
    return None


def save_plain(store: Store, state: State) -> None:
    """Save a state that no service owns, unless another command has saved since it was loaded."""
    state.generation += 1
    store.write(state.name, state.to_bytes(), exclusive=True)
    store.prune(state.name, ServiceSettings.keep_snapshots, ServiceSettings.snapshot_seconds)


def require_newest(store: Store, *, or_older: bool = True) -> State:
    state = load_newest(store, or_older=or_older)
    if state is None:
        raise UserError(f"--state {store.url} holds no snapshot", "Check it, or make one with `label` or `run`.")
    return state


class NoIntactSnapshotError(UserError):
    pass
