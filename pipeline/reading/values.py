"""From a field's value to a text or an id, however the feed has dressed it."""

import math
import re
from decimal import Decimal
from typing import Any
from uuid import UUID

from topicwire.pipeline.reading.layouts import LAYOUTS
from topicwire.pipeline.reading.markup import visible_text
from topicwire.pipeline.reading.names import plain_name

# What Debezium sends for a long column that an update left alone. The second is the first in base64.
NOT_RESENT = ("__debezium_unavailable_value", "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")
_NULLS = {"", "null", "NULL", "None", "NaN", "nan", "N/A", "#N/A", "\\N", "undefined"}
_PLACEHOLDERS = {*_NULLS, *NOT_RESENT, "[Removed]", "[removed]", "[deleted]"}
_PAYWALL = "ONLY AVAILABLE IN "
_LONGEST_PLACEHOLDER = 64
_TRUNCATION = re.compile(r"(?:…|\.\.\.)? ?\[\+?\d+ chars\]\s*$")
_LOCALE = re.compile(r"(?!id$)[a-z]{2}(?:[-_][A-Za-z]{2})?")
_MAX_DEPTH = 16


def clean(text: str) -> str:
    """Without markup, and empty if it only stands in for a text."""
    if "]" in text and " chars]" in text[-32:] and (marker := _TRUNCATION.search(text, max(0, len(text) - 32))):
        text = text[: marker.start()]
    if "<" in text or "&" in text:
        text = visible_text(text)
    if len(text) > _LONGEST_PLACEHOLDER:
        return "" if text.isspace() else text
    return "" if text.strip() in _PLACEHOLDERS or (_PAYWALL in text and text.endswith(" PLANS")) else text


def raw_text(value: Any, depth: int = _MAX_DEPTH) -> str | None:
    """None if the value is a structure with no known place for text."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return None
    # Table exports write a missing value as NaN, and a title such as 1984 as a number.
    if not value or not isinstance(value, list | dict):
        return ""
    if not depth:
        return None
    if isinstance(value, list):
        texts = [(_rendition(item), text) for item in value if (text := raw_text(item, depth - 1)) is not None]
        renditions = [rendition for rendition, text in texts if text]
        chosen = next((r for r in renditions if r and r[0].endswith("main")), renditions[0] if renditions else ())
        return "\n".join([text for rendition, text in texts if rendition == chosen and text]) if texts else None
    found = None
    for key in LAYOUTS[tuple(value)].values or [key for key in value if _LOCALE.fullmatch(str(key))]:
        if text := raw_text(value[key], depth - 1):
            return text
        found = text if found is None else found
    return found


def _rendition(item: Any) -> tuple[str, ...]:
    """A list holds the paragraphs of one text, or versions of it that differ in role, format or language."""
    if not isinstance(item, dict):
        return ()
    said = {plain_name(key): value for key, value in item.items() if isinstance(value, str)}
    media_type = said.get("contenttype") or said.get("type", "")
    rendition = (said.get("role", ""), media_type if "/" in media_type else "", said.get("lang", ""))
    return rendition if any(rendition) else ()


def id_text(value: Any) -> str | None:
    if type(value) is str:
        return None if (value := value.strip()) in _NULLS else value
    if isinstance(value, dict):
        # As in {"$oid": ...}, {"long": ...}, {"rendered": ...} and {"@type": ..., "@id": ...}.
        layout = LAYOUTS[tuple(value)]
        keys = tuple(value) if len(value) == 1 else layout.ids + layout.values
        return id_text(value[keys[0]]) if keys else None
    if isinstance(value, bytes):
        text = value.decode(errors="surrogateescape")
        return id_text(text) if text.isprintable() else value.hex()
    if type(value) is float and math.isfinite(value):
        # A column of whole numbers becomes one of floats once it has a gap.
        return str(int(value) if value.is_integer() else value)
    return str(value) if type(value) in (int, Decimal, UUID) else None
