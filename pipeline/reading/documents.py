"""Cuts a JSON document into its articles without parsing it, so that size is no limit and a bad one spoils no other.

The document is an array, or one object after another, laid out in any way.
"""

import re
from collections.abc import Iterator

from topicwire.pipeline.reading.articles import MAX_MESSAGE_BYTES, TOO_LARGE, Reason, Unreadable
from topicwire.pipeline.reading.names import LISTS

# A string that runs into a line which opens an object has lost its end.
_STRING = rb"""" (?: [^"\\\n]++ | \\[^\n] | \\(?=\n) | \n(?![ \t]*+\{[\s"]) )*+ (?: " | (?=\n) )"""
_UP_TO_BRACKET = re.compile(rb'(?: [^"\[\]{}]++ | %s )*+' % _STRING, re.VERBOSE)
_SCALAR = re.compile(rb'%s | [^",\[\]{}\n]++ (?=.)' % _STRING, re.VERBOSE | re.DOTALL)
_BETWEEN = re.compile(rb"[\s,]*+")
LIST_OPENING = re.compile(rb'"(?i:%s)"\s*+:\s*+\[(?=\s*+\{)' % "|".join(LISTS).encode())
_QUOTE, _COLON, _BRACE, _BRACKET, _CLOSING_BRACKET = b'":{[]'
_CUT_SHORT = Unreadable(Reason.INVALID_JSON, "invalid JSON: the file ends before its array does")
_STRAY = Unreadable(Reason.INVALID_JSON, "invalid JSON: this is outside any object")
_HEAD_BYTES = 1 << 16


class Document:
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._data, self._start, self._line = b"", 0, 1
        self._in_array = False
        # The brackets that are open around the array, if it is a field of an object too large to take whole.
        self._around = bytearray()

    def __iter__(self) -> Iterator[tuple[int, bytes | Unreadable]]:
        """Each value, with the line on which it starts."""
        has_objects, stray_line = False, 0
        while self._skip_separators():
            byte, line = self._data[self._start], self._line
            if byte == _BRACKET and not self._in_array:
                self._in_array = True
                self._advance(self._start + 1)
            elif byte in b"]}":
                self._advance(self._start + 1)
                if byte == _CLOSING_BRACKET:
                    self._in_array = False
                    if self._around:
                        self._take(self._around)
            elif (value := self._take(bytearray())) is not None:
                has_objects = has_objects or byte == _BRACE
                # Anywhere but in an array of strings, a string is a piece of a broken one.
                if byte in b"{[" or (self._in_array and not has_objects):
                    yield line, value
                elif line != stray_line:
                    stray_line = line
                    yield line, _STRAY
        if self._in_array:
            yield self._line, _CUT_SHORT

    def _skip_separators(self) -> bool:
        while True:
            self._advance(_end_of(_BETWEEN, self._data, self._start))
            if self._start < len(self._data):
                return True
            if not self._read_more():
                return False

    def _take(self, brackets: bytearray) -> bytes | Unreadable | None:
        """The value at the start. None if it proves to be a large wrapper, whose list is then entered."""
        length, is_too_large = 0, False
        while True:
            end, is_complete = self._scan(self._start + length, brackets)
            length = end - self._start
            if not is_complete and len(self._data) - self._start > MAX_MESSAGE_BYTES:
                if not is_too_large and self._enter_list():
                    return None
                is_too_large, length = True, 0
                self._drop_through(end)
            if is_complete or not self._read_more():
                break
        end = self._start + length if is_complete else len(self._data)
        if not is_too_large and end - self._start > MAX_MESSAGE_BYTES and self._enter_list():
            return None
        value = TOO_LARGE if is_too_large else self._data[self._start : end]
        self._advance(end)
        return value

    def _scan(self, at: int, brackets: bytearray) -> tuple[int, bool]:
        """Where the value ends, or else from where to go on once there is more data."""
        data = self._data
        if not brackets and data[at] not in b"{[":
            scalar = _SCALAR.match(data, at)
            return (scalar.end(), True) if scalar else (at, False)
        while True:
            previous, at = at, _end_of(_UP_TO_BRACKET, data, at)
            if at == len(data) or (byte := data[at]) == _QUOTE:
                return at, False
            if byte == _BRACE and brackets and brackets[-1] == _BRACE:
                # An object cannot hold this one without a key, so it was cut short, and this is the next.
                before = data[max(self._start, min(previous, at - 64)) : at].rstrip()
                if before and before[-1] != _COLON:
                    return at, True
            at += 1
            if byte in b"{[":
                brackets.append(byte)
            else:
                brackets.pop()
                if not brackets:
                    return at, True

    def _enter_list(self) -> bool:
        opening = None if self._in_array else LIST_OPENING.search(self._data, self._start, self._start + _HEAD_BYTES)
        if opening:
            at = self._start
            while (at := _end_of(_UP_TO_BRACKET, self._data, at) + 1) < opening.end():
                if self._data[at - 1] in b"{[":
                    self._around.append(self._data[at - 1])
                else:
                    del self._around[-1:]
            self._in_array = True
            self._advance(opening.end())
        return opening is not None

    def _drop_through(self, end: int) -> None:
        """Forget a value's bytes. Of an unfinished string, keep only what says that it is one."""
        rest = self._data[end:]
        backslashes = len(rest) - len(rest.rstrip(b"\\"))
        self._advance(len(self._data))
        self._data, self._start = rest[:1] + b"\\" * (backslashes % 2), 0

    def _advance(self, to: int) -> None:
        self._line += self._data.count(b"\n", self._start, to)
        self._start = to

    def _read_more(self) -> bool:
        """At least as much as is in hand, so that an unfinished value is not scanned again and again."""
        kept, added = self._data[self._start :], []
        wanted = min(len(kept), MAX_MESSAGE_BYTES - len(kept))
        for block in self._blocks:
            added.append(block)
            if (wanted := wanted - len(block)) < 0:
                break
        self._data, self._start = b"".join([kept, *added]), 0
        return bool(added)


def _end_of(pattern: re.Pattern[bytes], data: bytes, at: int) -> int:
    match = pattern.match(data, at)
    return match.end() if match else at
