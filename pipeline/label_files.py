"""`topicwire label`: the operator over files."""

import functools
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.logs import log
from topicwire.pipeline.reading.articles import Article, Unreadable
from topicwire.pipeline.reading.lines import Chunk, read_chunks, total_size
from topicwire.pipeline.reading.messages import ArticleReader
from topicwire.pipeline.records import FileSource, RecordEncoder, assign
from topicwire.pipeline.settings import FieldSettings, ModelSettings, RecordSettings, ServiceSettings
from topicwire.pipeline.state import State, check_options, load_newest, new_state, require_newest
from topicwire.pipeline.store import Store

_LONG_INPUT_BYTES = 1 << 20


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
    size = total_size(files)
    state = _open_state(store, model, frozen=frozen)
    labeller = _Labeller(state, fields, record, frozen=frozen)
    with _progress_bar(size) as advance:
        for chunk in read_chunks(files):
            _write(labeller.label(chunk), learning=store is not None and not frozen)
            advance(chunk.bytes_read)
    if store and not frozen and labeller.labelled:
        state.generation += 1
        store.write(state.name, state.to_bytes(), exclusive=True)
        store.prune(state.name, ServiceSettings.keep_snapshots)
    if labeller.repeats > labeller.labelled / 2:
        log.warning(
            "%d of %d articles repeat a recent text or id, so they were labelled but not learned. "
            "If the ids are only row numbers, leave them out or name another --id-field.",
            *(labeller.repeats, labeller.labelled),
        )
    if labeller.failed:
        saved = " and learned" if store and not frozen else ""
        raise UserError(
            f"{labeller.failed:,} of {labeller.failed + labeller.labelled:,} lines could not be read",
            f"The other {labeller.labelled:,} were labelled{saved}; mend the lines above and give only those again.",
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


class _Labeller:
    def __init__(self, state: State, fields: FieldSettings, record: RecordSettings, *, frozen: bool) -> None:
        self._assign = functools.partial(assign, state.operator, learn=not frozen, all_topics=record.all_topics)
        self._lineage = state.lineage
        self._reader = ArticleReader(fields)
        self._encoder = RecordEncoder(record)
        self.labelled = self.failed = self.repeats = 0

    def label(self, chunk: Chunk) -> list[bytes]:
        articles: list[tuple[int, Article]] = []
        for line, value in chunk.lines:
            reading = self._reader.read_text(value, must_be_json=chunk.is_json)
            if isinstance(reading, Article):
                articles.append((line, reading))
            else:
                self._report(chunk.file, line, reading)
        assignments = self._assign([article for _, article in articles])
        records = []
        for (line, article), assignment in zip(articles, assignments, strict=True):
            identifier = article.id or f"{chunk.file}:{line}"
            record = self._encoder.encode(identifier, article, assignment, self._lineage, FileSource(chunk.file, line))
            if isinstance(record, bytes):
                records.append(record)
            else:
                self._report(chunk.file, line, record)
        self.labelled += len(records)
        self.repeats += sum([assignment.repeat for assignment in assignments])
        return records

    def _report(self, file: str, line: int, problem: Unreadable) -> None:
        self.failed += 1
        log.warning("%s:%d: %s", file, line, problem.detail)


def _write(records: list[bytes], *, learning: bool) -> None:
    try:
        sys.stdout.buffer.write(b"\n".join([*records, b""]))
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python would try the same write again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError) and not learning:
            sys.exit(1)
        raise UserError(
            f"cannot write the records: {error.strerror}", "The model was not saved, so the command can be repeated."
        ) from error


@contextmanager
def _progress_bar(size: int | None) -> Iterator[Callable[[int], None]]:
    """Shown only where it has the terminal to itself."""
    if size is None or size < _LONG_INPUT_BYTES or not sys.stderr.isatty() or sys.stdout.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Labelling", total=size)
        yield lambda amount: bar.advance(task, amount)
