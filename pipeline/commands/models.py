"""Labelling files, and looking at a saved model."""

from pathlib import Path

import click

from topicwire.pipeline.flags import STATE_HELP, json_option, option, state_option, with_settings
from topicwire.pipeline.settings import FieldSettings, ModelSettings, RecordSettings


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@option("state", metavar="URL", help=f"{STATE_HELP} The model resumes from there and is saved there.")
@option("frozen", is_flag=True, help="Label without learning.")
@with_settings(model=ModelSettings, fields=FieldSettings, record=RecordSettings)
def label(
    files: tuple[str, ...],
    state: str | None,
    frozen: bool,
    model: ModelSettings,
    fields: FieldSettings,
    record: RecordSettings,
) -> None:
    """Label files of articles, and print the records as JSON Lines.

    A FILE is JSON Lines, a JSON array, CSV, TSV or plain lines, perhaps compressed, or a folder of text files.
    Give - for standard input.
    """
    from topicwire.pipeline.label_files import label_files
    from topicwire.pipeline.store import Store

    label_files(files, None if state is None else Store(state), model, fields, record, frozen=frozen)


@click.command()
@state_option
@json_option
@option("top_words", type=click.IntRange(1, 1000), default=10, show_default=True, help="Words to show for each topic.")
@with_settings()
def topics(state: str, as_json: bool, top_words: int) -> None:
    """List the topics, largest first."""
    from topicwire.pipeline.state import require_newest
    from topicwire.pipeline.store import Store
    from topicwire.pipeline.views import print_topics

    print_topics(require_newest(Store(state)).operator.topics(top_words), as_json=as_json)


@click.command()
@click.argument("out", metavar="OUT.npz", type=click.Path(dir_okay=False, path_type=Path))
@state_option
@with_settings()
def export(out: Path, state: str) -> None:
    """Write the model as numpy arrays: words, topic_word, topic_ids and alpha."""
    import numpy as np

    from topicwire.pipeline.output_file import replacing
    from topicwire.pipeline.state import require_newest
    from topicwire.pipeline.store import Store

    words, topic_word, topic_ids, alpha = require_newest(Store(state)).operator.export()
    with replacing(out) as file:
        np.savez(file, words=np.array(words, str), topic_word=topic_word, topic_ids=topic_ids, alpha=alpha)


@click.command()
@state_option
@json_option
@with_settings()
def snapshots(state: str, as_json: bool) -> None:
    """List the snapshots and verify each one."""
    from topicwire.pipeline.store import Store
    from topicwire.pipeline.views import print_snapshots

    print_snapshots(Store(state), as_json=as_json)


COMMANDS: list[click.Command] = [label, topics, export, snapshots]
