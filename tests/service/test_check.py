"""`topicwire check`, which tells what `run` would meet, and changes nothing."""

import json
import time
from contextlib import closing
from pathlib import Path

import pytest
from obstore.store import from_url

from tests import serializers
from tests.command import topicwire
from tests.servers.process import free_port
from tests.servers.registry import SmallRegistry
from tests.service.checker import check
from tests.service.rig import Sent

DAY_MS = 24 * 3600 * 1000


def findings(*options):
    """The exit code, and for each subject its last verdict, text and remedy as one line."""
    result = topicwire("check", "--json", *options, check=False)
    found = [json.loads(line) for line in result.stdout.splitlines()]
    return result.returncode, {item["subject"]: "{verdict}: {text} {remedy}".format(**item) for item in found}


def failed(found):
    return [subject for subject, line in found.items() if line.startswith("failed")]


def test_a_new_pipeline_is_described_and_nothing_is_made(make_rig):
    rig, now = make_rig(input_config={"retention.ms": str(30 * DAY_MS)}), int(time.time() * 1000)
    # An archive that lies before the week that counts, and then 100 a day for four days.
    for age in [20 * DAY_MS] * 300 + [number * DAY_MS // 100 for number in range(400, 0, -1)]:
        rig.producer.produce(rig.input, rig.next_article().value, timestamp=now - age)
    rig.send(rig.next_article(id="x\x1b[2J", title="[red]Oil\u202e rises\x07", published="2026-03-02T10:00+01:00"))
    rig.send(Sent(None, None, None, b'{"id": "a-9", "deleted": true}'))
    rig.send(Sent(None, None, b"gone", None))
    rig.send(Sent(None, None, None, b'{"broken\x1b'))
    rig.producer.flush()
    shown = topicwire("check", *rig.options, "--half-life", 1000).stdout
    for expected in (
        r"x\x1b[2J",
        r"[red]Oil\u202e rises\x07",
        "a tombstone",
        "a deletion of a-9",
        "a dead letter (invalid_json)",
    ):
        assert expected in shown
    assert 'title from title: "' in shown
    assert ("date: 2026-03-02 09:00 UTC" in shown, "no date" in shown) == (True, True)
    assert shown.replace("\n", "").isprintable()
    assert "1,000 articles is about 9.9 days, at 101 messages a day" in shown
    assert "keeps input for 30 days" in shown
    assert "left out by --filter" in topicwire("check", *rig.options, "--filter", "id=none").stdout
    assert [topic for topic in rig.admin.list_topics(timeout=10).topics if rig.name in topic] == [rig.input]
    assert not [group for group in rig.admin.list_consumer_groups().result().valid if rig.name in group.group_id]
    assert not Path(rig.state).exists()


@pytest.mark.long
def test_a_running_service_is_not_disturbed_and_its_store_is_recognised(s3_rig):
    rig = s3_rig
    with rig.trickle():
        leader = rig.start()
        rig.wait_for_more()
        code, found = findings(*rig.options)
        rig.wait_for_more()
    assert (code, leader.metric("recoveries_total"), leader.metric("transaction_retries_total")) == (0, 0, 0)
    assert found["model"].startswith(f"ok: `run` would go on with model {rig.saved_state().lineage}")
    assert found["journal topic"].startswith("ok")
    assert found["half-life"].startswith("unverified")
    rig.finish()
    check(rig)
    stored = from_url(rig.state, client_options={"allow_http": True}).list().collect()
    assert [item["path"] for item in stored] == rig.snapshots()
    assert "has history" in findings(*rig.options, "--state", rig.folder / "empty")[1]["model"]
    assert "belongs to the pipeline" in findings(*rig.options, "--output-topic", f"{rig.name}-other")[1]["model"]


def test_one_run_shows_every_problem_with_its_remedy(make_rig):
    rig = make_rig(input_config={"retention.ms": "200000"})
    rig.create_topic(rig.journal)
    rig.create_topic(rig.catalogue)
    rig.send_articles(10)
    (rig.folder / "file").touch()
    code, found = findings(*rig.options, "--state", rig.folder / "file/x", "--text-field", "story", "--num-topics", 1)
    assert (code, failed(found)) == (1, ["journal topic", "store", "model", "reading", "retention"])
    assert "--add-config cleanup.policy=compact" in found["catalogue topic"]
    assert "--add-config retention.ms=" in found["retention"]
    code, found = findings(*rig.options, "--brokers", f"127.0.0.1:{free_port()}")
    assert (code, failed(found), found["store"][:2]) == (1, ["brokers"], "ok")


def test_a_feed_with_schemas(rig):
    with closing(SmallRegistry()) as registry:
        value, _ = serializers.writer(registry.url, "avro")({"id": "a-1", "title": "Oil rises", "text": "Again."})
        rig.send(Sent(None, None, None, value))
        rig.producer.flush()
        assert "--schema-registry" in findings(*rig.options)[1]["reading"]
        code, found = findings(*rig.options, "--schema-registry", registry.url)
        assert (code, "Oil rises" in found["message 0:0"]) == (0, True)
        code, found = findings(*rig.options, "--schema-registry", f"{registry.url}/wrong")
        assert (code, failed(found), found["reading"][:10]) == (1, ["registry"], "unverified")
