"""When an article was published, if it says so in a way that has only one reading."""

from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from topicwire.pipeline.reading.names import ENVELOPES, SECTIONS, plain_name

_NAMES = (
    *("published", "publishedat", "datepublished", "pubdate", "publishdate", "publisheddate", "publicationdate"),
    *("datepublish", "publishedon", "publishtime", "publishedtime", "publishedutc", "webpublicationdate"),
    *("firstpublished", "firstcreated", "versioncreated", "seendate", "dategmt", "datetime", "date"),
    *("createdat", "createdutc", "datecreated", "created", "timestamp", "time", "updatedat", "updated"),
)
_RANKS = {name: rank for rank, name in enumerate(_NAMES)}
# Between these, a number's size tells seconds from milliseconds, and both from 20260302 and 20260302090000.
_EARLIEST, _LATEST = 3e8, 4.2e9


def published_at(original: Any, depth: int = 4) -> float | None:
    """Seconds since the epoch. A time without a zone is taken as UTC."""
    if not isinstance(original, dict) or not depth:
        return None
    named = [(plain_name(key), value) for key, value in original.items()]
    # An envelope's own date says when it was sent, so the article inside comes first.
    for name, value in named:
        if (name in ENVELOPES or name in SECTIONS) and (seconds := published_at(value, depth - 1)) is not None:
            return seconds
    dated = sorted((item for item in named if item[0] in _RANKS), key=lambda item: _RANKS[item[0]])
    return next((seconds for _, value in dated if (seconds := _seconds(value)) is not None), None)


def _seconds(value: Any) -> float | None:
    if isinstance(value, str):
        value = _parse(value.strip()) if len(value) < 64 else None
    if type(value) is date:
        value = datetime(value.year, value.month, value.day)
    if isinstance(value, datetime):
        seconds = (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
        # Exports write a missing date as the year 1, 1970 or 9999.
        return seconds if seconds and value.year > 1600 and seconds < _LATEST else None
    if type(value) in (int, float):
        return next((value / unit for unit in (1, 1e3, 1e6, 1e9) if _EARLIEST * unit < value < _LATEST * unit), None)
    return None


def _parse(text: str) -> datetime | float | None:
    if len(text) == 14 and text.isdigit():
        text = f"{text[:8]}T{text[8:]}"
    try:
        if text.replace(".", "", 1).isdigit() and len(text) != 8:
            return float(text)
        return datetime.fromisoformat(text) if text[:4].isdigit() else parsedate_to_datetime(text)
    except ValueError, OverflowError:
        return None
