"""The installed `topicwire` command, as a user runs it."""

import contextlib
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

TOPICWIRE = str(Path(sys.executable).with_name("topicwire"))


def topicwire(*arguments, check=True, **options):
    command = [TOPICWIRE, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=200, **options)
    assert "Traceback" not in result.stderr, result.stderr
    assert not check or result.returncode == 0, result.stderr
    return result


def error_line(*arguments, **options):
    """Run a command that must fail, and return the one line in which it says why."""
    result = topicwire(*arguments, check=False, **options)
    lines = [json.loads(line) if line.startswith("{") else line for line in result.stderr.splitlines()]
    errors = [line["message"] for line in lines if isinstance(line, dict) and line["level"] == "error"]
    errors += [line for line in lines if isinstance(line, str) and line.startswith("error: ")]
    assert (result.returncode, len(errors)) == (1, 1), result.stderr
    return errors[0]


def on_terminal(*arguments, stdout=None):
    """Return all that the command drew on a pseudo-terminal."""
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120", "LINES": "40"}
    command = [TOPICWIRE, *map(str, arguments)]
    drawn = b""
    with subprocess.Popen(command, stdout=stdout or terminal, stderr=terminal, env=environment) as process:
        os.close(terminal)
        # Linux reports the other end's closing as an error.
        with contextlib.suppress(OSError):
            while data := os.read(screen, 65536):
                drawn += data
    os.close(screen)
    assert process.returncode == 0, drawn.decode()
    return drawn.decode()
