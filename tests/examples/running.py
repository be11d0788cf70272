"""The examples, as their users run them."""

import os
import sys
from pathlib import Path

from tests.servers.process import Process, install

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name, *arguments, log_path, packages=None, **environment):
    """`packages` is a folder that goes ahead of the tests' own environment."""
    path = os.pathsep.join(filter(None, (packages and str(packages), os.environ.get("PYTHONPATH"))))
    command = [sys.executable, EXAMPLES / name, *arguments]
    return Process(command, log_path, os.environ | environment | {"PYTHONPATH": path})


def finish(process):
    try:
        assert process.start().popen.wait(250) == 0, process.log
    finally:
        process.kill()


def packages_apart(name, *requirements):
    """In a folder of their own, since they may need other versions than topicwire does."""
    return install(name, sys.executable, lambda folder: ["-m", "pip", "install", "--target", folder, *requirements])
