"""A bar on standard error, for a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Takes what is going on, and the share done if that is known.
Show = Callable[[str, float | None], None]


@contextmanager
def progress_bar() -> Iterator[Show]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)

        def show(activity: str, share: float | None) -> None:
            bar.update(task, description=activity, total=None if share is None else 1, completed=share or 0)

        yield show
