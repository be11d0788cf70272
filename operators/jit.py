"""The two ways in which a function is compiled. Compiled code never allocates: callers hand it all its memory."""

import functools
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls. It may use code and constants from its own folder and from this one."""
    # numba's cache notices changes only in the function's own file, but it files the code under the function's name.
    folders = Path(__file__).parent, Path(inspect.getfile(function)).parent
    function.__qualname__ += f"_{zlib.crc32(b''.join(map(_checksum, folders))):08x}"
    return _compile(function, cache=True, nogil=True)


def inlined(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True)


def _compile(function: _Function, **options: Any) -> _Function:
    # numba's runtime would count references to every array passed.
    options |= {"_nrt": False, "no_cfunc_wrapper": True}
    return cast(_Function, njit(**options)(function))


@functools.cache
def _checksum(folder: Path) -> bytes:
    return zlib.crc32(b"".join(source.read_bytes() for source in sorted(folder.glob("*.py")))).to_bytes(4)
