"""Finds the header of a CSV or TSV file, as people and spreadsheets save them."""

import csv
import io
import itertools
from contextlib import suppress
from typing import NamedTuple

from topicwire.pipeline.reading.layouts import LAYOUTS
from topicwire.pipeline.reading.paths import MISSING, key_for
from topicwire.pipeline.settings import FieldSettings

_SEPARATORS = ",\t;|"
NO_SEPARATOR = "\x1f"
_ROWS_ABOVE_HEADER = 30
_LONGEST_COLUMN_NAME = 64


class Header(NamedTuple):
    """`parts` is how many of the id, the title and the text it has a column for."""

    parts: int
    columns: list[str]
    separator: str
    last_line: int


def find_header(head: bytes, fields: FieldSettings) -> Header | None:
    """Of the first rows, under each separator, the one that names most of an article. None if there is no row."""
    text = head.decode(errors="replace")
    best, best_rank = None, (-1, 0)
    for separator in _SEPARATORS:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):
            for row in itertools.islice((row for row in rows if any(row)), _ROWS_ABOVE_HEADER):
                columns = [cell.strip() for cell in row]
                named = [name for name in columns if name]
                is_prose = any(len(name) > _LONGEST_COLUMN_NAME for name in named)
                # Not a count of names: pandas leaves its first column without one, and every row below would have more.
                width = max((place for place, name in enumerate(columns, 1) if name), default=0)
                rank = (0, 0) if is_prose else (_parts_named(tuple(named), fields), width)
                if rank > best_rank:
                    # A table of one column needs no quotes around its commas.
                    chosen = separator if len(columns) > 1 else NO_SEPARATOR
                    best, best_rank = Header(rank[0], columns, chosen, rows.line_num), rank
    return best


def _parts_named(columns: tuple[str, ...], fields: FieldSettings) -> int:
    layout = LAYOUTS[columns]
    has_id, has_title, has_text = (
        key_for(columns, path) is not MISSING if path else bool(usual)
        for path, usual in (
            (fields.id_field, layout.ids),
            (fields.title_field, layout.titles),
            (fields.text_field, layout.bodies + layout.summaries),
        )
    )
    return has_id + has_title + has_text if has_text or (has_title and not fields.text_field) else 0
