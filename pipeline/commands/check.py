"""Trying a set-up before running it."""

import click

from topicwire.pipeline.commands.service import run_settings
from topicwire.pipeline.flags import json_option, state_option
from topicwire.pipeline.settings import FieldSettings, KafkaSettings, ModelSettings, RecordSettings, ServiceSettings


@click.command()
@state_option
@json_option
@run_settings
def check(
    state: str,
    as_json: bool,
    kafka: KafkaSettings,
    model: ModelSettings,
    fields: FieldSettings,
    record: RecordSettings,
    service: ServiceSettings,
) -> None:
    """Try the options of `run`, and change nothing.

    Tries the brokers, topics, permissions, registry and store, shows how the newest messages would be read, and exits
    with 1 if anything failed. It is safe beside a running service.
    """
    from topicwire.pipeline.check.findings import Findings
    from topicwire.pipeline.check.runner import SetUpCheck

    SetUpCheck(state, kafka, model, fields, record, service, Findings(as_json=as_json)).run()


COMMANDS: list[click.Command] = [check]
