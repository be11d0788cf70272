"""Plays both neighbours of the service: the producer of articles and the consumer of assignments."""

import json
import logging
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from rich.live import Live

from topicwire.pipeline.assigning import revision_ids
from topicwire.pipeline.demo.board import ROWS, Board
from topicwire.pipeline.demo.broker import EmbeddedCluster
from topicwire.pipeline.demo.sample import generate_articles
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.kafka.polling import poll_arrivals
from topicwire.pipeline.logs import log, printable
from topicwire.pipeline.printing import print_table
from topicwire.pipeline.reading.articles import Reason, Unreadable
from topicwire.pipeline.reading.dates import time_of
from topicwire.pipeline.reading.files import FileReader
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.status import Phase
from topicwire.pipeline.service.supervisor import supervise
from topicwire.pipeline.settings import FieldSettings, ModelSettings, RecordSettings, ServiceSettings
from topicwire.pipeline.state import prepare_kernels, require_newest
from topicwire.pipeline.store import Store
from topicwire.pipeline.views import print_topics

_SAMPLE_ARTICLES = 3000
# The embedded broker silently drops all but the last 5 MiB of a partition, so little may be under way at once.
_MAX_UNANSWERED_MESSAGES = 2000
_MAX_UNANSWERED_BYTES = 2 << 20
_MAX_KEY_BYTES = 500
_TOO_LONG = Unreadable(Reason.OVER_LIMIT, "it is too long for the embedded broker, though not for `topicwire label`")


class _Message(NamedTuple):
    key: bytes | None
    value: bytes
    headline: str


def run_demo(file: str | None, model: ModelSettings, fields: FieldSettings) -> None:
    reader = FileReader([] if file is None else [file], fields)
    messages: Iterator[_Message]
    if file is None:
        if fields.filter:
            raise UserError("--filter has no file to choose from", "Give `demo` a file, or leave the option out.")
        messages = (
            _Message(None, msgspec.json.encode(item), item["title"]) for item in generate_articles(_SAMPLE_ARTICLES)
        )
    else:
        messages, fields = _messages_from(reader), FieldSettings()
    prepare_kernels()
    log.info("Streaming %s through an embedded Kafka broker.", file or "generated news")
    log.setLevel(logging.WARNING)
    board = Board()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        context = Context(EmbeddedCluster(), Store(folder), model, fields, RecordSettings(), ServiceSettings())
        neighbours = pool.submit(_feed_and_watch, context, messages, board)
        try:
            supervise(context)
        finally:
            context.stop.set()
        neighbours.result()
        if not board.assignments:
            raise UserError(
                "no article was labelled", "Give JSON, CSV or text files of articles, and check the options."
            )
        topics = require_newest(context.store).operator.topics(8)
    dead_letters = board.dead_letters + reader.failed
    print(f"Labelled {board.assignments:,} articles, with {dead_letters:,} dead letters.\n")
    print_topics(topics, limit=ROWS)
    if story := board.newest_story():
        print_table(story)
    print(f"\nThe last record on the output topic:\n{printable(board.last_record.decode())}")


def _messages_from(reader: FileReader) -> Iterator[_Message]:
    """Read here rather than by the service, so that a bad line is reported by its number in the file."""
    for chunk in reader.chunks():
        for line, article in chunk.articles:
            # The service would take a row number for a revision's id. In the key it only names the record.
            identifier = article.id if revision_ids([article]) == [article.id] else None
            date = datetime.fromtimestamp(seconds, UTC).isoformat() if (seconds := time_of(article)) else None
            fields = {"id": identifier, "date": date, "text": article.text}
            value = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
            key = (article.id or f"{chunk.file}:{line}").encode(errors="replace")[:_MAX_KEY_BYTES]
            if len(value) > _MAX_UNANSWERED_BYTES:
                reader.report(chunk.file, line, _TOO_LONG)
            else:
                yield _Message(key, value, article.text.partition("\n")[0])


def _feed_and_watch(context: Context, messages: Iterator[_Message], board: Board) -> None:
    live = Live(auto_refresh=False, transient=True)
    try:
        with closing(_consumer_of_outcomes(context)) as consumer:
            if sys.stdout.isatty():
                live.start()
            for _ in _feed(context, messages, board, paced=live.is_started):
                for message in poll_arrivals(consumer, _MAX_UNANSWERED_MESSAGES, 0.02).messages():
                    if message.topic() == context.cluster.settings.output_topic:
                        board.add(message.value() or b"")
                    else:
                        board.dead_letters += 1
                if live.is_started:
                    live.update(board.render(), refresh=True)
                    time.sleep(0.05)
    finally:
        live.stop()
        context.stop.set()


def _consumer_of_outcomes(context: Context) -> Consumer:
    cluster, names = context.cluster, context.cluster.settings
    consumer = cluster.consumer({"fetch.wait.max.ms": 10})
    consumer.assign(
        [
            TopicPartition(topic, partition, OFFSET_BEGINNING)
            for topic in (names.output_topic, names.dead_letter_topic)
            if (shape := cluster.describe(topic))
            for partition in range(shape.partitions)
        ]
    )
    return consumer


def _feed(context: Context, messages: Iterator[_Message], board: Board, *, paced: bool) -> Iterator[None]:
    """Send a little on each turn, until every message has its outcome."""
    producer = context.cluster.producer({"message.max.bytes": 2 * _MAX_UNANSWERED_BYTES})
    unanswered: deque[int] = deque()
    sent, upcoming = 0, next(messages, None)
    while (upcoming is not None or unanswered) and not context.stop.is_set():
        if context.status.phase is Phase.RECOVERING:
            raise UserError("the service was interrupted, and the embedded broker cannot replay", "Run it again.")
        answered = board.assignments + board.dead_letters
        while len(unanswered) > sent - answered:
            unanswered.popleft()
        # Slowly at first on a terminal, so that the eye can follow the topics and stories as they form.
        allowed = min(_MAX_UNANSWERED_MESSAGES, 10 + answered // 50) if paced else _MAX_UNANSWERED_MESSAGES
        room = _MAX_UNANSWERED_BYTES - sum(unanswered)
        while upcoming is not None and len(unanswered) < allowed and len(upcoming.value) <= room:
            key, value, headline = upcoming
            board.expect(sent, headline)
            producer.produce(context.cluster.settings.input_topic, value, key, partition=0)
            unanswered.append(len(value))
            sent, room, upcoming = sent + 1, room - len(value), next(messages, None)
        producer.flush()
        yield
