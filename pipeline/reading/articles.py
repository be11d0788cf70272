"""What a message or a line of a file turns out to be."""

from enum import StrEnum
from typing import Any

import msgspec


class Reason(StrEnum):
    """Why a message became a dead letter."""

    NOT_UTF8 = "not_utf8"
    INVALID_JSON = "invalid_json"
    INVALID_MSGPACK = "invalid_msgpack"
    INVALID_SCHEMA_DATA = "invalid_schema_data"
    NOT_AN_ARTICLE = "not_an_article"
    NO_TEXT = "no_text"
    UNDELIVERABLE = "undeliverable"
    SKIPPED = "skipped"


class Article(msgspec.Struct, gc=False):
    id: str | None
    text: str
    original: Any


class Unreadable(msgspec.Struct, gc=False):
    reason: Reason
    detail: str
