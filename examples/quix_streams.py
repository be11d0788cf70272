"""Learns and labels inside a Quix Streams application. Run one instance: each has a model of its own."""

import secrets
from pathlib import Path
from typing import Any

import click
import msgspec
from quixstreams import Application

from topicwire.operators import TopicOperator


@click.command(help=__doc__)
@click.option("--brokers", required=True)
@click.option("--input-topic", required=True, help="JSON articles with id, title and text, keyed by id.")
@click.option("--output-topic", required=True)
@click.option("--model", type=click.Path(dir_okay=False, path_type=Path), required=True, help="Saved on a clean stop.")
@click.option("--until-idle", type=float, default=0, metavar="SECONDS", help="Stop once quiet for this long.")
def main(brokers: str, input_topic: str, output_topic: str, model: Path, until_idle: float) -> None:
    operator = TopicOperator.from_bytes(model.read_bytes()) if model.exists() else TopicOperator()
    # The model is no part of Quix's checkpoint. After a crash it goes back to the file, and may issue an id again for
    # another topic or story, so each run names itself in its records.
    run = secrets.token_hex(4)

    def label(article: dict[str, Any] | None, key: bytes | None, milliseconds: int, _headers: object) -> bytes | None:
        if article is None:
            operator.delete([key.decode(errors="replace")] if key else [])
            return None
        text = f"{article.get('title') or ''}\n{article.get('text') or ''}"
        [assignment] = operator.process([text], ids=[str(article["id"])], times=[milliseconds / 1000])
        record = {"id": article["id"], "topics": assignment.topics, "story": assignment.story, "run": run}
        return msgspec.json.encode(record)

    app = Application(
        brokers,
        consumer_group=f"{output_topic}-labeller",
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
    )
    # As bytes, since Quix's JSON serializer would write a tombstone as the text null.
    output = app.topic(output_topic, value_serializer="bytes")
    app.dataframe(app.topic(input_topic)).apply(label, metadata=True).to_topic(output)
    app.run(timeout=until_idle, collect=False)

    # By way of another name, so that a crash leaves the old file whole.
    unfinished = model.with_name(f"{model.name}.new")
    unfinished.write_bytes(operator.to_bytes())
    unfinished.replace(model)


if __name__ == "__main__":
    main()
