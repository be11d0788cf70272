"""The command line's entry point."""

import gc
import io
import os
import sys

import click

from topicwire.pipeline.commands import archive, check, editing, models, report, service
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.logs import configure_logs, log


@click.group(
    commands=[command for group in (service, check, models, archive, editing, report) for command in group.COMMANDS],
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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    configure_logs()
    try:
        cli(prog_name="topicwire")
    except UserError as error:
        log.error("%s", error)
        sys.exit(1)
