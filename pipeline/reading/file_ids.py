"""How far the ids in a file can be trusted to name one article, and ids for articles that a line cannot name."""

import zlib
from collections.abc import Iterable, Sequence

from topicwire.pipeline.reading.articles import Article, Deletion, Reading
from topicwire.pipeline.reading.entries import Entries


class FileIds:
    """Row numbers start again in the next file, unless --id-field vouches for them by naming their field."""

    def __init__(self, file: str, entries: Entries, *, are_named: bool) -> None:
        self._file, self._is_one_text = file, entries.is_one_text
        self._may_recur = entries.is_table and not are_named
        self._scope = "" if are_named or entries.is_table else None
        self._rows = self._last_line = self._place_in_line = 0

    def settle(self, lines: Sequence[int], readings: Sequence[Reading]) -> None:
        if self._scope is None:
            self._scope = self._scope_of_first(readings)
        for line, reading in zip(lines, readings, strict=True):
            if type(reading) is Article and reading.id is None:
                self._name(line, reading)
            elif type(reading) is Article and self._may_recur:
                reading.id_may_recur = True
            elif self._scope and isinstance(reading, Article | Deletion) and reading.id and reading.id.isdigit():
                reading.id_scope = self._scope

    def _scope_of_first(self, readings: Iterable[Reading]) -> str | None:
        """A file numbers its rows if its first article's id is its place, from 0 or 1. None until there is one."""
        for reading in readings:
            self._rows += 1
            if isinstance(reading, Article):
                if reading.id not in (str(self._rows - 1), str(self._rows)):
                    return ""
                # By its text, since one name may serve for another file each day.
                return f"{zlib.crc32(reading.text.encode(errors='surrogatepass')):08x} row "
        return None

    def _name(self, line: int, article: Article) -> None:
        self._place_in_line = self._place_in_line + 1 if line == self._last_line else 1
        self._last_line = line
        if self._is_one_text or self._place_in_line > 1:
            article.id = self._file if self._is_one_text else f"{self._file}:{line}:{self._place_in_line}"
            article.id_may_recur = True
