"""Tables for people and JSON for programs, on standard output."""

import sys
from collections.abc import Sequence

import msgspec
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from topicwire.pipeline.logs import printable

_NUMERIC_HEADINGS = {"id", "old id", "new id", "similarity", "share", "article", "articles", "bytes"}


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    columns = [Column(heading, justify="right" if heading in _NUMERIC_HEADINGS else "left") for heading in headings]
    result = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        # As Text, so that nothing from an article is taken for markup.
        result.add_row(*(Text(printable(cell)) for cell in row))
    return result


def print_table(content: RenderableType) -> None:
    if sys.stdout.isatty():
        Console().print(content)
        return
    console = Console(width=100_000, color_system=None)
    with console.capture() as capture:
        console.print(content)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def print_json(content: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(content) + b"\n")
