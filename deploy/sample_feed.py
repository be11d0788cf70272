"""Sends invented news to Kafka at a steady rate, without end. One subject after another has a spell in the news."""

import itertools
import json
import random
import secrets
import signal
import sys
import time
from collections.abc import Iterator

import click
from confluent_kafka import Producer

from topicwire.pipeline.demo.desks import DESKS
from topicwire.pipeline.demo.sample import generate_articles

_CHANCE_OUT_OF_THE_NEWS = 0.2


def news(articles_in_a_spell: int, seed: int) -> Iterator[dict[str, str]]:
    rng = random.Random(seed)
    # An id that came again after a restart would pass for a revision.
    articles = (article | {"id": f"{article['id']}-{seed}"} for article in generate_articles(sys.maxsize, seed))
    for desk in itertools.cycle(DESKS):
        sent = 0
        while sent < articles_in_a_spell:
            article = next(articles)
            if article["desk"] == desk or rng.random() < _CHANCE_OUT_OF_THE_NEWS:
                sent += 1
                yield article


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--brokers", required=True)
@click.option("--input-topic", required=True)
@click.option("--rate", type=click.FloatRange(0, min_open=True), default=10, help="Articles a second.")
@click.option("--spell", type=click.IntRange(1), default=2400, help="Articles until the next subject's turn.")
@click.option("--seed", type=int, default=lambda: secrets.randbits(32), show_default="random")
def main(brokers: str, input_topic: str, rate: float, spell: int, seed: int) -> None:
    # A container's first process ignores SIGTERM unless it has a handler.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    producer = Producer({"bootstrap.servers": brokers})
    due = time.monotonic()
    try:
        for article in news(spell, seed):
            producer.produce(input_topic, json.dumps(article), article["id"])
            producer.poll(0)
            # After a pause, such as a laptop's sleep, it makes up for a second at most.
            due = max(due + 1 / rate, time.monotonic() - 1)
            time.sleep(max(0, due - time.monotonic()))
    finally:
        producer.flush(5)


if __name__ == "__main__":
    main()
