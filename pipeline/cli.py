"""The command line's entry point."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, cast

import click

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.logs import configure_logs, log

_COMMAND_MODULES = "service", "check", "models", "archive", "editing", "report"


def _commands_in(*modules: str) -> Iterator[click.Command]:
    for module in modules:
        yield from import_module(f"topicwire.pipeline.commands.{module}").COMMANDS


class _Commands(Mapping[str, click.Command]):
    """Imports modules only until it finds the command, since each makes all its commands' options."""

    def __getitem__(self, name: str) -> click.Command:
        # The start-up of `label` is felt most.
        for command in _commands_in("models", *_COMMAND_MODULES):
            if command.name == name:
                return command
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (command.name or "" for command in _commands_in(*_COMMAND_MODULES))

    def __len__(self) -> int:
        return sum(1 for _ in self)


@click.group(
    commands=cast(Any, _Commands()),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="topicwire", prog_name="topicwire")
def cli() -> None:
    """Streaming topic modelling for Kafka. Start with `topicwire demo`.

    Every option also reads from a variable (--num-topics from TOPICWIRE_NUM_TOPICS) and from the --config file.
    """


def main() -> None:
    # Nothing here calls BLAS, and its idle threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A batch is many small objects without cycles, which the collector would search every 700 allocations.
    gc.set_threshold(200_000)
    # Or Python would search all of numba for cycles, several times, on its way out.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    configure_logs()
    try:
        cli(prog_name="topicwire")
    except UserError as error:
        log.error("%s", error)
        sys.exit(1)
