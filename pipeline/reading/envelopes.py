"""Finds the article inside whatever carries it: Kafka Connect, Debezium, CloudEvents, a search hit, an API's answer."""

import base64
import functools
import re
from typing import Any

import msgspec

from topicwire.pipeline.reading.decoding import decode
from topicwire.pipeline.reading.layouts import LAYOUTS, Layout
from topicwire.pipeline.reading.names import plain_name
from topicwire.pipeline.reading.paths import value_at

_MAX_ENVELOPES = 8
_WORDS = re.compile("[A-Z]?[a-z]+|[A-Z]+")
_VERSION = re.compile(r"[._]v\d+$")
_ARTICLE_NOUN = re.compile("(article|story|post|item|document|content|entry|news|record)s?")
_TIME = re.compile(r"(19[89]|2\d\d)\d-\d\d|[1-9]\d{8}")
# These say so only in the field that goes with them.
_DELETING_CODES = {("op", "d"), ("optype", "d"), ("pubstatus", "canceled"), ("pubstatus", "cancelled")}
_TRUE = {"true", "1", "t", "yes", "y"}
ASIDE = re.compile("related|previous|next|parent|before|old|image|video|media|author|comment|tag", re.IGNORECASE)


class Scope(msgspec.Struct, gc=False):
    """An object in which to look for fields. `path` leads to it, and is empty or ends with a dot."""

    path: str
    item: dict[Any, Any]
    layout: Layout


class Opened(msgspec.Struct, gc=False):
    """`scopes` has the article's own object first, and `inwards` has the same from the outermost on."""

    scopes: list[Scope]
    inwards: list[Scope]
    is_deletion: bool


def open_envelopes(item: dict[Any, Any]) -> Opened:
    scope: Scope | None = Scope("", item, LAYOUTS[tuple(item)])
    layers: list[list[Scope]] = []
    is_deletion, home = False, -1
    while scope and len(layers) < _MAX_ENVELOPES:
        layout = scope.layout
        if layout.titles:
            home = len(layers)
        layers.append([scope, *_children(scope, layout.sections)] if layout.sections else [scope])
        # An envelope may say so in its metadata.
        announcers = [scope] if layout.titles or layout.bodies or layout.summaries else layers[-1]
        is_deletion = is_deletion or any(announces_deletion(other.item, other.layout) for other in announcers)
        scope = _inner(scope, is_deletion)
    inwards = layers[0] if len(layers) == 1 else [scope for layer in layers for scope in layer]
    if len(layers) == 1:
        return Opened(inwards, inwards, is_deletion)
    # The innermost object with a title is the article. Anything further in is only its body.
    own = layers.pop(home)
    return Opened(own + [scope for layer in reversed(layers) for scope in layer], inwards, is_deletion)


def announces_deletion(item: dict[Any, Any], layout: Layout) -> bool:
    for key in layout.deleted_flags:
        if isinstance(item[key], str | int) and ((flag := str(item[key])).lower() in _TRUE or _TIME.match(flag)):
            return True
    for key in layout.actions:
        action = item[key]
        if type(action) is str and _is_deleting(key, action[-40:]):
            return True
    if layout.before and layout.after:
        return item[layout.after[0]] is None and isinstance(item[layout.before[0]], dict)
    # Kafka Connect can put even a tombstone in its envelope.
    return len(item) == 2 and "schema" in item and item.get("payload", "") is None


@functools.lru_cache(maxsize=256)
def _is_deleting(key: str, action: str) -> bool:
    if (plain_name(key), action.lower()) in _DELETING_CODES:
        return True
    *_, noun, verb = ["", "", *map(str.lower, _WORDS.findall(_VERSION.sub("", action)))]
    if " " in action:
        return False
    # A tag or a comment may be deleted, and a chief executive removed, while the article stands.
    if verb in ("delete", "deleted"):
        return not ASIDE.match(noun)
    return verb in ("remove", "removed") and bool(not noun or _ARTICLE_NOUN.fullmatch(noun))


