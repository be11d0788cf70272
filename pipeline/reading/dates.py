"""When an article was published, if it says so in a way that has only one reading."""

from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from topicwire.pipeline.reading.articles import Article
from topicwire.pipeline.reading.envelopes import unpacked
from topicwire.pipeline.reading.layouts import LAYOUTS

# Between these, a number's size tells seconds from milliseconds, and both from 20260302 and 20260302090000.
_EARLIEST, _LATEST = 3e8, 4.2e9


def time_of(article: Article) -> float | None:
    """The article's own date, or else its message's timestamp, in seconds since 1970."""
    return published_at(article.original) or article.sent_at


def published_at(original: Any, depth: int = 4) -> float | None:
    """Seconds since 1970. A time without a zone is taken as UTC."""
    if not isinstance(original, dict) or not depth:
        return None
    layout = LAYOUTS[tuple(original)]
    # An envelope's own date says when it was sent, so the article inside comes first.
    for key in layout.envelopes + layout.sections:
        if seconds := published_at(unpacked(key, original[key], layout), depth - 1):
            return seconds
    for key in layout.dates:
        if seconds := _seconds(original[key]):
            return seconds
    return None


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
