"""The versioned, checksummed msgpack wrapper around everything that is stored."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import msgpack


class SnapshotError(ValueError):
    """The bytes are not a snapshot that this version can open."""


class NewerFormatError(SnapshotError):
    """The snapshot is intact, but a later release wrote it."""


_CHECKSUM_MARKER = b"\xce"  # msgpack's uint32, which keeps the trailer at a fixed width
_TRAILER_BYTES = 5
_LONG_BYTES, _LONG_BYTES_MARKER = 2**16, b"\xc6"  # msgpack's bin 32


def seal(kind: str, version: int, body: dict[str, Any]) -> bytes:
    """Write the msgpack array `[kind, version, body, crc32 of all the bytes before it]`."""
    packer = msgpack.Packer()
    pieces = [packer.pack_array_header(4), packer.pack(kind), packer.pack(version), *_pieces(body, packer)]
    return b"".join([*pieces, _trailer(pieces)])


def _pieces(value: object, packer: msgpack.Packer) -> Iterator[bytes]:
    """Long strings go around the packer. It holds the GIL while it copies them, which `join` and `crc32` do not."""
    if isinstance(value, dict):
        yield packer.pack_map_header(len(value))
        for key, item in value.items():
            yield packer.pack(key)
            yield from _pieces(item, packer)
    elif isinstance(value, bytes) and len(value) >= _LONG_BYTES:
        yield from (_LONG_BYTES_MARKER + len(value).to_bytes(4, "big"), value)
    else:
        yield packer.pack(value)


def unseal(kind: str, version: int, data: bytes) -> dict[str, Any]:
    """Return the body that `seal` was given, or raise `SnapshotError` saying what is wrong."""
    return unseal_with_version(kind, version, data)[1]


def unseal_with_version(kind: str, version: int, data: bytes) -> tuple[int, dict[str, Any]]:
    """`unseal`, with the format version that the data has, which is `version` at most."""
    view = memoryview(data)
    opening = msgpack.packb([kind, None, None, None])[:-3]
    if view[: len(opening)] != opening:
        raise SnapshotError(f"it does not begin as a {kind} does")
    if view[-_TRAILER_BYTES:] != _trailer([view[:-_TRAILER_BYTES]]):
        raise SnapshotError("its checksum does not match, so it was cut short or altered")
    try:
        _, found, body, _ = msgpack.unpackb(view)
    except (ValueError, TypeError) as error:
        raise SnapshotError(f"its content is not valid msgpack ({error})") from error
    if not isinstance(found, int) or not isinstance(body, dict):
        raise SnapshotError("it has no format version or no body")
    if found > version:
        raise NewerFormatError(f"it has format version {found}, and this release reads up to {version}")
    return found, body


def _trailer(content: Iterable[bytes | memoryview]) -> bytes:
    checksum = 0
    for piece in content:
        checksum = zlib.crc32(piece, checksum)
    return _CHECKSUM_MARKER + checksum.to_bytes(4, "big")