def _inner(outer: Scope, is_deletion: bool) -> Scope | None:
    item, layout = outer.item, outer.layout
    for key in layout.bodies:
        if item[key] and isinstance(item[key], str | list) and not _is_encoded_object(key, item[key], layout):
            return None
    has_own_text = layout.titles or layout.summaries
    keys = layout.before + layout.envelopes if is_deletion else layout.envelopes
    if keys and (known := _children(outer, keys, in_lists=is_deletion)):
        best = known[0] if len(known) == 1 else max(known, key=_promise)
        if not has_own_text or best.layout.bodies or best.layout.sections:
            return best
    if has_own_text or layout.bodies or layout.sections or is_deletion:
        return None
    # Under a name that we do not know, it must be all there is, or the one thing that is plainly an article.
    others = _children(outer, tuple(key for key in item if isinstance(item[key], dict) and not ASIDE.match(str(key))))
    if len(item) > 1:
        others = [other for other in others if other.layout.titles and other.layout.bodies]
    return others[0] if len(others) == 1 else None


def _promise(scope: Scope) -> tuple[bool, ...]:
    layout = scope.layout
    return bool(layout.bodies), bool(layout.titles), bool(layout.envelopes or layout.sections), bool(layout.ids)


def _is_encoded_object(key: Any, value: Any, layout: Layout) -> bool:
    return type(value) is str and key in layout.envelopes and value[:32].replace(" ", "").startswith(('{"', '{\n"'))


def _children(outer: Scope, keys: tuple[Any, ...], *, in_lists: bool = False) -> list[Scope]:
    children = []
    for key in keys:
        value = outer.item[key]
        if in_lists and type(value) is list and len(value) == 1:
            value = value[0]
        elif type(value) is not dict and value:
            value = unpacked(key, value, outer.layout)
        if value and isinstance(value, dict):
            children.append(Scope(f"{outer.path}{key}.", value, LAYOUTS[tuple(value)]))
    return children


def unpacked(key: Any, value: Any, layout: Layout) -> Any:
    """The object that an envelope's field holds as JSON, in base64 or in a graph. Any other value stays as it is."""
    if _is_encoded_object(key, value, layout):
        return decode(value.encode(errors="replace"))
    if key == "data_base64" and type(value) is str:
        try:
            return decode(base64.b64decode(value))
        except ValueError:
            return None
    if key == "@graph" and type(value) is list:
        nodes = (node for node in value if type(node) is dict)
        return next((node for node in nodes if re.search("Article|Posting", str(node.get("@type")))), None)
    return value


def wrapped_articles(item: dict[Any, Any], text_path: str | None, depth: int = 3) -> tuple[str, list[Any]] | None:
    """The path and the items of the list of articles in an API's answer or a whole feed, if this is one."""
    layout = LAYOUTS[tuple(item)]
    # Beside a title, a list under an unknown name is more likely an article's pictures or links.
    others = () if layout.titles or layout.summaries or layout.ids else tuple(item)
    for key in dict.fromkeys(layout.lists + layout.envelopes + others):
        value = item[key]
        if isinstance(value, list) and value and isinstance(value[0], dict) and plain_name(key) != "graph":
            for scope in open_envelopes(value[0]).scopes:
                has_text = value_at(scope.item, text_path) if text_path else scope.layout.bodies
                # An article with a summary of its own may list others' titles, as links.
                is_entry = scope.layout.titles and (scope.layout.summaries or not layout.summaries)
                if has_text or (key in layout.lists and (is_entry or not layout.titles + layout.ids)):
                    return str(key), value
        elif isinstance(value, dict) and depth and (found := wrapped_articles(value, text_path, depth - 1)):
            return f"{key}.{found[0]}", found[1]
    return None


def fields_found(item: Any) -> str:
    """For people: the paths of the article's fields."""
    scopes = open_envelopes(item).scopes if isinstance(item, dict) else []
    holders = {scope.path for scope in scopes}
    paths = [f"{scope.path[-60:]}{str(key)[:40]}" for scope in scopes for key in list(scope.item)[:40]]
    return ", ".join([path for path in paths if f"{path}." not in holders][:30]) or "none"
