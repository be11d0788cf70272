"""Training and comparing models on an archive."""

from pathlib import Path

import click

from topicwire.pipeline.archive.settings import ComparedModelSettings, CompareSettings, FitSettings
from topicwire.pipeline.flags import json_option, option, state_option, with_settings
from topicwire.pipeline.settings import FieldSettings, ModelSettings


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@state_option
@with_settings(settings=FitSettings, model=ModelSettings, fields=FieldSettings)
def fit(files: tuple[str, ...], state: str, settings: FitSettings, model: ModelSettings, fields: FieldSettings) -> None:
    """Fit a starting model to files of articles, for `run` and `label` to go on from.

    The files are read as `label` reads them, oldest article first. --state must not hold a model yet.
    """
    from topicwire.pipeline.archive.fitting import fit_files
    from topicwire.pipeline.store import Store

    fit_files(files, Store(state), model, fields, settings)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@json_option
@option("plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw the results in a .png, .svg or .pdf file.")
@with_settings(settings=CompareSettings, model=ComparedModelSettings, fields=FieldSettings)
def compare(
    files: tuple[str, ...],
    as_json: bool,
    plot: Path | None,
    settings: CompareSettings,
    model: ComparedModelSettings,
    fields: FieldSettings,
) -> None:
    """Try algorithms and numbers of topics on your own articles.

    A fifth of the words are held out. Every run learns from the rest, and is scored in the same way.
    """
    from topicwire.pipeline.archive.comparing import compare_files

    compare_files(files, model, fields, settings, as_json=as_json, plot=plot)


COMMANDS: list[click.Command] = [fit, compare]
