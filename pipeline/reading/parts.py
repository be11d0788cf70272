"""Picks an article's id, title and text from the fields of an opened message."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from topicwire.pipeline.reading.envelopes import ASIDE, Opened, Scope
from topicwire.pipeline.reading.names import ASIDES, plain_name
from topicwire.pipeline.reading.paths import MISSING, value_at
from topicwire.pipeline.reading.values import NOT_RESENT, clean, id_text, raw_text

_WORDS_OF_PROSE, _WORDS_OF_SENTENCE = 40, 10
_PROSE_DEPTH, _PROSE_ITEMS = 3, 10
_SUGGESTIVE_NAME = re.compile("copy(?!right)|body|story|article|content")


class Part(msgspec.Struct, gc=False):
    """`field` is the path that `value` came from, or None if the message has no field for this part."""

    value: str = ""
    field: str | None = None
    is_unreadable: bool = False
    was_not_resent: bool = False


def named_value(opened: Opened, path: str) -> tuple[str, Any]:
    """A path may start at the message, or inside any of its envelopes."""
    for scope in opened.inwards:
        if (value := value_at(scope.item, path, MISSING)) is not MISSING:
            return scope.path + path, value
    return path, MISSING


def find_id(opened: Opened, path: str | None) -> Part:
    if path and opened.is_deletion:
        path = re.sub(r"(^|\.)after\.", r"\1before.", path)
    candidates = _candidates(opened, path, "ids")
    if len(opened.scopes) > 1 and "_source" in opened.scopes[0].item:
        # A search index often makes up its _id.
        candidates = iter(sorted(candidates, key=lambda candidate: not candidate[0].endswith("_source.id")))
    if opened.is_deletion and not path:
        events = [scope for scope in opened.scopes if _is_event(scope)]
        own = [candidate for candidate in candidates if not any(candidate[0] == f"{event.path}id" for event in events)]
        candidates = iter([*own, *((f"{event.path}subject", event.item.get("subject")) for event in events)])
    for field, value in candidates:
        if (text := id_text(value)) is not None:
            return Part(text, field)
    return Part()


def _is_event(scope: Scope) -> bool:
    """Its id is the event's own, and would take down the wrong article."""
    return "specversion" in scope.item or any(type(scope.item[key]) is list for key in scope.layout.envelopes)


def find_title(opened: Opened, path: str | None) -> Part:
    return _first_text(_candidates(opened, path, "titles"))


def find_body(opened: Opened, path: str | None) -> Part:
    return _first_text(_candidates(opened, path, "bodies"))


def find_summary(opened: Opened) -> Part:
    """Feeds disagree on which of abstract, lead and description says most, so the longest is taken."""
    parts = [_first_text(iter([candidate])) for candidate in _candidates(opened, None, "summaries")]
    return max(parts, key=lambda part: len(part.value)) if parts else Part()


def stray_prose(opened: Opened) -> str | None:
    """A field under an unknown name that looks like the text, which a label from the title alone would ignore."""
    scope = opened.scopes[0]
    known = scope.layout.titles + scope.layout.bodies + scope.layout.summaries
    known += scope.layout.lists
    unknown = {key: value for key, value in scope.item.items() if key not in known}
    for path, name, text in _strings_in(unknown, scope.path, _PROSE_DEPTH):
        words = len(text.split(maxsplit=_WORDS_OF_PROSE))
        if words >= _WORDS_OF_PROSE or (words >= _WORDS_OF_SENTENCE and _SUGGESTIVE_NAME.search(name)):
            return path
    return None


def _strings_in(item: dict[Any, Any], path: str, depth: int) -> Iterator[tuple[str, str, str]]:
    for key, value in item.items():
        if (name := plain_name(key)) not in ASIDES:
            for inner in value[:_PROSE_ITEMS] if type(value) is list else [value]:
                if type(inner) is str and " " in inner:
                    yield f"{path}{key}", name, inner
                elif type(inner) is dict and depth and not ASIDE.match(name) and name != "source":
                    yield from _strings_in(inner, f"{path}{key}.", depth - 1)


def _candidates(opened: Opened, path: str | None, kind: str) -> Iterator[tuple[str, Any]]:
    if path:
        field, value = named_value(opened, path)
        if value is not MISSING:
            yield field, value
        return
    for scope in opened.scopes:
        for key in getattr(scope.layout, kind):
            if key not in scope.layout.envelopes or not _is_mere_envelope(opened, f"{scope.path}{key}."):
                yield scope.path + key, scope.item[key]


def _is_mere_envelope(opened: Opened, path: str) -> bool:
    """`content` may hold the whole article, or stand for its text, as {"rendered": ...} does."""
    for outer in opened.scopes:
        if outer.path == path:
            return bool(outer.layout.titles or outer.layout.bodies or outer.layout.ids) or not outer.layout.values
    return False


def _first_text(candidates: Iterator[tuple[str, Any]]) -> Part:
    empty = Part()
    for field, value in candidates:
        raw = raw_text(value)
        if raw in NOT_RESENT:
            return Part("", field, was_not_resent=True)
        if raw and (text := clean(raw)):
            return Part(text, field)
        if empty.field is None:
            empty = Part("", field, is_unreadable=raw is None)
    return empty
