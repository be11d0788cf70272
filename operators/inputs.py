"""Checks what comes with a batch of texts. All is checked before any is used, so a bad batch changes nothing."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import repeat
from numbers import Real

import numpy as np
from numpy.typing import NDArray


def with_titles(texts: list[str], titles: Iterable[str | None] | None) -> list[str]:
    """Each text with its title as its first line."""
    if titles is None:
        return texts
    lines = (" ".join(title.split()) for title in checked_strings(titles, "titles", len(texts)))
    return [f"{line}\n{text}" if line else text for line, text in zip(lines, texts, strict=True)]


def checked_times(times: Iterable[datetime | float | None] | None, count: int) -> NDArray[np.float64]:
    """Seconds since 1970, or NaN."""
    if times is None:
        return np.full(count, math.nan)
    seconds = np.array([time if type(time) is float else _seconds(time) for time in times], np.float64)
    _check_count(len(seconds), "times", count)
    return seconds


def _seconds(time: object) -> float:
    if isinstance(time, datetime):
        # The machine's own zone must not reach the model.
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    if time is None or isinstance(time, Real):
        return math.nan if time is None else float(time)
    raise TypeError(f"a time must be a datetime, seconds since 1970 or None, not {type(time).__name__}")


def checked_strings(items: Iterable[str | None], name: str, count: int | None) -> list[str]:
    """One for each of `count` texts, empty where there is none."""
    listed = ["" if item is None else item for item in items]
    if isinstance(items, str) or not all(map(isinstance, listed, repeat(str))):
        raise TypeError(f"{name} must be an iterable with a str or None for each text")
    _check_count(len(listed), name, count)
    return listed


def _check_count(found: int, name: str, count: int | None) -> None:
    if count is not None and found != count:
        raise ValueError(f"there are {found} {name} for {count} texts")
