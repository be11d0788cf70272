"""A background thread that repeats one task."""

import threading
from collections.abc import Callable


class Periodic:
    """Runs `task` at once and then every `seconds`. If the task fails, `check` raises its error for the owner."""

    def __init__(self, task: Callable[[], None], seconds: float) -> None:
        self._stopping = threading.Event()
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._repeat, args=(task, seconds), name=task.__name__, daemon=True)
        self._thread.start()

    def _repeat(self, task: Callable[[], None], seconds: float) -> None:
        try:
            task()
            while not self._stopping.wait(seconds):
                task()
        except Exception as error:
            self._error = error

    def check(self) -> None:
        if self._error:
            raise self._error

    def abandon(self) -> None:
        """Stop without waiting for a task that may be blocked."""
        self._stopping.set()

    def close(self) -> None:
        self.abandon()
        self._thread.join()
