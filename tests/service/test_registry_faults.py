"""The service on a feed with schemas, while the registry fails."""

import json
import os
import re
from contextlib import closing

import pytest

from tests import serializers
from tests.command import topicwire
from tests.servers.registry import SmallRegistry
from tests.service.checker import check, check_outcomes
from tests.service.rig import Sent


@pytest.fixture
def registry(monkeypatch):
    with closing(SmallRegistry()) as server:
        monkeypatch.setenv("TOPICWIRE_SCHEMA_REGISTRY", server.url.replace("://", "://me:made-up@"))
        yield server


def encoded(rig, registry, kind, count, **options):
    """Each call registers a schema that no replica has seen."""
    write, messages = serializers.writer(registry.url, kind, **options), []
    for sent in (rig.next_article() for _ in range(count)):
        value, headers = write({name: json.loads(sent.value)[name] for name in ("id", "title", "text")})
        messages.append((sent._replace(value=value), headers))
    return messages


def send(rig, messages):
    for sent, headers in messages:
        rig.send(sent, headers=headers)
    rig.producer.flush()


@pytest.mark.long
def test_an_outage_is_waited_out_and_a_replay_leaves_out_what_was_a_dead_letter(rig, registry):
    first, second = encoded(rig, registry, "avro", 60), encoded(rig, registry, "protobuf", 60, id_in_header=True)
    early = [(sent._replace(text=None), headers) for sent, headers in encoded(rig, registry, "json", 3)]
    registered_late = registry.schemas.pop()
    send(rig, first + early)
    leader = rig.start()
    rig.wait_for_outcomes()

    registry.fault = (503, {"error_code": 50301, "message": "Busy"})
    send(rig, second)
    # By then its session of 2 s would have run out.
    leader.wait_until(lambda: leader.metric("registry_failures_total") >= 5, "several attempts")
    assert (leader.get("/readyz"), leader.get("/healthz")[0], rig.outcomes) == ((503, "waiting\n"), 200, 63)
    assert "HTTP 503" in leader.log
    registry.fault = None
    rig.wait_for_outcomes()
    assert (leader.get("/readyz")[0], leader.metric("recoveries_total")) == (200, 0)

    leader.kill()
    registry.schemas.append(registered_late)
    third = encoded(rig, registry, "json", 30)
    successor = rig.start().wait_for_log("after replaying").wait_for_phase("working")
    registry.fault = "stall"
    send(rig, third)
    assert "Stopped cleanly" in successor.wait_for_phase("waiting").stop().log
    registry.fault = None
    rig.drain()
    check(rig)
    assert [dict(item.headers())["topicwire.reason"] for item in rig.received[rig.dead_letters]] == [
        b"invalid_schema_data"
    ] * 3
    assert not any(message.headers() for message in rig.received[rig.output])
    assert not any("made-up" in replica.log for replica in rig.replicas)


def test_redrive_undoes_no_takedown_that_has_a_schema(make_rig, registry):
    rig = make_rig(partitions=1)
    fields = [{"name": "id", "type": "string"}, {"name": "deleted", "type": "boolean"}]
    event = serializers.writer(registry.url, "avro", json.dumps({"type": "record", "name": "Event", "fields": fields}))
    for name in ("kept", "taken down"):
        rig.send(Sent(None, None, name.encode(), json.dumps({"id": name, "copy": "oil prices"}).encode()))
    rig.send(Sent(None, None, b"kept", b"\0junk that is a dead letter too"))
    rig.send(Sent(None, None, b"taken down", event({"id": "taken down", "deleted": True})[0]))
    rig.producer.flush()
    rig.drain()
    unaware = {name: value for name, value in os.environ.items() if name != "TOPICWIRE_SCHEMA_REGISTRY"}
    said = topicwire("redrive", *rig.kafka_options, env=unaware).stderr
    assert re.search("--schema-registry.*Moved 2 .*kept 1, and dropped 0", said, re.DOTALL)
    assert re.search("Moved 0 .*kept 0, and dropped 1", rig.command("redrive").stderr)
    rig.drain("--text-field", "copy")
    assert [(record["id"], "deleted" in record) for record in rig.records()] == [("taken down", True), ("kept", False)]


@pytest.mark.parametrize("scaled_out", [False, pytest.param(True, marks=pytest.mark.long)])
def test_a_skip_ends_the_wait_for_a_schema(make_rig, registry, scaled_out):
    rig = make_rig(partitions=1)
    rig.send_articles(5)
    if scaled_out:
        rig.start("--role", "learn")
    replica = rig.start(*(("--role", "label") if scaled_out else ()))
    rig.wait_for_outcomes()
    ((sent, headers),) = encoded(rig, registry, "avro", 1)
    registry.fault = (503, {"error_code": 50301, "message": "Busy"})
    send(rig, [(sent._replace(text=None), headers)])
    rig.send_articles(5)
    replica.wait_for_phase("waiting")
    rig.command("skip", 0, 5)
    rig.wait_for_outcomes()
    (letter,) = rig.received[rig.dead_letters]
    assert (len(rig.records()), dict(letter.headers())["topicwire.reason"]) == (10, b"skipped")


@pytest.mark.long
def test_a_worker_that_waits_until_it_is_out_of_its_group_doubles_nothing(rig, registry, monkeypatch):
    monkeypatch.setenv("TOPICWIRE_KAFKA_CONSUMER_MAX_POLL_INTERVAL_MS", "3000")
    rig.send_articles(50)
    rig.start("--role", "learn", "--snapshot-seconds", 1)
    with closing(SmallRegistry()) as failing:
        messages = encoded(rig, registry, "avro", 30)
        failing.schemas, failing.fault = registry.schemas, "stall"
        held = rig.start("--role", "label", "--schema-registry", failing.url)
        rig.wait_for_outcomes()
        send(rig, messages)
        held.wait_for_phase("waiting")
        rig.start("--role", "label")
        rig.wait_for_outcomes()
        failing.fault = None
        held.wait_until(lambda: held.metric("recoveries_total"), "its commit to be refused").wait_for_phase("working")
        rig.finish()
    check_outcomes(rig)
