"""Finds a field of an article by its path, such as `fields.bodyText` or `bodies[0].value`."""

import functools
import re
from typing import Any

from topicwire.pipeline.reading.articles import MAX_NESTING
from topicwire.pipeline.reading.names import plain_name

MISSING: Any = object()


def value_at(item: Any, path: str, default: Any = None) -> Any:
    """`default` if there is nothing at that path. A name that meets a list is looked up in each of its items."""
    if isinstance(item, dict) and path in item:
        return item[path]
    found = _follow(item, _steps(path), MAX_NESTING)
    return default if found is MISSING else found


def key_for(keys: Any, name: str) -> Any:
    """The key that is spelled so, else the first that differs only in letter case and separators."""
    if name in keys:
        return name
    wanted = plain_name(name)
    return next((key for key in keys if plain_name(key) == wanted), MISSING) if wanted else MISSING


@functools.lru_cache(maxsize=64)
def _steps(path: str) -> tuple[str, ...]:
    return tuple(re.sub(r"\[(\d+)\]", r".\1", path.removeprefix("$.")).replace("[]", "").replace("[*]", "").split("."))


def _follow(item: Any, steps: tuple[str, ...], depth: int) -> Any:
    if not steps:
        return item
    if isinstance(item, list) and depth:
        if steps[0].isdecimal():
            return _follow(item[int(steps[0])], steps[1:], depth - 1) if int(steps[0]) < len(item) else MISSING
        return [found for inner in item if (found := _follow(inner, steps, depth - 1)) is not MISSING] or MISSING
    if isinstance(item, dict):
        # A flattened export has dots in its names.
        for taken in range(1, len(steps) + 1):
            key = key_for(item, ".".join(steps[:taken]))
            if key is not MISSING and (found := _follow(item[key], steps[taken:], depth - 1)) is not MISSING:
                return found
    return MISSING
