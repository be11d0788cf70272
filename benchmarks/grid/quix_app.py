"""What a Quix Streams user would write in place of `topicwire run`. Its output is exactly once; its model is not."""

import sys
from typing import Any

from quixstreams import Application  # type: ignore[import-not-found]

from benchmarks.grid.peers import new_peer
from benchmarks.grid.peers.peer import as_records, tokenizer
from benchmarks.grid.task import Task


def main() -> None:
    task, (brokers, input_topic, output_topic, group) = Task.given(), sys.argv[2:]
    peer, words = new_peer(task), tokenizer(task.input)

    def label(article: dict[str, Any]) -> dict[str, Any]:
        return as_records([article["id"]], peer.process(peer.prepare([words(article["text"])])))[0]

    app = Application(
        brokers,
        consumer_group=group,
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        # As many in a transaction as topicwire and the bare loop have.
        commit_every=10_000,
        consumer_extra_config={"fetch.queue.backoff.ms": 10},
        producer_extra_config={"compression.type": "lz4"},
        state_dir=f"{task.folder}/{group}",
    )
    app.dataframe(app.topic(input_topic)).apply(label).to_topic(app.topic(output_topic))
    app.run()


if __name__ == "__main__":
    main()
