"""Holding Ctrl-C back while the parts of a model are out of step with each other."""

# `signal` wraps this module's functions in conversions to enums, which take longer than labelling an article.
import _signal  # type: ignore[import-not-found]
import threading


class Uninterrupted:
    """Delivers a SIGINT only once the block has ended. Python interrupts no thread but the main one."""

    def __enter__(self) -> None:
        self._is_held = False
        is_main = threading.get_ident() == threading.main_thread().ident
        self._handler = _signal.getsignal(_signal.SIGINT) if is_main else None
        if self._handler is not None:
            _signal.signal(_signal.SIGINT, self._hold)

    def __exit__(self, *_: object) -> None:
        if self._handler is not None:
            _signal.signal(_signal.SIGINT, self._handler)
        if self._is_held:
            _signal.raise_signal(_signal.SIGINT)

    def _hold(self, *_: object) -> None:
        self._is_held = True
