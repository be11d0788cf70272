"""The page as a file."""

import os
import secrets
import shutil
from pathlib import Path

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.report.content import content_of
from topicwire.pipeline.report.overview import Overview
from topicwire.pipeline.report.page import page_of


def write_report(overview: Overview, out: Path) -> None:
    page = page_of(overview, content_of(overview), live=False)
    try:
        if out.exists() and not out.is_file():
            out.write_bytes(page)  # A pipe or a device, such as /dev/stdout, must not be replaced.
        else:
            _replace(Path(os.path.realpath(out)), page)
    except OSError as error:
        raise UserError(
            f"cannot write {out}: {error.strerror}", "Name a file in a folder that this user may write to."
        ) from error


def _replace(target: Path, data: bytes) -> None:
    """Readers see the old file or the whole new one, whatever fails."""
    staged = target.with_name(f".topicwire-{secrets.token_hex(8)}")
    try:
        with staged.open("xb") as file:
            if target.exists():
                shutil.copymode(target, staged)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)
