"""The archive's records in batches, from wherever an earlier attempt stopped."""

import zlib
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

from topicwire.pipeline.backfill.overlap import ArchivedArticles
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.journal import Backfilled
from topicwire.pipeline.reading.articles import Article, Deletion
from topicwire.pipeline.reading.files import Chunk, FileReader
from topicwire.pipeline.records import FileSource

_BATCH_RECORDS = 5000
_BATCH_CHARACTERS = 16 << 20


class Item(NamedTuple):
    id: str
    source: FileSource
    reading: Article | Deletion


def batches_after(
    done: Backfilled, reader: FileReader, seen: ArchivedArticles
) -> Iterator[tuple[list[Item], Backfilled]]:
    """Each batch comes with how far it reaches. Every article goes into `seen`, whether or not it is `done`."""
    batch: list[Item] = []
    count = checksum = characters = 0
    is_same_archive = not done.records
    for item in (item for chunk in reader.chunks() for item in _items(chunk)):
        text = ""
        if isinstance(item.reading, Article):
            text = item.reading.text
            seen.add(item.reading)
        count, checksum = count + 1, zlib.crc32(text.encode(errors="surrogatepass"), checksum)
        if count <= done.records:
            is_same_archive = Backfilled(count, checksum) == done
            continue
        if not is_same_archive:
            break
        batch.append(item)
        characters += len(text)
        if len(batch) == _BATCH_RECORDS or characters > _BATCH_CHARACTERS:
            yield batch, Backfilled(count, checksum)
            batch, characters = [], 0
    if not is_same_archive:
        raise UserError(
            f"these files do not begin with the {done.records:,} articles that the backfill has written",
            "Give the same files and field options as before.",
        )
    if batch:
        yield batch, Backfilled(count, checksum)


def _items(chunk: Chunk) -> Iterator[Item]:
    return map(Item, chunk.ids(), map(FileSource, repeat(chunk.file), chunk.lines), chunk.readings, strict=False)
