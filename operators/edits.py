"""The changes that an editor can make to a model. Importing this does not load numba."""

from collections.abc import Iterable

from msgspec import Struct

MAX_NAME_CHARACTERS = 100


class EditError(ValueError):
    """The edit cannot be made, and nothing has changed."""


class _Edit(Struct, frozen=True, tag_field="action", tag=str.lower):
    pass


class Name(_Edit, frozen=True):
    """Label a topic with this text. None brings its words back as the label."""

    topic: int
    text: str | None


class Pin(_Edit, frozen=True):
    """Keep a topic from retirement."""

    topic: int
    on: bool = True


class Hide(_Edit, frozen=True):
    """Leave a topic out of assignments. It goes on learning, so its articles do not spill into the others."""

    topic: int
    on: bool = True


class Merge(_Edit, frozen=True):
    """Retire a topic, and give its counts to its successor."""

    topic: int
    into: int


class Block(_Edit, frozen=True):
    """Remove a word and keep it out. `TopicOperator.digest` gives the hash, so that the word need never be stored."""

    digest: int
    on: bool = True


class Resize(_Edit, frozen=True):
    """Make room for more topics, or retire the least active."""

    num_topics: int


Edit = Name | Pin | Hide | Merge | Block | Resize


def topics_of(edits: Iterable[Edit]) -> list[int]:
    """The topic ids that these edits name."""
    return [getattr(edit, field) for edit in edits for field in ("topic", "into") if hasattr(edit, field)]
