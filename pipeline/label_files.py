"""`topicwire label`: the operator over files."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import repeat

from topicwire.operators import Assignment
from topicwire.pipeline.assigning import assign, warn_of_repeats
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.logs import log
from topicwire.pipeline.progress_bar import progress_bar
from topicwire.pipeline.reading.articles import Article, Unreadable
from topicwire.pipeline.reading.files import Chunk, FileReader
from topicwire.pipeline.records import FileSource, RecordEncoder, make_records
from topicwire.pipeline.settings import FieldSettings, ModelSettings, RecordSettings
from topicwire.pipeline.state import State, check_options, load_newest, new_state, require_newest, save_plain
from topicwire.pipeline.store import Store

_LONG_INPUT_BYTES = 1 << 20
_CHARACTERS_AT_ONCE, _ARTICLES_AT_ONCE = 1 << 18, 256


def label_files(
    files: Sequence[str],
    store: Store | None,
    model: ModelSettings,
    fields: FieldSettings,
    record: RecordSettings,
    *,
    frozen: bool,
) -> None:
    """Write a record for each article, and save only when all are written, so that a failed run can be repeated."""
    reader = FileReader(files, fields)
    state = _open_state(store, model, frozen=frozen)
    labeller = _Labeller(state, reader, record, frozen=frozen)
    size, done = reader.size or 0, 0
    # Only where it has the terminal to itself.
    is_shown = size >= _LONG_INPUT_BYTES and sys.stderr.isatty() and not sys.stdout.isatty()
    with progress_bar() if is_shown else nullcontext() as show:
        for chunks in _gathered(reader):
            _write(labeller.label(chunks), learning=store is not None and not frozen)
            done += sum(chunk.bytes_read for chunk in chunks)
            if show:
                show("Labelling", done / size)
    if store and not frozen and (labeller.labelled or labeller.deletions):
        save_plain(store, state)
    warn_of_repeats(labeller.repeats, labeller.labelled)
    if filtered := reader.passed_over["filtered"]:
        log.info("--filter took %s articles and left out %s.", f"{labeller.labelled:,}", f"{filtered:,}")
    if unchanged := reader.passed_over["unchanged"]:
        log.info("Passed over %s updates that did not resend their text.", f"{unchanged:,}")
    if reader.failed:
        saved = " and learned" if store and not frozen else ""
        unlisted = f", {reader.unlisted:,} of them not listed" if reader.unlisted else ""
        raise UserError(
            f"{reader.failed:,} of {reader.failed + labeller.labelled:,} lines could not be read{unlisted}",
            f"The other {labeller.labelled:,} were labelled{saved}; mend the lines above and give only those again."
            if labeller.labelled
            else "Nothing was labelled; the lines above say why.",
        )


def _open_state(store: Store | None, model: ModelSettings, *, frozen: bool) -> State:
    if store is None:
        if frozen:
            raise UserError("--frozen has no model to label with", "Give one with --state.")
        return new_state(model)
    if frozen:
        state = require_newest(store)
    else:
        store.check_writable()
        state = load_newest(store, or_older=False) or new_state(model)
        if state.checkpoint:
            raise UserError(
                f"--state {store.url} belongs to the service that reads {state.checkpoint.owner.input_topic!r}",
                "Add --frozen to label without learning.",
            )
    check_options(state, model)
    return state


def _gathered(reader: FileReader) -> Iterator[list[Chunk]]:
    """A folder's small files go to the operator together. A pipe's lines are answered as they come."""
    chunks, count, characters = [], 0, 0
    for chunk in reader.chunks():
        chunks.append(chunk)
        count += len(chunk.readings) or 1
        if reader.size is not None and count < _ARTICLES_AT_ONCE:
            characters += sum([len(article.text) for _, article in chunk.articles])
            if characters < _CHARACTERS_AT_ONCE:
                continue
        yield chunks
        chunks, count, characters = [], 0, 0
    if chunks:
        yield chunks


class _Labeller:
    def __init__(self, state: State, reader: FileReader, record: RecordSettings, *, frozen: bool) -> None:
        self._state, self._reader, self._frozen, self._all_topics = state, reader, frozen, record.all_topics
        self._encoder = RecordEncoder(record)
        self.labelled = self.repeats = self.deletions = 0

    def label(self, chunks: list[Chunk]) -> bytes:
        readings = [item for chunk in chunks for item in chunk.readings]
        articles = [item for item in readings if type(item) is Article]
        assignments = assign(self._state.operator, readings, learn=not self._frozen, all_topics=self._all_topics)
        if not self._frozen:
            self._state.calendar.note_batch(articles, assignments)
        self.repeats += len([assignment for assignment in assignments if assignment.repeat])
        self.labelled += len(articles)
        self.deletions += len(readings) - len(articles)
        remaining = iter(assignments)
        return b"".join([self._json_lines(chunk, remaining) for chunk in chunks])

    def _json_lines(self, chunk: Chunk, assignments: Iterator[Assignment]) -> bytes:
        sources = map(FileSource, repeat(chunk.file), chunk.lines)
        records = make_records(chunk.ids(), chunk.readings, sources, assignments, self._state.lineage)
        if whole := self._encoder.json_lines(records):
            return whole
        lines = []
        values = self._encoder.encode_all(records, chunk.readings)
        for line, reading, value in zip(chunk.lines, chunk.readings, values, strict=True):
            if isinstance(value, Unreadable):
                self._reader.report(chunk.file, line, value)
                self.labelled -= isinstance(reading, Article)
            else:
                lines.append(value + b"\n")
        return b"".join(lines)


def _write(records: bytes, *, learning: bool) -> None:
    rest = memoryview(records)
    try:
        # A write may take only a part, which an unbuffered sys.stdout would pass over in silence.
        while rest:
            rest = rest[os.write(sys.stdout.fileno(), rest) :]
    except OSError as error:
        if isinstance(error, BrokenPipeError) and not learning:
            sys.exit(1)
        raise UserError(
            f"cannot write the records: {error.strerror}", "The model was not saved, so the command can be repeated."
        ) from error
