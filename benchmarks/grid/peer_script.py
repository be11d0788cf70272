"""What a peer's user would write in place of `topicwire label`: a file of articles in, records on standard output."""

import sys

import msgspec

from benchmarks.grid.peers import new_peer
from benchmarks.grid.peers.peer import as_records, tokenizer
from benchmarks.grid.task import Task


def main() -> None:
    task = Task.given()
    peer, words, articles = new_peer(task), tokenizer(task.input), task.input.records(task.input.articles)
    weights = peer.process(peer.prepare([words(article["text"]) for article in articles]))
    records = as_records([article["id"] for article in articles], weights)
    sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(records))


if __name__ == "__main__":
    main()
