"""Routes assignments to desks by their first topic, and prints one JSON line for each decision."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import click
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, TopicPartition

Json = dict[str, Any]
_PATIENCE_SECONDS = 30


class Catalogue:
    """The whole catalogue topic, kept up to date. A topic's key is MODEL:ID."""

    def __init__(self, config: Json, catalogue_topic: str) -> None:
        self._entries: dict[str, Json] = {}
        self._consumer = Consumer(config | {"enable.auto.commit": False, "enable.partition.eof": True})
        listing = self._consumer.list_topics(catalogue_topic, _PATIENCE_SECONDS).topics[catalogue_topic]
        if listing.error:
            raise click.ClickException(f"{catalogue_topic}: {listing.error.str()}")
        self._unfinished: set[int | None] = set(listing.partitions)
        self._consumer.assign([TopicPartition(catalogue_topic, p, OFFSET_BEGINNING) for p in listing.partitions])
        while self._unfinished:
            self._read(1)

    def current(self, key: str) -> Json:
        """The entry of the topic's heir. It is committed with the first record that uses it, but may arrive later."""
        while self._read(0):
            pass
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (entry := self._entries.get(self.heir(key))) is None:
            if time.monotonic() > deadline:
                raise click.ClickException(f"the catalogue has no entry {self.heir(key)}")
            self._read(0.1)
        return entry

    def heir(self, key: str) -> str:
        """The topic that now has this one's words: itself, or its successor, which may have retired in turn."""
        seen = set()
        while key not in seen and (entry := self._entries.get(key)) and entry["successor"] is not None:
            seen.add(key)
            key = f"{entry['model']}:{entry['successor']}"
        return key

    def close(self) -> None:
        self._consumer.close()

    def _read(self, seconds: float) -> bool:
        message = self._consumer.poll(seconds)
        if message is None:
            return False
        if error := message.error():
            if error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)
            self._unfinished.discard(message.partition())
        elif (key := message.key()) and (value := message.value()):
            self._entries[key.decode()] = json.loads(value)
        return True


def decide(message: Message, catalogue: Catalogue, routes: list[tuple[str, str]]) -> Json:
    key, value = message.key(), message.value()
    decision: Json = {"key": None if key is None else key.decode(errors="backslashreplace")}
    # A takedown has no topics, so every desk must hear of it. A tombstone has only its key.
    if value is None:
        return decision | {"action": "remove"}
    record = json.loads(value)
    decision["id"] = record["id"]
    if record.get("deleted"):
        return decision | {"action": "remove"}
    decision["story"] = record.get("story")
    # No topic explains many an article, above all the first reports of something new. Its story may still name it.
    if not record["topics"]:
        return decision | {"action": "route", "desks": []}

    entry = catalogue.current(f"{record['model']['id']}:{record['topics'][0]['id']}")
    if entry.get("hidden"):
        return decision | {"action": "route", "desks": []}
    topic = f"{entry['model']}:{entry['id']}"
    desks = sorted({desk for desk, wanted in routes if catalogue.heir(wanted) == topic})
    return decision | {"action": "route", "desks": desks, "topic": topic, "label": entry["label"]}


def messages(consumer: Consumer) -> Iterator[Message]:
    """Each offset is stored once its message has been dealt with, so a crash may repeat one but loses none."""
    while True:
        if (message := consumer.poll(0.5)) is not None:
            if error := message.error():
                raise KafkaException(error)
            yield message
            consumer.store_offsets(message)


@click.command(help=__doc__)
@click.option("--brokers", required=True)
@click.option("--output-topic", required=True, help="topicwire's output topic.")
@click.option("--group", default="desks", show_default=True)
@click.option("--route", "routes", nargs=2, multiple=True, metavar="DESK MODEL:ID")
def main(brokers: str, output_topic: str, group: str, routes: list[tuple[str, str]]) -> None:
    # librdkafka's default, but not Java's. Without it, aborted transactions show up as duplicates.
    config = {"bootstrap.servers": brokers, "group.id": group, "isolation.level": "read_committed"}
    with (
        suppress(KeyboardInterrupt),
        closing(Catalogue(config, f"{output_topic}-catalogue")) as catalogue,
        closing(Consumer(config | {"auto.offset.reset": "earliest", "enable.auto.offset.store": False})) as consumer,
    ):
        consumer.subscribe([output_topic])
        for message in messages(consumer):
            print(json.dumps(decide(message, catalogue, routes)), flush=True)


if __name__ == "__main__":
    main()
