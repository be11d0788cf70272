"""Cuts a stream into lines, in bounded memory."""

import io
from collections.abc import Iterable, Iterator

from topicwire.pipeline.reading.articles import MAX_MESSAGE_BYTES


def split_lines(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """The lines that each block completes, with their endings. One over the limit is cut, but stays over it."""
    begun: list[bytes] = []
    begun_bytes, after_return = 0, False
    for block in blocks:
        # The second half of a CRLF.
        block = block.removeprefix(b"\n") if after_return else block
        after_return = block.endswith(b"\r")
        # The second is several times as fast, but knows only one kind of ending.
        lines = block.splitlines(keepends=True) if b"\r" in block else io.BytesIO(block).readlines()
        unfinished = b"" if after_return or not lines or block.endswith(b"\n") else lines.pop()
        if lines:
            lines[0] = b"".join([*begun, lines[0]])
            begun, begun_bytes = [], 0
            yield lines
        if unfinished and begun_bytes <= MAX_MESSAGE_BYTES:
            begun.append(unfinished)
            begun_bytes += len(unfinished)
    if begun:
        yield [b"".join(begun)]
