"""The page of a running service. Its threads share the interpreter with the loop, so their work is rationed."""

import gzip
import hashlib
import threading
import time
from collections.abc import Callable
from typing import NamedTuple, Self

from topicwire.pipeline.report.content import content_of
from topicwire.pipeline.report.overview import Overview
from topicwire.pipeline.report.page import page_of

_SECONDS_BETWEEN_REPLIES = 0.1
_MAX_SECONDS_IN_THE_QUEUE = 10
_MIN_SECONDS_BETWEEN_RENDERS = 1
_MAX_SHARE_OF_A_CORE = 0.02


class Body(NamedTuple):
    plain: bytes
    gzipped: bytes
    tag: str

    @classmethod
    def of(cls, plain: bytes) -> Self:
        return cls(plain, gzip.compress(plain, 1), f'W/"{hashlib.sha256(plain).hexdigest()[:20]}"')


class Rendering(NamedTuple):
    page: Body
    content: Body


class LiveReport:
    def __init__(self, newest_overview: Callable[[], Overview | None]) -> None:
        self._newest_overview = newest_overview
        self._turn = threading.Lock()
        self._rendering: Rendering | None = None
        self._reply_due = self._render_due = 0.0

    def rendering(self) -> Rendering | None:
        """Waits for its turn, or gives None if the queue is too long. Nothing is rendered while nobody asks."""
        if not self._turn.acquire(timeout=_MAX_SECONDS_IN_THE_QUEUE):
            return None
        try:
            time.sleep(max(0, self._reply_due - time.monotonic()))
            if self._rendering is None or time.monotonic() >= self._render_due:
                self._rendering = self._render()
            self._reply_due = time.monotonic() + _SECONDS_BETWEEN_REPLIES
            return self._rendering
        finally:
            self._turn.release()

    def _render(self) -> Rendering:
        started, overview = time.thread_time(), self._newest_overview()
        content = content_of(overview)
        rendering = Rendering(Body.of(page_of(overview, content, live=True)), Body.of(content))
        rest = (time.thread_time() - started) / _MAX_SHARE_OF_A_CORE
        self._render_due = time.monotonic() + max(rest, _MIN_SECONDS_BETWEEN_RENDERS)
        return rendering
