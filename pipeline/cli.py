"""The command line. Each command imports what it needs when it runs, which keeps --help quick."""

import io
import os
import sys
from pathlib import Path

import click

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.flags import option, with_settings
from topicwire.pipeline.logs import configure_logs, log
from topicwire.pipeline.settings import FieldSettings, KafkaSettings, ModelSettings, RecordSettings, ServiceSettings

_STATE_HELP = "Where snapshots are kept: a folder, or an s3://, gs:// or az:// URL."
_state_option = option("state", required=True, metavar="URL", help=_STATE_HELP)
_json_option = option("json", "as_json", is_flag=True, help="Print JSON.")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="topicwire", prog_name="topicwire")
def cli() -> None:
    """Streaming topic modelling for Kafka. Start with `topicwire demo`.

    Every option also reads from a variable (--num-topics from TOPICWIRE_NUM_TOPICS) and from the --config file.
    """


@cli.command()
@click.argument("file", required=False)
@with_settings(model=ModelSettings, fields=FieldSettings)
def demo(file: str | None, model: ModelSettings, fields: FieldSettings) -> None:
    """Watch topics form, on an embedded broker.

    Runs the real pipeline on FILE, or on a generated sample of invented news, and ends by itself.
    """
    from topicwire.pipeline.demo.runner import run_demo

    run_demo(file, model, fields)


@cli.command()
@_state_option
@with_settings(
    kafka=KafkaSettings, model=ModelSettings, fields=FieldSettings, record=RecordSettings, service=ServiceSettings
)
def run(
    state: str,
    kafka: KafkaSettings,
    model: ModelSettings,
    fields: FieldSettings,
    record: RecordSettings,
    service: ServiceSettings,
) -> None:
    """Label a Kafka topic of articles, exactly once each."""
    configure_logs(service=True)
    from topicwire.pipeline.kafka.cluster import Cluster
    from topicwire.pipeline.service.context import Context
    from topicwire.pipeline.service.supervisor import supervise
    from topicwire.pipeline.store import Store

    supervise(Context(Cluster(kafka), Store(state), model, fields, record, service))


@cli.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@option("state", metavar="URL", help=f"{_STATE_HELP} The model resumes from there and is saved there.")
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

    Each line of a FILE is one article, as a JSON object or plain text. Give - for standard input.
    """
    from topicwire.pipeline.label_files import label_files
    from topicwire.pipeline.store import Store

    label_files(files, None if state is None else Store(state), model, fields, record, frozen=frozen)


@cli.command()
@_state_option
@_json_option
@option("top_words", type=click.IntRange(1, 1000), default=10, show_default=True, help="Words to show for each topic.")
@with_settings()
def topics(state: str, as_json: bool, top_words: int) -> None:
    """List the topics, largest first."""
    from topicwire.pipeline.state import require_newest
    from topicwire.pipeline.store import Store
    from topicwire.pipeline.views import print_topics

    print_topics(require_newest(Store(state)).operator.topics(top_words), as_json=as_json)


@cli.command()
@click.argument("out", metavar="OUT.npz", type=click.Path(dir_okay=False, path_type=Path))
@_state_option
@with_settings()
def export(out: Path, state: str) -> None:
    """Write the model as numpy arrays: words, topic_word, topic_ids and alpha."""
    import numpy as np

    from topicwire.pipeline.state import require_newest
    from topicwire.pipeline.store import Store

    words, topic_word, topic_ids, alpha = require_newest(Store(state)).operator.export()
    try:
        with out.open("wb") as file:
            np.savez(file, words=np.array(words, str), topic_word=topic_word, topic_ids=topic_ids, alpha=alpha)
    except OSError as error:
        raise UserError(f"cannot write {out}: {error.strerror}", "Name a file that this user may write.") from error


@cli.command()
@_state_option
@_json_option
@with_settings()
def snapshots(state: str, as_json: bool) -> None:
    """List the snapshots and verify each one."""
    from topicwire.pipeline.store import Store
    from topicwire.pipeline.views import print_snapshots

    print_snapshots(Store(state), as_json=as_json)


@cli.command()
@click.argument("snapshot")
@_state_option
@with_settings(kafka=KafkaSettings)
def rollback(snapshot: str, state: str, kafka: KafkaSettings) -> None:
    """Return a service's model to SNAPSHOT, forgetting what it learned since.

    The position in the input stays, so nothing is labelled twice.
    """
    from topicwire.pipeline.interventions import roll_back
    from topicwire.pipeline.kafka.cluster import Cluster
    from topicwire.pipeline.store import Store

    roll_back(Cluster(kafka), Store(state), snapshot)


@cli.command()
@click.argument("target", metavar="earliest|latest|TIME")
@with_settings(kafka=KafkaSettings)
def seek(target: str, kafka: KafkaSettings) -> None:
    """Move a service's position in its input.

    TIME is ISO 8601 with a zone, such as 2026-03-02T09:00Z. Articles read again are labelled but not learned again.
    """
    from topicwire.pipeline import interventions
    from topicwire.pipeline.kafka.cluster import Cluster

    interventions.seek(Cluster(kafka), target)


@cli.command()
@click.argument("partition", type=click.IntRange(0))
@click.argument("offset", type=click.IntRange(0))
@with_settings(kafka=KafkaSettings)
def skip(partition: int, offset: int, kafka: KafkaSettings) -> None:
    """Step over one input message, which becomes a dead letter unread."""
    from topicwire.pipeline import interventions
    from topicwire.pipeline.kafka.cluster import Cluster

    interventions.skip(Cluster(kafka), partition, offset)


@cli.command()
@with_settings(kafka=KafkaSettings)
def redrive(kafka: KafkaSettings) -> None:
    """Move dead letters back to the input topic, once their cause is fixed."""
    from topicwire.pipeline.kafka.cluster import Cluster
    from topicwire.pipeline.redrive import redrive_dead_letters

    redrive_dead_letters(Cluster(kafka))


@cli.command()
@_state_option
@with_settings(kafka=KafkaSettings, model=ModelSettings)
def adopt(state: str, kafka: KafkaSettings, model: ModelSettings) -> None:
    """Let a service go on with whatever model --state holds, or a blank one.

    The way out when `run` refuses to start because its snapshots or its journal are lost.
    """
    from topicwire.pipeline import interventions
    from topicwire.pipeline.kafka.cluster import Cluster
    from topicwire.pipeline.store import Store

    interventions.adopt(Cluster(kafka), Store(state), model)


def main() -> None:
    # Nothing here calls BLAS, and its idle threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    configure_logs()
    try:
        cli(prog_name="topicwire")
    except UserError as error:
        log.error("%s", error)
        sys.exit(1)
