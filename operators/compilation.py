"""Getting the kernels ready. numba compiles them once, and afterwards loads them from its cache on disk."""

import functools
import threading

from numba.core import event

from topicwire.operators.edits import Block, Merge
from topicwire.operators.topic_operator import TopicOperator


class _CacheMissError(Exception):
    pass


class _RefuseToCompile(event.Listener):
    """numba tells its listeners before it compiles, but not when its cache serves."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def on_start(self, _event: event.Event) -> None:
        if threading.get_ident() == self._thread:
            raise _CacheMissError

    def on_end(self, _event: event.Event) -> None:
        pass


@functools.cache
def _trained() -> TopicOperator:
    """Making it uses the kernels that every model needs, which are most of the code."""
    operator = TopicOperator(2, stop_words=["the"], max_words=32)
    operator.process(["the plain words"])
    return operator


@functools.cache
def compile_kernels() -> None:
    """Compile or load every kernel that a stream needs, by using each, so that no later call pauses for one."""
    operator = TopicOperator.from_bytes(_trained().to_bytes())
    operator.process(
        [f"{subject} {ending}" for subject in ("naïve words", "other terms") for ending in ("aa", "bb", "cc")]
    )
    operator.delete(["id"])
    operator.reserve_story_ids(0, drop_from=0)
    operator.topics()
    operator.export()
    operator.edit(Block(operator.digest("words")), Merge(0, 1))


def is_compiled() -> bool:
    """Whether `compile_kernels` will be quick. Finding out loads the main kernels, and compiles nothing."""
    try:
        with event.install_listener("numba:compile", _RefuseToCompile()):
            _trained()
    except _CacheMissError:
        return False
    return True
