"""The path from input to output when nothing goes wrong with the service itself."""

import json
import random
import subprocess
import time

import msgpack
import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import OffsetSpec

from tests.command import error_line, topicwire
from tests.schemas import validate
from tests.servers.kafka import java_command
from tests.service.checker import check, check_outcomes, source_of
from tests.service.rig import Sent


def test_each_article_gets_one_assignment_across_a_restart_and_the_metrics_agree(s3_rig):
    rig = s3_rig
    rig.send_articles(1000, unreadable_every=100)
    first = rig.start()
    rig.wait_for_outcomes()
    first.wait_until(lambda: first.metric("articles_total") == 990, "the count of articles")
    first.wait_until(lambda: 'lag_messages{partition="2"} 0.0' in first.get("/metrics")[1], "the lag to be reported")
    assert first.metric("tokens_total") == sum(record["tokens"] for record in rig.records())
    assert first.metric("dead_letters_total") == first.metric("dead_letters_total", reason="invalid_json") == 10
    for stage in ("consume", "parse", "label", "encode", "commit", "snapshot_upload", "recover"):
        assert first.metric("stage_seconds_sum", stage=stage) > 0
    assert first.metric("snapshot_bytes") > 0
    assert 0 < first.metric("unsaved_seconds") <= first.metric("snapshot_age_seconds") < 120
    assert (first.get("/healthz"), first.get("/readyz")) == ((200, "working\n"), (200, "working\n"))
    words = first.metric("vocabulary_words")
    first.stop()
    assert rig.saved_state().operator.vocabulary_size == words
    assert all(json.loads(line)["level"] for line in first.log.splitlines())

    rig.send_articles(1000)
    assert "after replaying 0 messages" in rig.drain(base=()).log
    check(rig)


def test_keys_headers_partitions_and_tombstones_travel_on(rig):
    headers = [("trace", b"abc"), ("Content-Type", b"text/xml"), ("__TypeId__", b"Article"), ("empty", None)]
    rig.producer.produce(rig.input, b'{"text": "oil prices"}', b"story-1", 2, timestamp=86_400_000, headers=headers)
    rig.producer.produce(rig.input, None, b"story-1", 2)
    rig.producer.produce(rig.input, b"plain oil", b"\x00\x01", 1, headers=[(b"na\xffme", b"")])
    rig.producer.produce(rig.input, msgpack.packb({"id": 7, "title": "Oil", "text": "prices"}), None, 0)
    rig.producer.flush()
    rig.drain()
    assert sorted(record["id"] for record in rig.records()) == ["7", "story-1", f"{rig.input}:1:0"]
    record, tombstone = (message for message in rig.received[rig.output] if message.partition() == 2)
    assert (record.key(), record.headers()) == (b"story-1", [("trace", b"abc"), ("empty", None)])
    assert json.loads(record.value())["source"]["timestamp"] == 86_400_000 < record.timestamp()[1]
    assert (tombstone.key(), tombstone.value()) == (b"story-1", None)


@pytest.mark.long
def test_other_partition_counts_follow_javas_partitioner(rig):
    rig.create_topic(rig.output, 5)
    rig.send_articles(60)
    rig.drain()
    check(rig)
    rig.create_topic(f"{rig.name}-java", 5)
    keys = "".join(f"{message.key().decode()}\tx\n" for message in rig.received[rig.output])
    console("ConsoleProducer", rig, f"{rig.name}-java", "--property", "parse.key=true", input=keys)
    shown = ("--property", "print.key=true", "--property", "print.partition=true")
    lines = console(
        "consumer.ConsoleConsumer", rig, f"{rig.name}-java", *shown, "--from-beginning", "--max-messages=60"
    )
    assert set(lines) == {f"Partition:{m.partition()}\t{m.key().decode()}\tx" for m in rig.received[rig.output]}


def console(tool, rig, topic, *options, **arguments):
    command = [*java_command(f"org.apache.kafka.tools.{tool}"), "--bootstrap-server", rig.brokers, "--topic", topic]
    result = subprocess.run([*command, *options], capture_output=True, text=True, timeout=100, check=True, **arguments)
    return result.stdout.splitlines()


@pytest.mark.long
def test_kafkas_console_tools_work_as_both_ends(rig):
    lines = '{"id": "a-1", "title": "Oil prices climb", "text": "Crude rose."}\nPlain words about crude oil\n'
    console("ConsoleProducer", rig, rig.input, input=lines)
    rig.drain()
    options = ("--from-beginning", "--isolation-level=read_committed", "--max-messages=2")
    records = [json.loads(line) for line in console("consumer.ConsoleConsumer", rig, rig.output, *options)]
    assert sorted((record["id"].split(":")[0], bool(record["story"])) for record in records) == [
        ("a-1", True),
        (rig.input, True),
    ]


def test_msgpack_output_with_every_topic_and_the_article(rig):
    rig.send_articles(300)
    rig.drain("--output-format", "msgpack", "--all-topics", "--embed-article")
    rig.read_everything()
    records = [msgpack.unpackb(message.value()) for message in rig.received[rig.output]]
    validate("assignment", records)
    assert {len(record["topics"]) for record in records if record["model"]["articles"] > 200} == {8}
    assert all(record["story"] for record in records)
    assert {json.dumps(record["article"]).encode() for record in records} == {s.value for s in rig.sent.values()}


