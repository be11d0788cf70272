"""From a message to an article, a deletion, a deliberate skip, or the reason why it is none of them."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from topicwire.pipeline.reading.articles import MAX_TAGS, Article, Deletion, PassedOver, Reading, Reason, Unreadable
from topicwire.pipeline.reading.decoding import Decoded, decode, decode_all
from topicwire.pipeline.reading.envelopes import (
    Opened,
    announces_deletion,
    fields_found,
    open_envelopes,
    wrapped_articles,
)
from topicwire.pipeline.reading.filters import FieldFilter
from topicwire.pipeline.reading.layouts import LAYOUTS, Keys, ShapeCache
from topicwire.pipeline.reading.markup import TooManyTagsError
from topicwire.pipeline.reading.parts import (
    Part,
    find_body,
    find_id,
    find_summary,
    find_title,
    named_value,
    stray_prose,
)
from topicwire.pipeline.reading.paths import MISSING, value_at
from topicwire.pipeline.reading.shortcuts import NO_SHORTCUT, shortcut_for
from topicwire.pipeline.reading.values import clean, id_text
from topicwire.pipeline.settings import FieldSettings

_TOO_MANY_TAGS = Unreadable(Reason.OVER_LIMIT, f"its HTML has more than {MAX_TAGS:,} tags")
_IN_COLUMNS = Unreadable(Reason.NOT_AN_ARTICLE, "it holds a table as lists of columns; give an object for each row")


class Parts(NamedTuple):
    id: Part
    title: Part
    text: Part


class ArticleReader:
    def __init__(self, fields: FieldSettings) -> None:
        self._fields = fields
        self._filter = FieldFilter(fields.filter) if fields.filter else None
        self._shortcuts = ShapeCache(functools.partial(shortcut_for, fields))

    def read(self, value: bytes, headers: object = None) -> Reading:
        return self.read_all([value], [headers])[0]

    def read_all(self, values: Sequence[bytes], headers: Sequence[Any]) -> list[Reading]:
        """A reading for each message, given its value and its headers."""
        return self.read_decoded(self.decode_all(values, headers))

    def decode_all(self, values: Sequence[bytes], headers: Sequence[Any]) -> list[Decoded]:
        return decode_all(values)

    def read_decoded(self, items: Sequence[Decoded]) -> list[Reading]:
        """Most articles have strings in the first fields that `search` would try, and are spared it."""
        readings: list[Reading] = []
        keys: Keys | None = None
        id_key, title_key, text_key, has_conditions = NO_SHORTCUT
        for item in items:
            try:
                if type(item) is not dict:
                    readings.append(self._read_other(item))
                    continue
                if tuple(item) != keys:
                    keys = tuple(item)
                    id_key, title_key, text_key, has_conditions = self._shortcuts[keys]
                title, text = "" if title_key is None else item[title_key], text_key and item[text_key]
                if type(text) is str and type(title) is str and text and text[0] != "{":
                    if has_conditions and (instead := self._instead_of_article(item)):
                        readings.append(instead)
                        continue
                    title, text = title and clean(title), clean(text)
                    identifier = None if id_key is None else id_text(item[id_key])
                    if text and (title or title_key is None) and (identifier or id_key is None):
                        readings.append(Article(identifier, f"{title}\n{text}", item))
                        continue
                readings.append(self.search(item))
            except TooManyTagsError:
                readings.append(_TOO_MANY_TAGS)
        return readings

    def _read_other(self, decoded: Decoded) -> Reading:
        if isinstance(decoded, str):
            if self._filter and not self._filter.admits(None):
                return PassedOver("filtered", decoded)
            return Article(None, clean(decoded), decoded)
        return decoded if isinstance(decoded, Unreadable) else self.search(decoded)

    def _instead_of_article(self, item: dict[Any, Any]) -> Reading | None:
        """What a deletion or the filter makes of an object that has a shortcut."""
        if announces_deletion(item, LAYOUTS[tuple(item)]):
            return self.search(item)
        if not self._filter:
            return None
        if (found := value_at(item, self._filter.path)) is None:
            return self.search(item)
        return None if self._filter.admits(found) else PassedOver("filtered", item, found)

    def search(self, item: dict[Any, Any]) -> Reading:
        opened = open_envelopes(item)
        # A delete event seldom has the filter's field, and must reach whichever pipeline labelled the article.
        if opened.is_deletion:
            return Deletion(find_id(opened, self._fields.id_field).value or None)
        if _is_in_columns(opened):
            return _IN_COLUMNS
        if several := self._several_articles(item, opened):
            return several
        if self._filter:
            _, found = named_value(opened, self._filter.path)
            found = None if found is MISSING else found
            if not self._filter.admits(found):
                return PassedOver("filtered", item, found)
        try:
            identifier, title, text = self._parts(opened)
        except TooManyTagsError:
            return _TOO_MANY_TAGS
        if text.was_not_resent:
            return PassedOver("unchanged", item)
        if not text.value and (lack := self._lack(opened, title, text)):
            return Unreadable(Reason.NO_TEXT, f"{lack} (fields found: {fields_found(item)}); name it with --text-field")
        return Article(identifier.value or None, f"{title.value}\n{text.value}", item)

    def name_in_key(self, key: bytes | None) -> str | None:
        """The id that a key holds, or else its text."""
        return (key and id_in_key(key, self._fields)) or key_text(key)

    def deleted_id(self, deletion: Deletion, key: bytes | None) -> str | None:
        """The id of the article that is taken down, from the message or else from its key."""
        return deletion.id or self.name_in_key(key)

    def explain(self, article: Article) -> Parts:
        """What was taken for each part of an article, and from which field."""
        if isinstance(article.original, dict):
            return self._parts(open_envelopes(article.original))
        return Parts(Part(), Part(), Part(article.text))

    def _parts(self, opened: Opened) -> Parts:
        fields = self._fields
        text = find_body(opened, fields.text_field)
        if not (text.value or text.was_not_resent or fields.text_field):
            summary = find_summary(opened)
            text = summary if summary.value or summary.was_not_resent or text.field is None else text
        return Parts(find_id(opened, fields.id_field), find_title(opened, fields.title_field), text)

    def _several_articles(self, item: dict[Any, Any], opened: Opened) -> Unreadable | None:
        path = self._fields.text_field
        for scope in opened.scopes:
            # Beside a title, an object that holds a list is a body made of blocks.
            kinds = (str, list, dict) if scope.layout.titles else (str, list)
            if scope.layout.bodies and any(isinstance(scope.item[key], kinds) for key in scope.layout.bodies):
                return None
        if path and named_value(opened, path)[1] is not MISSING:
            return None
        if wrapped := wrapped_articles(item, path):
            field, items = wrapped
            detail = f"{field[:100]!r} holds a list of {len(items):,} articles; send each as a message of its own"
            return Unreadable(Reason.NOT_AN_ARTICLE, detail, items)
        return None

    def _lack(self, opened: Opened, title: Part, text: Part) -> str | None:
        """Why an article without a text cannot be labelled by its title, if it cannot."""
        if text.is_unreadable:
            return f"no text in the field {text.field!r}"
        if self._fields.text_field:
            return None if text.field else f"no text field {self._fields.text_field!r}"
        if text.field is None and not title.value:
            return "no text field"
        if not self._fields.title_field and (field := stray_prose(opened)):
            return f"no text field, though {field[:100]!r} may be it"
        return None


def _is_in_columns(opened: Opened) -> bool:
    item, layout = opened.scopes[0].item, opened.scopes[0].layout
    if not (layout.ids and layout.bodies and type(ids := item[layout.ids[0]]) is list):
        return False
    return type(texts := item[layout.bodies[0]]) is list and len(texts) == len(ids) > 1


def key_text(key: bytes | None) -> str | None:
    # A binary key would make an unreadable id.
    return text if key and (text := key.decode(errors="surrogateescape")).isprintable() else None


def id_in_key(key: bytes, fields: FieldSettings) -> str | None:
    """A change event's key is an object too, and names the row even where the event does not."""
    item = decode(key)
    if not isinstance(item, dict):
        return None
    identifier = find_id(open_envelopes(item), fields.id_field and fields.id_field.rpartition(".")[2]).value
    # MongoDB's connector writes the id in it as JSON again.
    inner = decode(identifier.encode(errors="replace")) if identifier.startswith(("{", '"')) else identifier
    return id_text(inner)
