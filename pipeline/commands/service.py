"""The service, and an operator's commands to it."""

import json
from dataclasses import asdict

import click

from topicwire.pipeline.flags import state_option, with_settings
from topicwire.pipeline.logs import configure_logs
from topicwire.pipeline.settings import (
    FieldSettings,
    KafkaSettings,
    LeaderSettings,
    ModelSettings,
    RecordSettings,
    ServiceSettings,
)

run_settings = with_settings(
    kafka=KafkaSettings, model=ModelSettings, fields=FieldSettings, record=RecordSettings, service=ServiceSettings
)


@click.command()
@click.argument("file", required=False)
@with_settings(model=ModelSettings, fields=FieldSettings)
def demo(file: str | None, model: ModelSettings, fields: FieldSettings) -> None:
    """Watch topics form and a story break, on an embedded broker.

    Runs the real pipeline on FILE, or on a generated sample of invented news, and ends by itself.
    """
    from topicwire.pipeline.demo.runner import run_demo

    run_demo(file, model, fields)


@click.command()
@click.argument("count", type=click.IntRange(1), default=3000)
@with_settings()
def sample(count: int) -> None:
    """Print the demo's invented articles as JSON Lines, to try the other commands on."""
    from topicwire.pipeline.demo.sample import generate_articles

    for article in generate_articles(count):
        print(json.dumps(article))


@click.command()
@state_option
@run_settings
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


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@state_option
@with_settings(kafka=KafkaSettings, fields=FieldSettings, record=RecordSettings, service=LeaderSettings)
def backfill(
    files: tuple[str, ...],
    state: str,
    kafka: KafkaSettings,
    fields: FieldSettings,
    record: RecordSettings,
    service: LeaderSettings,
) -> None:
    """Label an archive onto the output topic, and catch up with the input.

    It comes between `fit` and the first `run`. An article that is in both the archive and the input gets one record.
    """
    from topicwire.pipeline.backfill.command import backfill_files
    from topicwire.pipeline.kafka.cluster import Cluster
    from topicwire.pipeline.service.context import Context
    from topicwire.pipeline.store import Store

    settings = ServiceSettings(**asdict(service))
    backfill_files(files, Context(Cluster(kafka), Store(state), ModelSettings(), fields, record, settings))


@click.command()
@click.argument("snapshot")
@state_option
@with_settings(kafka=KafkaSettings)
def rollback(snapshot: str, state: str, kafka: KafkaSettings) -> None:
    """Return a service's model to SNAPSHOT, forgetting what it learned since.

    The position in the input stays, so nothing is labelled twice.
    """
    from topicwire.pipeline.interventions import roll_back
    from topicwire.pipeline.kafka.cluster import Cluster
    from topicwire.pipeline.store import Store

    roll_back(Cluster(kafka), Store(state), snapshot)


@click.command()
@click.argument("target", metavar="earliest|latest|TIME")
@with_settings(kafka=KafkaSettings)
def seek(target: str, kafka: KafkaSettings) -> None:
    """Move a service's position in its input.

    TIME is ISO 8601 with a zone, such as 2026-03-02T09:00Z. Articles read again are labelled but not learned again.
    """
    from topicwire.pipeline import interventions
    from topicwire.pipeline.kafka.cluster import Cluster

    interventions.seek(Cluster(kafka), target)


@click.command()
@click.argument("partition", type=click.IntRange(0))
@click.argument("offset", type=click.IntRange(0))
@with_settings(kafka=KafkaSettings)
def skip(partition: int, offset: int, kafka: KafkaSettings) -> None:
    """Step over one input message, which becomes a dead letter unread."""
    from topicwire.pipeline import interventions
    from topicwire.pipeline.kafka.cluster import Cluster

    interventions.skip(Cluster(kafka), partition, offset)


@click.command()
@with_settings(kafka=KafkaSettings, fields=FieldSettings)
def redrive(kafka: KafkaSettings, fields: FieldSettings) -> None:
    """Move dead letters back to the input topic, once their cause is fixed."""
    from topicwire.pipeline.kafka.cluster import Cluster
    from topicwire.pipeline.redrive import redrive_dead_letters

    redrive_dead_letters(Cluster(kafka), fields)


@click.command()
@state_option
@with_settings(kafka=KafkaSettings, model=ModelSettings)
def adopt(state: str, kafka: KafkaSettings, model: ModelSettings) -> None:
    """Let a service go on with whatever model --state holds, or a blank one.

    The way out when `run` refuses to start because its snapshots or its journal are lost.
    """
    from topicwire.pipeline import interventions
    from topicwire.pipeline.kafka.cluster import Cluster
    from topicwire.pipeline.store import Store

    interventions.adopt(Cluster(kafka), Store(state), model)


COMMANDS: list[click.Command] = [demo, sample, run, backfill, rollback, seek, skip, redrive, adopt]
