"""The ways in which a function is compiled. Compiled code never allocates: callers hand it all its memory."""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from numba import config, njit, typeof
from numba.core.caching import FunctionCache

_OPERATORS, _BATCH = Path(__file__).parents[1], "batch"


class _QuickCache(FunctionCache):
    """What `cache=True` gives, less the import of numba's whole compiler, which is half of a command's start-up.

    Code that never allocates needs none of it. numba still imports it before it compiles anything.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        return self._load_overload(signature, context)  # type: ignore[no-untyped-call]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. Only a batch algorithm's may use code and constants from `batch`."""
    # numba's cache notices changes only in the function's own file, but it files the code under the function's name.
    function.__qualname__ += f"_{_checksum(_BATCH in function.__module__.split('.')):08x}"
    dispatcher: Any = _compile(function, nogil=True)
    dispatcher._cache = _QuickCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, dispatcher)


def hot_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A `kernel` that runs for every batch. Its callers must pass the same types each time, with contiguous arrays.

    numba's look at the arguments' types takes as long as labelling an article, so it happens on the first call alone.
    """
    dispatcher: Any = kernel(function)
    if config.BOUNDSCHECK:  # type: ignore[attr-defined]
        return cast(Function, dispatcher)
    compiled = None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            compiled = dispatcher.compile(tuple(map(typeof, arguments)))
        return compiled(*arguments)

    return cast(Function, functools.update_wrapper(call, dispatcher, updated=()))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True)


def spliced[Function: Callable[..., Any]](function: Function) -> Function:
    """`inlined`, for a large function with one caller. numba would compile it, and all that it calls, once more."""
    return _compile(function, inline="always")


def _compile[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    # numba's runtime would count references to every array passed, and its Python error model tests every divisor.
    options |= {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Function, njit(**options)(function))


@functools.cache
def _checksum(with_batch: bool) -> int:
    sources = [path for path in _OPERATORS.rglob("*.py") if with_batch or path.parent.name != _BATCH]
    return zlib.crc32(b"".join(source.read_bytes() for source in sorted(sources)))
