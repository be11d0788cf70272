"""`--filter`: which articles of a shared feed are this pipeline's."""

import re
from typing import Any

from topicwire.pipeline.errors import UserError

_SYNTAX = re.compile(r"\s*([^=!<>~]*[^=!<>~\s])\s*(!=|==?)([^=]*)")


class FieldFilter:
    """Every article passes exactly one of `PATH=VALUES` and `PATH!=VALUES`."""

    def __init__(self, rule: str) -> None:
        match = _SYNTAX.fullmatch(rule)
        if not match:
            raise UserError(f"--filter {rule!r} is not one rule", "Write it as language=en,fr or as desk!=sport.")
        self.path, sign, values = match.groups()
        self._excludes = sign == "!="
        # Elsewhere a hyphen begins no subdivision: us-news is not a kind of us.
        self._is_language = re.search("lang|locale", self.path, re.IGNORECASE) is not None
        self._wanted = {self._spelling(value.strip().strip("'\"")) for value in values.split(",")}

    def admits(self, found: Any) -> bool:
        if type(found) is str:
            return self._matches(found) != self._excludes
        return any(map(self._matches, scalars(found) or [""])) != self._excludes

    def _matches(self, value: str) -> bool:
        value = self._spelling(value)
        if value in self._wanted:
            return True
        return self._is_language and "-" in value and any(value.startswith(f"{tag}-") for tag in self._wanted)

    def _spelling(self, value: str) -> str:
        value = value.strip().casefold()
        return value.replace("_", "-") if self._is_language else value


def scalars(found: Any, depth: int = 4) -> list[str]:
    """The values in a field, as a filter would spell them."""
    if isinstance(found, list | dict):
        inner = found.values() if isinstance(found, dict) else found
        return [value for item in inner for value in scalars(item, depth - 1)] if depth else []
    if found is None or found != found:
        return []
    if isinstance(found, bytes):
        return [found.decode(errors="replace")]
    return [str(int(found) if type(found) is float and found.is_integer() else found)]
