"""The installed `topicwire` command, as a user runs it."""

import json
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
