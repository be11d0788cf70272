"""Finds a field of an article by its path, such as `fields.bodyText`."""

from typing import Any


def value_at(item: Any, path: str) -> Any:
    """None if there is nothing at that path."""
    for name in path.split("."):
        item = item.get(name) if isinstance(item, dict) else None
    return item
