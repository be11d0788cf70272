"""A file that a command writes for its user."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from topicwire.pipeline.errors import UserError


@contextmanager
def replacing(out: Path) -> Iterator[BinaryIO]:
    """Readers see the old file or the whole new one, whatever fails."""
    try:
        # A pipe or a device, such as /dev/stdout, must not be replaced.
        with out.open("wb") if out.exists() and not out.is_file() else _staged(Path(os.path.realpath(out))) as file:
            yield file
    except OSError as error:
        raise UserError(
            f"cannot write {out}: {error.strerror}", "Name a file in a folder that this user may write to."
        ) from error


@contextmanager
def _staged(target: Path) -> Iterator[BinaryIO]:
    staged = target.with_name(f".topicwire-{secrets.token_hex(8)}")
    try:
        with staged.open("xb") as file:
            if target.exists():
                shutil.copymode(target, staged)
            yield file
            file.flush()
            os.fsync(file.fileno())
        staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)
