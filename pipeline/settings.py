"""Every setting, declared once. `flags` turns these into options, variables and TOML keys."""

import re
from dataclasses import MISSING, dataclass, field, fields
from enum import StrEnum
from pathlib import Path
from typing import Any

import click

from topicwire.operators.options import ModelOptions
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.reading.filters import FieldFilter


def setting(description: str, default: Any = MISSING, **click_arguments: Any) -> Any:
    return field(default=default, metadata={"help": description, **click_arguments})


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


class Role(StrEnum):
    BOTH = "both"
    LEARN = "learn"
    LABEL = "label"


def _model_setting(description: str, default: object, **click_arguments: Any) -> Any:
    """Unset until given, so that a snapshot's own value can stand."""
    return setting(description, None, show_default=str(default), **click_arguments)


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    num_topics: int | None = _model_setting(
        "Most topics that can be live at once; `fit` tries to fill them all.", ModelOptions.num_topics, type=int
    )
    seed: int | None = _model_setting(
        "Seed of the randomness in `fit` and `compare`. A stream is learned without any.", ModelOptions.seed, type=int
    )
    language: str | None = _model_setting(
        "ISO 639-1 codes, separated by commas, that choose the stop words.", ModelOptions.language, metavar="CODES"
    )
    stop_words: str | None = _model_setting(
        "A UTF-8 file of words to ignore in place of the language's list, or 'none'.", "by language", metavar="FILE"
    )
    half_life: int | None = _model_setting(
        "After how many articles an old one counts half.", ModelOptions.half_life, type=int, metavar="ARTICLES"
    )
    max_words: int | None = _model_setting("Most words in the vocabulary.", ModelOptions.max_words, type=int)

    def given(self) -> dict[str, Any]:
        """The options that were set, as `TopicOperator` takes them."""
        options = {item.name: value for item in fields(self) if (value := getattr(self, item.name)) is not None}
        if self.stop_words is not None:
            options["stop_words"] = _read_stop_words(self.stop_words)
        return options


def _read_stop_words(source: str) -> tuple[str, ...]:
    if source.lower() == "none":
        return ()
    try:
        text = Path(source).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UserError(f"--stop-words cannot be read: {error}", "Give a UTF-8 file of words, or 'none'.") from error
    return tuple(sorted(set(re.findall(r"[^\s,;]+", text))))


@dataclass(frozen=True, kw_only=True)
class FieldSettings:
    id_field: str | None = setting(
        "The field that holds an article's id, as a path such as meta.id.", None, metavar="PATH"
    )
    title_field: str | None = setting("The field that holds its title.", None, metavar="PATH")
    text_field: str | None = setting("The field that holds its text.", None, metavar="PATH")
    filter: str | None = setting(
        "Take only articles that match, as in language=en,fr or desk!=sport.", None, metavar="PATH=VALUES"
    )

    def __post_init__(self) -> None:
        # A misspelt filter must be refused before a leader journals it.
        if self.filter:
            FieldFilter(self.filter)


@dataclass(frozen=True, kw_only=True)
class RecordSettings:
    all_topics: bool = setting(
        "List every live topic's weight, not only those that the article bears out.", False, is_flag=True
    )
    embed_article: bool = setting("Copy the input article into its record.", False, is_flag=True)


_TOPIC_SUFFIXES = {
    "dead_letter_topic": "dead-letters",
    "catalogue_topic": "catalogue",
    "journal_topic": "journal",
    "edits_topic": "edits",
}


