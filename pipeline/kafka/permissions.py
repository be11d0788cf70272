"""What the service has to be allowed on each Kafka topic. docs/security.md gives the same as ACLs."""

from typing import NamedTuple

from topicwire.pipeline.settings import KafkaSettings


class Needs(NamedTuple):
    """`optional` says what is lost without each operation. Operations are spelled as kafka-acls.sh spells them."""

    kind: str
    required: tuple[str, ...]
    optional: dict[str, str]


def topic_needs(names: KafkaSettings) -> dict[str, Needs]:
    redrive = "`redrive` cannot run"
    return {
        names.input_topic: Needs(
            "input", ("Read",), {"DescribeConfigs": "new topics get the default size limit", "Write": redrive}
        ),
        names.output_topic: Needs(
            "output", ("Write",), {"DescribeConfigs": "each oversized record costs two aborted transactions"}
        ),
        names.dead_letter_topic: Needs(
            "dead-letter",
            ("Write",),
            {"DescribeConfigs": "its size limit is a guess", "Read": redrive, "Delete": redrive},
        ),
        names.catalogue_topic: Needs("catalogue", ("Read", "Write"), {}),
        names.journal_topic: Needs(
            "journal", ("Read", "Write"), {"DescribeConfigs": "its retention is not checked", "Delete": "it only grows"}
        ),
        names.edits_topic: Needs("edits", ("Read",), {"Write": "`edit` cannot run", "Delete": "it only grows"}),
    }


def grants_needed(names: KafkaSettings) -> str:
    topics = "; ".join(f"{' and '.join(needs.required)} on {topic}" for topic, needs in topic_needs(names).items())
    return (
        f"Grant {topics} (and Write, for `edit`); Read on groups and Write on transactional ids that begin with "
        f"{names.pipeline_id}. `topicwire check` shows which are missing."
    )
