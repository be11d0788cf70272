"""What feeds call the parts of an article."""

from typing import Any


def plain_name(key: Any) -> str:
    """The same for body_text, bodyText and Body Text."""
    return "".join(filter(str.isalnum, key.lower())) if isinstance(key, str) else ""