@dataclass(frozen=True, kw_only=True)
class KafkaSettings:
    brokers: str = setting(
        "Kafka bootstrap servers, separated by commas.", "", metavar="HOST:PORT", show_default="from --kafka-config"
    )
    input_topic: str = setting("The Kafka topic that articles arrive on.", metavar="NAME")
    output_topic: str = setting("The Kafka topic that assignments go to.", metavar="NAME")
    dead_letter_topic: str = setting(
        "The Kafka topic for unreadable messages.", "", metavar="NAME", show_default="OUTPUT-dead-letters"
    )
    catalogue_topic: str = setting(
        "The Kafka topic that describes each topic id.", "", metavar="NAME", show_default="OUTPUT-catalogue"
    )
    journal_topic: str = setting(
        "The Kafka topic that records progress.", "", metavar="NAME", show_default="OUTPUT-journal"
    )
    edits_topic: str = setting(
        "The Kafka topic that carries `edit` to the service.", "", metavar="NAME", show_default="OUTPUT-edits"
    )
    kafka_config: str | None = setting(
        "A file of Kafka client properties, such as those for TLS and SASL.", None, metavar="FILE"
    )
    schema_registry: str | None = setting(
        "The Schema Registry of an Avro, Protobuf or JSON Schema input.", None, metavar="URL"
    )

    def __post_init__(self) -> None:
        for option, suffix in _TOPIC_SUFFIXES.items():
            object.__setattr__(self, option, getattr(self, option) or f"{self.output_topic}-{suffix}")
        seen: dict[str, str] = {}
        for option in ("input_topic", "output_topic", *_TOPIC_SUFFIXES):
            name, flag = getattr(self, option), flag_name(option)
            if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name):
                raise UserError(f"{flag} {name!r} is no Kafka topic name", "Use up to 249 of A-Z a-z 0-9 . _ -")
            if seen.setdefault(name, flag) != flag:
                raise UserError(f"{seen[name]} and {flag} are both {name!r}", "Give each a Kafka topic of its own.")

    @property
    def pipeline_id(self) -> str:
        """The leader's transactional id, the input's consumer group, and the prefix of every other id."""
        return f"topicwire-{self.journal_topic}"

    @property
    def election_group(self) -> str:
        return f"{self.pipeline_id}-election"


def _like_kafka_setting(name: str, default: str | None) -> Any:
    (declared,) = (item for item in fields(KafkaSettings) if item.name == name)
    return field(default=default, metadata={**declared.metadata, "show_default": default == "" and "the service's"})


@dataclass(frozen=True, kw_only=True)
class ServiceLocation:
    """For a command that finds a service by its snapshot, which holds no credentials."""

    brokers: str = _like_kafka_setting("brokers", "")
    input_topic: str = _like_kafka_setting("input_topic", "")
    output_topic: str = _like_kafka_setting("output_topic", "")
    kafka_config: str | None = _like_kafka_setting("kafka_config", None)


@dataclass(frozen=True, kw_only=True)
class LeaderSettings:
    """Those of a service that also apply to a backfill."""

    output_format: str = setting("How records are encoded.", "json", type=click.Choice(["json", "msgpack"]))
    metrics_port: int | None = setting(
        "Serve the live report, /metrics, /healthz and /readyz on this port.",
        None,
        type=click.IntRange(1, 65535),
        metavar="PORT",
    )
    metrics_host: str = setting("The address to serve them on; 0.0.0.0 for all.", "127.0.0.1", metavar="ADDRESS")
    batch_size: int = setting(
        "Most messages in one transaction.", 10_000, type=click.IntRange(1, 50_000), metavar="COUNT"
    )
    snapshot_seconds: float = setting(
        "Snapshot when a change has gone unsaved for this long.", 300, type=click.FloatRange(0), metavar="SECONDS"
    )
    snapshot_messages: int = setting(
        "Snapshot sooner after this many messages.", 200_000, type=click.IntRange(1), metavar="COUNT"
    )
    keep_snapshots: int = setting("How many snapshots to keep.", 5, type=click.IntRange(2), metavar="COUNT")
    failover_seconds: float = setting(
        "How long a silent replica keeps its work.", 10, type=click.FloatRange(1, 300), metavar="SECONDS"
    )


@dataclass(frozen=True, kw_only=True)
class ServiceSettings(LeaderSettings):
    role: Role = setting(
        "Learn and label in one process, or do one half of a scaled-out pipeline.",
        Role.BOTH,
        type=click.Choice(Role, case_sensitive=False),
        show_default=Role.BOTH.value,
    )
    until_idle: float | None = setting(
        "Exit once caught up and quiet for this long.", None, type=click.FloatRange(0), metavar="SECONDS"
    )
    max_learner_lag: int = setting(
        "How far --role learn may fall behind before it learns from a sample.",
        1_000_000,
        type=click.IntRange(1),
        metavar="COUNT",
    )
