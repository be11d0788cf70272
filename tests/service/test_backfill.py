"""The manual's recipe for starting from an archive."""

import json
import re
import shlex
import signal
import time
import zlib
from collections import Counter
from pathlib import Path

import msgspec
import pytest

from tests.command import error_line, topicwire
from tests.service.checker import check_catalogue
from tests.service.news import printed_words
from tests.service.rig import NUM_TOPICS, Sent
from topicwire.operators.edits import Block
from topicwire.pipeline.settings import ModelSettings
from topicwire.pipeline.state import new_state, save_plain
from topicwire.pipeline.store import Store

RECIPE = re.search(
    r"## Backfill\n\n```sh\n(.*?)```", (Path(__file__).parents[2] / "docs/fitting.md").read_text(), re.S
)[1]


def write_archive(rig, articles, name="archive.jsonl"):
    (rig.folder / name).write_bytes(b"".join(sent.value + b"\n" for sent in articles))
    return rig.folder / name


def send(rig, articles):
    for sent in articles:
        rig.send(sent, partition=zlib.crc32(sent.key) % rig.partitions)
    rig.producer.flush()


def start_from(rig, archive):
    topicwire("label", archive, "--state", rig.state, "--num-topics", NUM_TOPICS)


def test_the_recipe_gives_each_article_one_assignment_and_learns_it_once(rig):
    articles = [rig.next_article() for _ in range(1500)]
    write_archive(rig, articles[:1000])
    send(rig, articles[700:1300])
    settings = {"brokers": rig.brokers, "input-topic": rig.input, "output-topic": rig.output, "state": rig.state}
    settings |= {"num-topics": NUM_TOPICS, "until-idle": 0.2, "failover-seconds": 2}
    (rig.folder / "news.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    fit, backfill, run = (shlex.split(line, comments=True)[1:] for line in RECIPE.splitlines())
    topicwire(*fit, cwd=rig.folder)
    fitted = rig.saved_state()
    topicwire(*backfill, cwd=rig.folder)
    send(rig, articles[1300:])
    topicwire(*run, cwd=rig.folder)

    records = {record["id"]: record for record in rig.records()}
    assert Counter(record["id"] for record in rig.records()) == Counter(sent.id for sent in articles)
    assert not any(record.get("repeat") for record in records.values())
    assert rig.saved_state().operator.articles == len(articles)
    expected = fitted.operator.infer([sent.text for sent in articles[:1000]])
    labels = [[records[sent.id]["topics"], records[sent.id]["story"]] for sent in articles[:1000]]
    assert labels == msgspec.to_builtins([[item.topics, item.story] for item in expected])
    assert all(topics for topics, _ in labels)
    assert {record["model"]["id"] for record in records.values()} == {fitted.lineage}
    check_catalogue(rig)
    assert "already run" in error_line(*backfill, cwd=rig.folder)


@pytest.mark.long
def test_a_backfill_that_is_killed_goes_on_where_it_was(rig):
    articles = [rig.next_article() for _ in range(11_000)]
    archive = write_archive(rig, articles[:10_500])
    start_from(rig, archive)
    # The archive's articles are not all at the start of the input.
    send(rig, articles[10_000::2] + articles[10_001::2])

    def backfill(point=None, file=archive):
        options = (file, "--batch-size", 200, "--failover-seconds", 1)
        return rig.start(*options, command="backfill", sabotage=point and f"kill:{point}")

    backfill("before:commit:4").wait_for_exit(-signal.SIGKILL)
    rig.request_edits(Block(rig.saved_state().operator.digest("oil")))
    assert "backfill is unfinished" in rig.start("--failover-seconds", 1).wait_for_exit(1).log
    assert "same files" in backfill(file=write_archive(rig, articles[1:10_500], "other.jsonl")).wait_for_exit(1).log
    for point in ("after:commit:3", "after:offsets:3", "after:commit:5"):
        backfill(point).wait_for_exit(-signal.SIGKILL)
    assert "not the one in the journal" not in backfill().wait_for_exit().log
    rig.drain()
    assert Counter(record["id"] for record in rig.records()) == Counter(sent.id for sent in articles)
    assert rig.saved_state().operator.articles == len(articles)
    with_oil = {record["id"] for record in rig.records() if "oil" in printed_words(record)}
    assert with_oil
    assert with_oil <= {sent.id for sent in articles[:5000]}


def test_revisions_and_deletions_around_the_archive_end_on_the_right_record(rig):
    ids = ["superseded", "revised", "deleted", "republished", "by key"]
    archived = [rig.next_article(id=identifier) for identifier in ids]
    archive = write_archive(rig, [*archived, Sent(None, None, None, b"{broken")])
    start_from(rig, write_archive(rig, archived, "sound.jsonl"))
    tombstones = [Sent(None, None, identifier.encode(), None) for identifier in ids[2:4]]
    by_key = archived[4]._replace(value=archived[4].value.replace(b'"id": "by key", ', b""))
    send(
        rig, [rig.next_article(id=ids[0]), *archived[:4], by_key, rig.next_article(id=ids[1]), *tombstones, archived[3]]
    )
    assert "1 lines of the archive got no record" in rig.start(archive, command="backfill").wait_for_exit(1).log
    rig.drain()
    rig.read_everything()
    heard = {identifier: [] for identifier in ids}
    for message in sorted(rig.received[rig.output], key=lambda message: message.timestamp()):
        source = message.value() and json.loads(message.value())["source"]
        heard[message.key().decode()].append(source and ("file" if "file" in source else "input"))
    assert heard == {
        "superseded": ["file"],
        "revised": ["file", "input"],
        "deleted": ["file", None],
        "republished": ["file", None, "input"],
        "by key": ["file"],
    }
    assert all(message.partition() == zlib.crc32(message.key()) % 3 for message in rig.received[rig.output])


def test_versions_in_different_partitions_are_ordered_by_time(rig):
    older, archived, newer = (rig.next_article(id="story") for _ in range(3))
    archive = write_archive(rig, [archived])
    start_from(rig, archive)
    for timestamp, (partition, sent) in enumerate([(2, older), (1, archived), (0, newer)], int(time.time() * 1000)):
        rig.producer.produce(rig.input, sent.value, partition=partition, timestamp=timestamp)
    rig.producer.flush()
    rig.start(archive, command="backfill").wait_for_exit()
    assert sorted(record["source"].get("partition", -1) for record in rig.records()) == [-1, 0]


@pytest.mark.parametrize(("file", "remedy"), [("-", "not a pipe"), (__file__, "`topicwire fit` first")])
def test_a_backfill_needs_files_and_a_model(rig, file, remedy):
    assert remedy in error_line("backfill", file, *rig.options, input="")


def test_a_model_without_a_word_is_refused_and_left_as_it_was(rig):
    Path(rig.state).mkdir()
    save_plain(Store(rig.state), new_state(ModelSettings(num_topics=NUM_TOPICS)))
    assert "`topicwire fit` first" in error_line("backfill", __file__, *rig.options)
    assert rig.saved_state().checkpoint is None
