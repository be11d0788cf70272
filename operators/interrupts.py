"""Holding Ctrl-C back while the parts of a model are out of step with each other."""

# `signal` wraps this module's functions in conversions to enums, which take as long as labelling a few articles.
import _signal  # type: ignore[import-not-found]
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Delivers a SIGINT only once the block has ended. Python interrupts no thread but the main one."""
    handler = _signal.getsignal(_signal.SIGINT)
    if handler is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    held = []
    _signal.signal(_signal.SIGINT, lambda number, _frame: held.append(number))
    try:
        yield
    finally:
        _signal.signal(_signal.SIGINT, handler)
        if held:
            _signal.raise_signal(_signal.SIGINT)
