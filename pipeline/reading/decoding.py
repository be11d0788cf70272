"""From a message's bytes to an object or a text: JSON, msgpack or plain UTF-8."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from gc import get_referents
from typing import Any

import msgpack
import msgspec

from topicwire.pipeline.reading.articles import MAX_MESSAGE_BYTES, MAX_NESTING, TOO_LARGE, Reason, Unreadable

Decoded = dict[Any, Any] | str | Unreadable

_strict_parser = msgspec.json.Decoder()
# NaN, half an emoji and raw line breaks inside strings are not JSON, but are common in real feeds, and unambiguous.
_parse_leniently = json.JSONDecoder(strict=False).decode
_BRACE = ord("{")
# Two values in a row cannot stand inside another, so no message can run on into the next.
_FENCE = b"\n0 0\n"
_TOO_DEEP = Unreadable(Reason.OVER_LIMIT, f"it is nested more than {MAX_NESTING} levels deep")


def decode_all(values: Sequence[bytes], must_be_json: bool = False) -> list[Decoded]:
    """As `decode` on each. Most batches hold nothing but sound JSON objects, and take one call to the parser."""
    if values and values[0].startswith(b"{") and sum(map(len, values)) <= MAX_MESSAGE_BYTES:
        with suppress(ValueError, RecursionError):
            parsed = _strict_parser.decode_lines(_FENCE.join(values))
            items = parsed[::3]
            is_one_object_each = len(parsed) == 3 * len(values) - 2 and set(map(type, items)) == {dict}
            if is_one_object_each and not _is_too_deep(items, get_referents):
                return items
    return [decode(value, must_be_json) for value in values]


def decode(value: bytes, must_be_json: bool = False) -> Decoded:
    if len(value) > MAX_MESSAGE_BYTES:
        return TOO_LARGE
    first = value[0] if value else None
    if first == _BRACE:
        try:
            item: dict[Any, Any] = _strict_parser.decode(value)
        except ValueError, RecursionError:
            return _decode_text(value, must_be_json)
        return unless_too_deep(item, get_referents)
    if first == 0:
        detail = "it opens with a zero byte, as messages framed for a Schema Registry do; give --schema-registry"
        return Unreadable(Reason.NOT_UTF8, detail)
    if first and first >= 0x80 and _opens_msgpack_map(value):
        return _decode_msgpack(value)
    return _decode_text(value, must_be_json)


def _opens_msgpack_map(value: bytes) -> bool:
    """No UTF-8 text opens this way."""
    return value[0] <= 0x8F or (value[0] in (0xDE, 0xDF) and value[1:2] < b"\x80")


def _decode_msgpack(value: bytes) -> Decoded:
    try:
        # Skipping allocates nothing, so a length that the message cannot back is refused before room is made for it.
        unpacker = msgpack.Unpacker()
        unpacker.feed(value)
        unpacker.skip()
        return unless_too_deep(msgpack.unpackb(value, timestamp=3, ext_hook=lambda _, data: data))
    except msgpack.StackError:
        return _TOO_DEEP
    except msgpack.OutOfData:
        return Unreadable(Reason.INVALID_MSGPACK, "invalid msgpack: incomplete input")
    except (ValueError, OverflowError) as error:
        return Unreadable(Reason.INVALID_MSGPACK, f"invalid msgpack: {str(error) or type(error).__name__}")


def _decode_text(value: bytes, must_be_json: bool) -> Decoded:
    try:
        text = value.decode().strip("\ufeff \t\r\n")
    except UnicodeDecodeError as error:
        return Unreadable(Reason.NOT_UTF8, f"not UTF-8 text: {error.reason} at byte {error.start}")
    if "\0" in text:
        return Unreadable(Reason.NOT_UTF8, "not UTF-8 text: it has NUL bytes, as UTF-16 and binary formats do")
    if must_be_json or text[:1] in ("{", "[", '"') or text == "null":
        try:
            return _from_json(_parse_leniently(text))
        except RecursionError:
            return _TOO_DEEP
        except ValueError as error:
            # Prose may open with a bracket or a quotation mark, but not with a brace.
            if must_be_json or text[:64].lstrip("[ \t\r\n").startswith("{"):
                return Unreadable(Reason.INVALID_JSON, f"invalid JSON: {_fault_in(error)}")
    return text


def _fault_in(error: ValueError) -> str:
    """The parser's "line 1" would contradict the line of a file."""
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at')} at character {error.pos + 1:,} of the article"
    return str(error)


def _from_json(parsed: Any) -> Decoded:
    if type(parsed) is dict:
        return unless_too_deep(parsed, get_referents)
    if type(parsed) is not str:
        kind = "an array" if type(parsed) is list else json.dumps(parsed)[:20]
        return Unreadable(Reason.NOT_AN_ARTICLE, f"expected one JSON object for each article, found {kind}")
    if parsed.startswith('{"'):
        return Unreadable(Reason.NOT_AN_ARTICLE, "a JSON object was encoded twice, as a string")
    return parsed


def _inside(*values: Any) -> list[Any]:
    return [
        inner
        for outer in values
        if isinstance(outer, dict | list)
        for inner in (outer.values() if isinstance(outer, dict) else outer)
    ]


def unless_too_deep(item: dict[Any, Any], inside: Callable[..., list[Any]] = _inside) -> Decoded:
    return _TOO_DEEP if _is_too_deep([item], inside) else item


def _is_too_deep(level: list[Any], inside: Callable[..., list[Any]]) -> bool:
    """The parsers' own limits move with the depth of the stack, and a replay must judge as the first reading did.

    For JSON, the collector's `get_referents` lists the same at a fraction of the cost. It would follow any other kind
    of object to its class.
    """
    depth = 0
    while level := inside(*level):
        if (depth := depth + 1) > MAX_NESTING:
            return True
    return False
