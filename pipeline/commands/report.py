"""The report for people."""

from pathlib import Path

import click

from topicwire.pipeline.flags import state_option, with_settings


@click.command()
@click.argument("out", metavar="OUT.html", type=click.Path(dir_okay=False, readable=False, path_type=Path))
@state_option
@with_settings()
def report(out: Path, state: str) -> None:
    """Write one self-contained page of the topics and their history."""
    from topicwire.pipeline.report.overview import overview_of
    from topicwire.pipeline.report.page import write_report
    from topicwire.pipeline.state import require_newest
    from topicwire.pipeline.store import Store

    write_report(overview_of(require_newest(Store(state))), out)


COMMANDS: list[click.Command] = [report]
