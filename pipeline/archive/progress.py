"""What a long job shows on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from numba.core import event

from topicwire.pipeline.logs import log
from topicwire.pipeline.progress_bar import Show, progress_bar

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress() -> Iterator[Show]:
    """A terminal gets a bar, and a log a few lines."""
    display = progress_bar() if sys.stderr.isatty() else nullcontext(_Lines().show)
    with event.install_listener("numba:compile", _CompilationNotice()), display as show:
        yield show


class _Lines:
    def __init__(self) -> None:
        self._shown_at = time.monotonic()

    def show(self, activity: str, share: float | None) -> None:
        if time.monotonic() - self._shown_at >= _SECONDS_BETWEEN_LINES:
            self._shown_at = time.monotonic()
            log.info("%s%s", activity, "" if share is None else f": {share:.0%}")


class _CompilationNotice(event.Listener):
    """numba tells its listeners before it compiles, but not when its cache serves."""

    def __init__(self) -> None:
        self._given = False

    def on_start(self, _event: event.Event) -> None:
        if not self._given:
            self._given = True
            log.info("Compiling the algorithm for this machine. It takes a few seconds, once.")

    def on_end(self, _event: event.Event) -> None:
        pass
