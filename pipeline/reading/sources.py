"""From the names on a command line to streams of bytes: files, folders, archives and standard input."""

import bz2
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from isal import isal_zlib

from topicwire.pipeline.errors import UserError

# Small enough that a block's articles stay in the processor's cache from one pass over them to the next.
BLOCK_BYTES = 1 << 18
_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz|tbz2|txz)$", re.IGNORECASE)
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "_success"}


class Source(NamedTuple):
    """`suffix` names the format, in lower case. A member is a file that was found in a folder or an archive."""

    name: str
    suffix: str
    blocks: Iterator[bytes]
    is_member: bool
    is_pipe: bool


class Sources:
    """Checks every name before any is used. `size` is unknown if one is a pipe, and `position` counts towards it."""

    def __init__(self, names: Sequence[str]) -> None:
        self._files: list[tuple[str, bool]] = []
        sizes: list[int | None] = []
        for name in names:
            if name != "-" and not (name and Path(name).exists()):
                raise UserError(f"{name} does not exist", "Name files or folders of articles, or - for standard input.")
            if name != "-" and Path(name).is_dir():
                members = _files_in(name)
                self._files += [(file, True) for file in sorted(members, key=_natural_order)]
                sizes += members.values()
            else:
                self._files.append((name, False))
                sizes.append(Path(name).stat().st_size if name != "-" and Path(name).is_file() else None)
        self.size = None if None in sizes else sum(filter(None, sizes))
        self._finished_bytes = 0
        self._raw: IO[bytes] | None = None

    @property
    def position(self) -> int:
        return self._finished_bytes + (self._raw.tell() if self._raw and self.size else 0)

    def __iter__(self) -> Iterator[Source]:
        for file, is_member in self._files:
            if file == "-":
                yield _source(file, sys.stdin.buffer, is_member=False)
                continue
            with _reading(file), Path(file).open("rb") as self._raw:
                if file.lower().endswith(".zip"):
                    yield from _zip_members(file, self._raw)
                elif _TAR.search(file):
                    yield from _tar_members(file, self._raw)
                else:
                    yield _source(file, self._raw, is_member=is_member)
                self._finished_bytes += os.fstat(self._raw.fileno()).st_size
            self._raw = None


def _files_in(folder: str) -> dict[str, int]:
    """With their sizes. Links to other folders are not followed."""
    found, folders = {}, [folder]
    with _reading(folder):
        while folders:
            for entry in list(os.scandir(folders.pop())):
                if _is_clutter(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif entry.is_file():
                    found[entry.path] = entry.stat().st_size
    if not found:
        raise UserError(f"the folder {folder} has no files", "Name files or folders of articles.")
    return found


def _is_clutter(path: str) -> bool:
    return any(name.lower() in _CLUTTER or (name[:1] == "." and name.strip(".")) for name in path.split("/"))


def _natural_order(path: str) -> tuple[str, str]:
    """9.txt comes before 10.txt."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), path.lower()), path


def _zip_members(file: str, raw: IO[bytes]) -> Iterator[Source]:
    import zipfile

    # RuntimeError stands for a password or an unknown method of compression.
    damage = (zipfile.BadZipFile, RuntimeError)
    with _reading(file, *damage), zipfile.ZipFile(raw) as archive:
        for member in sorted(archive.infolist(), key=lambda member: _natural_order(member.filename)):
            if not member.is_dir() and not _is_clutter(member.filename):
                with archive.open(member) as stream:
                    yield _source(f"{file}/{member.filename}", stream, *damage, is_member=True)


def _tar_members(file: str, raw: IO[bytes]) -> Iterator[Source]:
    import tarfile

    with _reading(file, tarfile.TarError), tarfile.open(fileobj=raw) as archive:
        for member in archive:
            if member.isfile() and not _is_clutter(member.name) and (stream := archive.extractfile(member)):
                yield _source(f"{file}/{member.name.removeprefix('./')}", stream, tarfile.TarError, is_member=True)


def _gunzip(raw: IO[bytes]) -> Any:
    """Three times as fast as the standard library's."""
    from isal import igzip

    return igzip.open(raw)  # type: ignore[no-untyped-call]


_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": _gunzip, ".bz2": bz2.open, ".xz": lzma.open}


def _source(name: str, raw: IO[bytes], *damage: type[Exception], is_member: bool) -> Source:
    stem, dot, ending = name.lower().rpartition(".")
    decompress, is_pipe = _DECOMPRESSORS.get(dot + ending), not raw.seekable()
    suffix = "".join(stem.rpartition(".")[1:]) if decompress else dot + ending

    def blocks() -> Iterator[bytes]:
        with _reading(name, *damage):
            stream: io.BufferedIOBase | Any = decompress(raw) if decompress else raw
            # A pipe's lines are handled as they arrive, without waiting for a full block.
            read = stream.read1 if is_pipe else stream.read
            while block := read(BLOCK_BYTES):
                yield block

    # A name that is not UTF-8 could not be written in a record.
    shown = name.encode(errors="backslashreplace").decode()
    return Source(shown, suffix, blocks(), is_member, is_pipe)


@contextmanager
def _reading(name: str, *damage: type[Exception]) -> Iterator[None]:
    expected: tuple[Any, ...] = (OSError, EOFError, lzma.LZMAError, zlib.error, isal_zlib.error, *damage)
    try:
        yield
    except expected as error:
        raise UserError(f"{name} cannot be read: {error}", "Check that it is whole and readable.") from error
