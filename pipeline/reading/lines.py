"""Articles from files: one on each line, as JSON or plain text, perhaps compressed."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple, cast

from topicwire.pipeline.errors import UserError

_CHUNK_BYTES = 1 << 20
MAX_LINE_BYTES = 64 << 20
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    ".gz": lambda raw: gzip.GzipFile(fileobj=raw),
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}
_JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_JSON_DOCUMENT = re.compile(rb"(\xef\xbb\xbf)?\s*(\[\s*\{|[\[{][ \t]*[\r\n])")
_TABLE_SUFFIXES = {".csv", ".tsv"}


class Chunk(NamedTuple):
    """Lines with their numbers, blank ones left out. `bytes_read` counts what they took on disk."""

    file: str
    lines: list[tuple[int, bytes]]
    is_json: bool
    bytes_read: int


def total_size(files: Sequence[str]) -> int | None:
    """Check every file before any is used. The size is unknown if one is a pipe."""
    for file in files:
        path = Path(file)
        if file != "-" and (path.is_dir() or not path.exists()):
            problem = "is a folder" if path.is_dir() else "does not exist"
            raise UserError(f"{file} {problem}", "Name files with one article on each line, or - for standard input.")
        if _format_suffix(path) in _TABLE_SUFFIXES:
            raise UserError(f"{file} is a table", "Convert it to JSON Lines, with one article on each line.")
    paths = [Path(file) for file in files]
    return sum(path.stat().st_size for path in paths) if all(path.is_file() for path in paths) else None


def read_chunks(files: Sequence[str]) -> Iterator[Chunk]:
    for file in files:
        try:
            yield from _read_file(file)
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise UserError(f"{file} cannot be read: {error}", "Check that it is whole and readable.") from error


def _format_suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path).suffix.lower()


def _check_opening(file: str, data: bytes) -> None:
    """Some lines of such files would pass for articles, and be learned."""
    if b"\0" in data[:64] or data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise UserError(f"{file} is UTF-16, compressed or binary", "Save it as UTF-8.")
    if _JSON_DOCUMENT.match(data):
        raise UserError(
            f"{file} is a JSON array or spreads an object over lines",
            "Give one object on each line, as `jq -c '.[]'` does for an array and `jq -c .` for objects.",
        )


def _read_file(file: str) -> Iterator[Chunk]:
    path = Path(file)
    with ExitStack() as stack:
        raw = sys.stdin.buffer if file == "-" else stack.enter_context(path.open("rb"))
        decompress = _DECOMPRESSORS.get(path.suffix.lower())
        stream = stack.enter_context(decompress(raw)) if decompress else cast(io.BufferedIOBase, raw)
        # A pipe's lines are handled as they arrive, without waiting for a full chunk.
        read = stream.read if raw.seekable() else stream.read1
        is_json, number, position = _format_suffix(path) in _JSON_SUFFIXES, 1, 0
        while data := read(_CHUNK_BYTES):
            if number == 1:
                _check_opening(file, data)
            if not data.endswith(b"\n"):
                rest = stream.readline(MAX_LINE_BYTES)
                if len(rest) == MAX_LINE_BYTES:
                    raise UserError(
                        f"{file} has a line of over {MAX_LINE_BYTES >> 20} MiB", "Give each article a line."
                    )
                data += rest
            lines = data.removeprefix(b"\xef\xbb\xbf").splitlines()
            previous, position = position, raw.tell() if raw.seekable() else 0
            numbered = [(at, line) for at, line in enumerate(lines, number) if line and not line.isspace()]
            # Once a stream has shown itself to be JSON, a line of prose in it is damage, not an article.
            is_json = is_json or (number == 1 and bool(numbered) and numbered[0][1].lstrip().startswith(b"{"))
            number += len(lines)
            yield Chunk(file, numbered, is_json, position - previous)
