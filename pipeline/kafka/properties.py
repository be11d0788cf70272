"""The user's client properties, for Kafka and the Schema Registry: from --kafka-config, and then from variables."""

import os
import re
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.kafka.property_rules import canonical, repeats_our_own, vet
from topicwire.pipeline.logs import log
from topicwire.pipeline.redaction import keep_secret

_VARIABLE_PREFIX = "TOPICWIRE_KAFKA_"
# The option's own variable, and those that Kubernetes sets for a Service called topicwire-kafka.
_OTHER_VARIABLES = re.compile(r"CONFIG|(.+_)?(SERVICE_HOST|SERVICE_PORT(_.+)?|PORT(_\d+_.+)?)")
# Strict about names, since an error quotes them and a stray line may be part of a secret.
_LINE = re.compile(r"([A-Za-z]+(?:\.\w+)+|acks|debug|log_level|partitioner|retries)\s*[=:]\s*(.*)")
_SECRET = re.compile(r"password|passphrase|secret|token$|user\.info|key\.pem|(jaas|oauthbearer)\.config|keystore\.key")
_SET_BY_FAILOVER_SECONDS = ("session.timeout.ms", "heartbeat.interval.ms")


class Kind(StrEnum):
    ADMIN = "admin"
    CONSUMER = "consumer"
    PRODUCER = "producer"
    REGISTRY = "schema.registry"


class _Given(NamedTuple):
    kind: Kind | None
    name: str
    value: str
    origin: str


class Properties:
    """Holds secrets, so it has no `repr` that shows them."""

    def __init__(self, given: tuple[_Given, ...] = ()) -> None:
        self._given = given

    def of(self, kind: Kind) -> dict[str, str]:
        return {item.name: item.value for item in self._applying_to(kind)}

    def origin_of(self, kind: Kind, complaint: str) -> str | None:
        """Where the property that a client's complaint names was set."""
        named = {canonical(word.rstrip(".")) for word in re.findall(r"[\w.]+", complaint)}
        return next((item.origin for item in reversed(self._applying_to(kind)) if item.name in named), None)

    def _applying_to(self, kind: Kind) -> list[_Given]:
        """Later ones win, so those for one kind of client come after those for all."""
        kinds = (kind,) if kind is Kind.REGISTRY else (None, kind)
        return [item for wanted in kinds for item in self._given if item.kind is wanted]


def load_properties(path: str | None) -> Properties:
    """Raises one error that names every property that cannot be used."""
    found = [*(_from_file(path) if path else ()), *_from_variables()]
    given, problems = [], []
    for written, value, place in found:
        kind, name = _classify(written.lower())
        if name.endswith(".pem"):
            value = value.replace("\\n", "\n")
        if _SECRET.search(name):
            keep_secret(value, value.partition(":")[2] if name.endswith("user.info") else "")
        if not value or repeats_our_own(name, value):
            continue
        if name in _SET_BY_FAILOVER_SECONDS:
            log.info("%s sets %s, which is left to --failover-seconds.", place, written)
            continue
        item = _Given(kind, name, value, f"{place} sets {written}")
        try:
            vet(name, value, item.origin)
        except UserError as error:
            problems.append(error)
        given.append(item)
    if problems:
        raise UserError(" ".join([*map(str, problems[:-1]), problems[-1].cause]), problems[-1].remedy)
    return Properties(tuple(given))


def _classify(name: str) -> tuple[Kind | None, str]:
    if name.startswith(("basic.auth.", "bearer.auth.")):
        return Kind.REGISTRY, name
    kind = next((kind for kind in Kind if name.startswith(f"{kind}.")), None)
    return kind, canonical(name.removeprefix(f"{kind}.") if kind else name)


def _from_file(path: str) -> Iterator[tuple[str, str, str]]:
    try:
        text = Path(path).expanduser().read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UserError(f"--kafka-config {path} cannot be read: {error}", "Give a properties file in UTF-8.") from None
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    for number, line in lines:
        if not line or line.startswith(("#", "!")):
            continue
        while line.endswith("\\"):
            line = line[:-1] + next(lines, (0, ""))[1]
        if not (match := _LINE.fullmatch(line)):
            raise UserError(f"line {number} of {path} is not a Kafka property", "Write each as name=value.")
        yield match[1], match[2], f"line {number} of {path}"


def _from_variables() -> Iterator[tuple[str, str, str]]:
    for variable, value in sorted(os.environ.items()):
        name = variable.removeprefix(_VARIABLE_PREFIX)
        if name != variable and not _OTHER_VARIABLES.fullmatch(name):
            # A secret that was made from a file often ends in a line break.
            yield name.lower().replace("_", "."), value.rstrip("\r\n"), variable
