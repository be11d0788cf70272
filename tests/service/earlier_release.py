"""The last release that wrote format 1, taken from the repository's history and run with today's libraries."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers.process import INSTALL_FOLDER, install

COMMIT = "64a5335"
_ROOT = Path(__file__).parents[2]
_UNPACK = 'mkdir "$1" && git -C "$2" archive --prefix=topicwire/ "$3" operators pipeline | tar -x -C "$1"'


def earlier_launcher():
    """The command that stands for that release's `topicwire`. Skips the test where the history lacks it."""
    if subprocess.run(f"git cat-file -e {COMMIT}^{{commit}}", shell=True, cwd=_ROOT, capture_output=True).returncode:
        pytest.skip(f"the git history here does not reach back to commit {COMMIT}")
    name = f"release-{COMMIT}"
    python = [sys.executable, "-c"]
    path_first = f"import sys; sys.path.insert(0, {str(INSTALL_FOLDER / name)!r})"
    compiling = [*python, f"{path_first}; from topicwire.operators.compilation import *; compile_kernels()"]
    install(name, "sh", lambda folder: ["-c", f'{_UNPACK} && shift 3 && "$@"', "sh", folder, _ROOT, COMMIT, *compiling])
    return [*python, f"{path_first}; from topicwire.pipeline.cli import main; main()"]
