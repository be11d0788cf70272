"""What a check found, shown line by line as it goes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import NamedTuple

import click
from confluent_kafka import KafkaException

from topicwire.pipeline.errors import RecoveryNeededError, UserError
from topicwire.pipeline.kafka.cluster import error_of
from topicwire.pipeline.logs import printable
from topicwire.pipeline.redaction import redacted


class Verdict(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    UNVERIFIED = "unverified"


_COLOURS = {Verdict.OK: "green", Verdict.WARNING: "yellow", Verdict.FAILED: "red", Verdict.UNVERIFIED: "cyan"}
_VERDICT_WIDTH, _SUBJECT_WIDTH = 11, 18


class Finding(NamedTuple):
    verdict: Verdict
    subject: str
    text: str
    remedy: str


class Findings:
    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._found: list[Finding] = []

    def add(self, verdict: Verdict, subject: str, text: str, remedy: str = "") -> None:
        finding = Finding(verdict, subject, redacted(text), redacted(remedy))
        self._found.append(finding)
        if self._as_json:
            click.echo(json.dumps(finding._asdict()))
            return
        label = click.style(verdict.ljust(_VERDICT_WIDTH), fg=_COLOURS[verdict])
        click.echo(f"{label}{subject:{_SUBJECT_WIDTH}}{printable(finding.text)}")
        if remedy:
            click.echo(" " * (_VERDICT_WIDTH + _SUBJECT_WIDTH) + printable(finding.remedy))

    @contextmanager
    def trying(self, subject: str) -> Iterator[None]:
        """A failure ends this part only."""
        try:
            yield
        except UserError as error:
            self.add(Verdict.FAILED, subject, error.cause, error.remedy)
        except KafkaException as exception:
            self.add(Verdict.FAILED, subject, f"Kafka failed: {error_of(exception).str()}", "Try again.")
        except RecoveryNeededError as error:
            self.add(Verdict.UNVERIFIED, subject, f"the check was interrupted: {error}", "Run it again.")

    def conclude(self) -> None:
        failed, warnings, unverified = (
            sum(finding.verdict is verdict for finding in self._found)
            for verdict in (Verdict.FAILED, Verdict.WARNING, Verdict.UNVERIFIED)
        )
        if failed:
            raise UserError(f"{failed} of {len(self._found)} checks failed", "Each line above has its remedy.")
        if not self._as_json:
            click.echo(f"\nNothing failed. Warnings: {warnings}. Not verified: {unverified}.")
