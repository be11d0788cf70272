"""The last release that wrote format 1, taken from the repository's history and run with today's libraries."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers.process import install

COMMIT = "64a5335"
_ROOT = Path(__file__).parents[2]
# Its stop lists came from two libraries that the project no longer needs.
_INSTALL = """
set -e
mkdir "$1"
git -C "$2" archive --prefix=topicwire/ "$3" operators pipeline | tar -x -C "$1"
"$4" -m pip install --quiet --no-deps --target "$1" bm25s==0.3.19 stopwordsiso==0.7.1
cd "$1"
"$4" -c "from topicwire.operators.compilation import compile_kernels; compile_kernels()"
"""


def earlier_launcher():
    """The command that stands for that release's `topicwire`. Skips the test where the history lacks it."""
    if subprocess.run(f"git cat-file -e {COMMIT}^{{commit}}", shell=True, cwd=_ROOT, capture_output=True).returncode:
        pytest.skip(f"the git history here does not reach back to commit {COMMIT}")
    folder = install(f"release-{COMMIT}", "sh", lambda to: ["-c", _INSTALL, "sh", to, _ROOT, COMMIT, sys.executable])
    start = f"import sys; sys.path.insert(0, {str(folder)!r}); from topicwire.pipeline.cli import main; main()"
    return [sys.executable, "-c", start]
