"""From a message's bytes to an article: a JSON object, a msgpack map, or plain text."""

import functools
import json
from math import isfinite
from typing import Any

import msgpack

from topicwire.pipeline.reading.articles import Article, Reason, Unreadable
from topicwire.pipeline.settings import FieldSettings

ID_FIELDS = ("id",)
TITLE_FIELDS = ("title", "headline")
TEXT_FIELDS = ("text", "body", "content", "description", "summary")

# Raw line breaks inside strings are common in real feeds, and unambiguous.
_parse_json = json.JSONDecoder(strict=False).decode


class ArticleReader:
    def __init__(self, fields: FieldSettings) -> None:
        self._wanted = [
            (given.lower(),) if given else usual
            for given, usual in (
                (fields.id_field, ID_FIELDS),
                (fields.title_field, TITLE_FIELDS),
                (fields.text_field, TEXT_FIELDS),
            )
        ]
        self._text_is_required = fields.text_field is not None
        # A feed has few shapes, so the search for its fields is done once for each.
        self._find_fields = functools.lru_cache(maxsize=64)(self._search_fields)

    def read(self, value: bytes, headers: object = None) -> Article | Unreadable:
        if value[:1] >= b"\x80" and _opens_msgpack_map(value):
            try:
                return self.read_object(msgpack.unpackb(value))
            except (ValueError, OverflowError) as error:
                return Unreadable(Reason.INVALID_MSGPACK, f"invalid msgpack: {str(error) or type(error).__name__}")
        return self.read_text(value)

    def read_text(self, value: bytes, *, must_be_json: bool = False) -> Article | Unreadable:
        try:
            text = value.decode().lstrip("\ufeff \t\r\n")
        except UnicodeDecodeError as error:
            return Unreadable(Reason.NOT_UTF8, f"not UTF-8 text: {error.reason} at byte {error.start}")
        if "\0" in text:
            return Unreadable(Reason.NOT_UTF8, "not UTF-8 text: it has NUL bytes, as UTF-16 and binary formats do")
        if must_be_json or text.startswith(("{", "[", '"')) or text == "null":
            try:
                return self._from_json(_parse_json(text))
            except (ValueError, RecursionError) as error:
                # Prose may open with a bracket or a quotation mark, but not with a brace.
                if must_be_json or text[:64].lstrip("[ \t\r\n").startswith("{"):
                    return Unreadable(Reason.INVALID_JSON, f"invalid JSON: {error}")
        return Article(None, text, text)

    def _from_json(self, parsed: Any) -> Article | Unreadable:
        if type(parsed) is dict:
            return self.read_object(parsed)
        if type(parsed) is not str:
            kind = "an array" if type(parsed) is list else json.dumps(parsed)[:20]
            return Unreadable(Reason.NOT_AN_ARTICLE, f"expected one JSON object for each article, found {kind}")
        if parsed.startswith('{"'):
            return Unreadable(Reason.NOT_AN_ARTICLE, "a JSON object was encoded twice, as a string")
        return Article(None, parsed, parsed)

    def _search_fields(self, names: tuple[Any, ...]) -> list[list[str]]:
        return [
            [name for wanted in group for name in names if type(name) is str and name.lower() == wanted]
            for group in self._wanted
        ]

    def read_object(self, item: dict[Any, Any]) -> Article | Unreadable:
        id_names, title_names, text_names = self._find_fields(tuple(item))
        title, text = _first_text(item, title_names), _first_text(item, text_names)
        if type(title) is Unreadable:
            return title
        if type(text) is Unreadable:
            return text
        if not text_names and (self._text_is_required or not title_names):
            found = ", ".join(str(name)[:40] for name in list(item)[:20]) or "none"
            return Unreadable(Reason.NO_TEXT, f"no text field (fields found: {found}); name it with --text-field")
        identifier = item[id_names[0]] if id_names else None
        has_id = (
            identifier != "" if type(identifier) in (str, int) else type(identifier) is float and isfinite(identifier)
        )
        return Article(str(identifier) if has_id else None, f"{title}\n{text}", item)


def _opens_msgpack_map(value: bytes) -> bool:
    """No UTF-8 text opens this way."""
    return value[0] <= 0x8F or (value[0] in (0xDE, 0xDF) and value[1:2] < b"\x80")


def _first_text(item: dict[Any, Any], names: list[str]) -> str | Unreadable:
    for name in names:
        value = item[name]
        if type(value) is list and all(type(paragraph) is str for paragraph in value):
            value = "\n".join(value)
        if type(value) is str:
            if value:
                return value
        # Table exports write a missing value as NaN, and a title such as 1984 as a number.
        elif value is not None and type(value) not in (int, float):
            return Unreadable(Reason.NO_TEXT, f"the field {name!r} holds a {type(value).__name__}, not text")
    return ""
