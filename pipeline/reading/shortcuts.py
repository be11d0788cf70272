"""The fields that a search for an article's parts would try first, which follow from an object's keys alone."""

from typing import Any

from topicwire.pipeline.reading.layouts import LAYOUTS, Keys
from topicwire.pipeline.reading.paths import MISSING, key_for
from topicwire.pipeline.settings import FieldSettings

# The keys of the id, the title and the text, and whether a deletion or the filter has to be ruled out.
Shortcut = tuple[Any, Any, Any, bool]
NO_SHORTCUT: Shortcut = None, None, None, False


def shortcut_for(fields: FieldSettings, keys: Keys) -> Shortcut:
    layout = LAYOUTS[keys]
    is_flat = not (layout.envelopes or layout.sections or layout.lists)
    texts = layout.bodies or (layout.summaries if is_flat and len(layout.summaries) == 1 else ())
    chosen = []
    for path, usual in (
        (fields.id_field, layout.ids),
        (fields.title_field, layout.titles),
        (fields.text_field, texts),
    ):
        key = key_for(keys, path) if path else usual[0] if usual else None
        if key is MISSING or (key is None and layout.sections) or (path and "." in path and key != path):
            return NO_SHORTCUT
        chosen.append(key)
    id_key, title_key, text_key = chosen
    if "_source" in keys:
        return NO_SHORTCUT
    # With any other text, `search` would look further in.
    if text_key is None or not (text_key in layout.bodies or is_flat) or not (title_key or text_key in texts):
        return NO_SHORTCUT
    return (
        id_key,
        title_key,
        text_key,
        bool(layout.deleted_flags or layout.actions or layout.before or fields.filter),
    )
