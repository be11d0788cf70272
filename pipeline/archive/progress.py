"""What a long job shows on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

from topicwire.pipeline.logs import log

_SECONDS_BETWEEN_LINES = 10

Show = Callable[[str, float | None], None]


@contextmanager
def progress() -> Iterator[Show]:
    """Takes what is going on, and the share done if that is known. A terminal gets a bar, and a log a few lines."""
    with event.install_listener("numba:compile", _CompilationNotice()):
        if not sys.stderr.isatty():
            yield _Lines().show
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=None)

            def show(activity: str, share: float | None) -> None:
                bar.update(task, description=activity, total=None if share is None else 1, completed=share or 0)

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
