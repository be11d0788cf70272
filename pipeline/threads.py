"""Background threads. They are daemons, so that one blocked inside a client cannot keep the process alive."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from queue import SimpleQueue


def in_background[Result](task: Callable[[], Result], name: str) -> Future[Result]:
    with closing(Background(name)) as background:
        return background.start(task)


class Background:
    """One thread that runs tasks in turn, and ends after the last that came before `close`."""

    def __init__(self, name: str) -> None:
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        threading.Thread(target=self._work, name=name, daemon=True).start()

    def start[Result](self, task: Callable[[], Result]) -> Future[Result]:
        finished: Future[Result] = Future()

        def run() -> None:
            try:
                finished.set_result(task())
            except BaseException as error:
                finished.set_exception(error)

        self._tasks.put(run)
        return finished

    def close(self) -> None:
        self._tasks.put(None)

    def _work(self) -> None:
        while run := self._tasks.get():
            run()
            del run  # What the task holds must not wait for the next one.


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
