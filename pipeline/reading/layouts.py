"""Which of an object's keys may hold which part of an article."""

from collections.abc import Callable
from typing import Any

import msgspec

from topicwire.pipeline.reading import names

Keys = tuple[Any, ...]

# Lists of keys are searched for each other's, which must not take quadratic time.
_MAX_KEYS = 32
_MAX_SHAPES = 1024
_MAX_SHAPE_CHARACTERS = 8192


class ShapeCache[T](dict[Keys, T]):
    """A feed has few shapes, so whatever follows from an object's keys alone is worked out once for each."""

    def __init__(self, work_out: Callable[[Keys], T]) -> None:
        self._work_out = work_out

    def __missing__(self, keys: Keys) -> T:
        result = self._work_out(keys)
        if len(self) >= _MAX_SHAPES:
            self.clear()
        if len(repr(keys)) <= _MAX_SHAPE_CHARACTERS:
            self[keys] = result
        return result


class Layout(msgspec.Struct, frozen=True, gc=False):
    """Keys, best first."""

    ids: Keys
    titles: Keys
    bodies: Keys
    summaries: Keys
    envelopes: Keys
    sections: Keys
    lists: Keys
    values: Keys
    deleted_flags: Keys
    actions: Keys
    # The rows of a change event, such as Debezium's.
    before: Keys
    after: Keys
    dates: Keys


_TABLES = (
    *(names.IDS, names.TITLES, names.BODIES, names.SUMMARIES, names.ENVELOPES, names.SECTIONS, names.LISTS),
    *(names.VALUES, names.DELETED_FLAGS, names.ACTIONS, names.BEFORE, names.AFTER, names.DATES),
)
_KNOWN = {"name"}.union(*_TABLES)


def _lay_out(keys: Keys) -> Layout:
    # Of two spellings the shorter is the plainer: id before _id, and title before og:title.
    known = sorted(((name, key) for key in keys if (name := names.part_name(key)) in _KNOWN), key=lambda x: len(x[1]))
    if "specversion" in keys:
        known = [pair for pair in known if pair[1] != "subject"]  # A CloudEvent's subject is no title.
    layout = Layout(*(_best_first(known, table) for table in _TABLES))
    present = dict(known)
    if layout.summaries and all(names.part_name(key) in names.DOUBTFUL_BODIES for key in layout.bodies):
        layout = msgspec.structs.replace(layout, bodies=(), summaries=layout.summaries + layout.bodies)
    if "@type" in keys or "datepublished" in present:
        # Only in schema.org's vocabulary is a name known to be the article's.
        layout = msgspec.structs.replace(layout, titles=layout.titles + _best_first(known, {"name": 0}))
    if "specversion" in keys or "schema" in keys:
        # These envelopes may carry bare text.
        layout = msgspec.structs.replace(layout, bodies=layout.bodies + _best_first(known, {"payload": 0, "data": 1}))
    return layout


def _best_first(known: list[tuple[str, str]], ranks: dict[str, int]) -> Keys:
    chosen = [pair for pair in known if pair[0] in ranks]
    return tuple(key for _, key in sorted(chosen, key=lambda pair: ranks[pair[0]])[:_MAX_KEYS]) if chosen else ()


LAYOUTS = ShapeCache(_lay_out)