def test_unreadable_messages_keep_their_bytes_and_gain_a_reason(rig):
    unreadable = {
        b'{"id": 1, "text": "cut sho': "invalid_json",
        b"\x00\x00\x00\x00\x07avro": "not_utf8",
        b"\x83\xa2id": "invalid_msgpack",
        b"[1, 2]": "not_an_article",
        b'{"story_copy": "words"}': "no_text",
    }
    for value in unreadable:
        rig.send(Sent(None, None, b"key", value), headers=[("trace", b"abc")])
        rig.send_articles(2)
    rig.drain()
    check(rig)
    letters = rig.received[rig.dead_letters]
    assert {m.value(): dict(m.headers())["topicwire.reason"].decode() for m in letters} == unreadable
    assert {(m.key(), m.headers()[0]) for m in letters} == {(b"key", ("trace", b"abc"))}


@pytest.mark.long
def test_records_that_the_broker_refuses_become_dead_letters(make_rig):
    rig = make_rig(input_config={"max.message.bytes": "5000000"})
    rig.create_topic(rig.output, 3, {"max.message.bytes": "20000"})
    rig.create_topic(rig.dead_letters, 1, {"max.message.bytes": "100000"})
    rig.send_articles(200)
    sizes = {"fits the dead-letter topic": 30_000, "fits nowhere": 1_000_000}
    for name, size in sizes.items():
        rig.send(rig.next_article(id=name), headers=[("padding", noise(size))])
        rig.send_articles(200)
    # The size of a header is left for the broker to judge.
    rig.send(rig.next_article(id="too many headers"), headers=[("padding", noise(20_000))])
    rig.send_articles(200)
    rig.drain("--embed-article")
    check_outcomes(rig)
    letters = {rig.sent[source_of(message)].id: message for message in rig.received[rig.dead_letters]}
    assert letters.keys() == {*sizes, "too many headers"}
    whole, minimal = (letters[name] for name in sizes)
    assert whole.value() == rig.sent[source_of(whole)].value
    assert (minimal.value(), dict(minimal.headers())["topicwire.reason"]) == (b"", b"undeliverable")

    # They were learned, so a redrive only labels them.
    rig.configure(rig.output, {"max.message.bytes": "5000000"})
    rig.command("redrive")
    rig.drain()
    assert {record["id"] for record in rig.records()} == {sent.id for sent in rig.sent.values()}
    assert rig.saved_state().operator.articles == len(rig.records()) == len(rig.sent)


def noise(size):
    return random.Random(0).randbytes(size).hex()


def test_a_compacted_output_cannot_take_a_record_without_a_key(rig):
    rig.create_topic(rig.output, 3, {"cleanup.policy": "compact"})
    rig.send_articles(10)
    rig.send(rig.next_article()._replace(key=None))
    rig.send_articles(10)
    rig.drain()
    check(rig)
    (letter,) = rig.received[rig.dead_letters]
    assert b"no key" in dict(letter.headers())["topicwire.detail"]


def test_an_output_that_becomes_compacted_refuses_thousands_without_wedging(rig):
    replica = rig.start().wait_for_phase("working")
    rig.configure(rig.output, {"cleanup.policy": "compact"})
    time.sleep(0.5)
    for number in range(3000):
        sent = rig.next_article()
        rig.send(sent._replace(key=None) if number % 10 else sent)
    rig.producer.flush()
    rig.wait_for_outcomes()
    assert 0 < replica.metric("transaction_retries_total") < 30
    replica.stop()
    check(rig)
    assert len(rig.records()) == 300


@pytest.mark.parametrize("trigger", [("--snapshot-seconds", 0.5), ("--snapshot-messages", 5)])
def test_snapshots_come_by_time_or_by_count_and_old_ones_go_with_their_journal(rig, trigger):
    replica = rig.start(*trigger, "--keep-snapshots", 2).wait_for_phase("working")
    for round_number in range(1, 4):
        rig.read_everything()
        rig.send_articles(15)
        replica.wait_for_log(f": {15 * round_number} articles")
    replica.stop()
    oldest, _ = rig.snapshots()
    journal_start = rig.admin.list_offsets({TopicPartition(rig.journal, 0): OffsetSpec.earliest()})
    assert [future.result().offset for future in journal_start.values()] == [int(oldest[7:22])]
    check(rig)


def test_a_service_goes_on_from_a_model_made_from_files_which_may_then_only_read_it(rig):
    label = ("label", "-", "--state", rig.state)
    first = json.loads(topicwire(*label, "--num-topics", 8, input="oil prices\n").stdout)
    rig.send_articles(5)
    rig.drain()
    before = rig.snapshots()
    assert "Add --frozen" in error_line(*label, input="oil prices\n")
    last = json.loads(topicwire(*label, "--frozen", input="oil prices\n").stdout)
    assert {record["model"]["id"] for record in [*rig.records(), last]} == {first["model"]["id"]}
    assert (rig.snapshots(), rig.saved_state().operator.articles) == (before, 6)
