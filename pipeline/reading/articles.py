"""What a message or a line of a file turns out to be."""

from enum import StrEnum
from typing import Any, Literal

import msgspec

MAX_MESSAGE_BYTES = 16 << 20
MAX_NESTING = 100
MAX_TAGS = 100_000


class Reason(StrEnum):
    """Why a message became a dead letter."""

    NOT_UTF8 = "not_utf8"
    INVALID_JSON = "invalid_json"
    INVALID_MSGPACK = "invalid_msgpack"
    INVALID_SCHEMA_DATA = "invalid_schema_data"
    NOT_AN_ARTICLE = "not_an_article"
    NO_TEXT = "no_text"
    OVER_LIMIT = "over_limit"
    UNDELIVERABLE = "undeliverable"
    SKIPPED = "skipped"


class Article(msgspec.Struct, gc=False):
    """`id_may_recur` is set for an id, such as a table's, that another article may well have too.

    A row number has an `id_scope`, which stands for the file within which it names one article. `sent_at` is
    the Kafka message's timestamp, in seconds since 1970, and `key` is what a tombstone for that message would name.
    """

    id: str | None
    text: str
    original: Any
    id_may_recur: bool = False
    id_scope: str = ""
    sent_at: float | None = None
    key: str | None = None


class Deletion(msgspec.Struct, gc=False):
    """A delete event. `id` and `id_scope` are those of the article that it takes down."""

    id: str | None
    id_scope: str = ""


class Tombstone(Deletion, gc=False):
    """A Kafka message without a value, whose key may name an article."""


class PassedOver(msgspec.Struct, gc=False):
    """A message that gets no output, on purpose. `found` is what the filter found in its field."""

    reason: Literal["filtered", "unchanged"]
    original: Any
    found: Any = None


class Unreadable(msgspec.Struct, gc=False):
    """`listed` has the items of a list of articles. A file can hold one, but a message has only one outcome."""

    reason: Reason
    detail: str
    listed: list[Any] | None = None


Reading = Article | Deletion | PassedOver | Unreadable

TOO_LARGE = Unreadable(Reason.OVER_LIMIT, f"it is over the limit of {MAX_MESSAGE_BYTES >> 20} MiB for one article")
NAMELESS_DELETION = Unreadable(Reason.NOT_AN_ARTICLE, "a delete event that names no article; see --id-field")
