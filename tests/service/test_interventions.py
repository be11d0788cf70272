"""An operator's commands, on a service that is running and on one that is not."""

import json
import re
import time
from datetime import UTC, datetime

import pytest

from tests.command import error_line
from tests.service.checker import check, check_outcomes, source_of
from tests.service.rig import Sent


def test_seeking_back_labels_again_without_learning_again(rig):
    rig.send_articles(30)
    early = set(rig.sent)
    time.sleep(0.05)
    moment = datetime.now(UTC).isoformat()
    rig.send_articles(60)
    late = rig.sent.keys() - early
    replica = rig.start()
    rig.wait_for_outcomes()
    rig.command("seek", moment)
    rig.wait_for_outcomes(150)
    rig.command("seek", "earliest")
    rig.send_articles(9)
    rig.wait_for_outcomes(249)
    replica.kill()
    assert "has no effect" not in rig.drain().log
    check(rig, twice=[*late, *late, *early])


@pytest.mark.long
def test_seeking_to_the_latest_passes_over_the_backlog(rig):
    rig.drain()
    rig.send_articles(30)
    backlog = set(rig.sent)
    rig.command("seek", "latest")
    rig.send_articles(30)
    rig.drain()
    check(rig, without=backlog)
    # What was passed over is still learned, once, if it is read after all.
    later = rig.sent.keys() - backlog
    for _ in range(2):
        rig.command("seek", "earliest")
        rig.drain("--batch-size", 7)
    check(rig, twice=[*backlog, *later, *later])


def test_a_skipped_message_becomes_a_dead_letter_unread(rig):
    rig.drain()
    rig.send_articles(30)
    rig.command("skip", 1, 4)
    rig.sent[1, 4] = rig.sent[1, 4]._replace(text=None)
    replica = rig.start()
    rig.wait_for_outcomes()
    replica.kill()
    rig.drain()
    check(rig)
    (letter,) = rig.received[rig.dead_letters]
    assert (source_of(letter), dict(letter.headers())["topicwire.reason"]) == ((1, 4), b"skipped")


def test_a_rollback_forgets_later_learning_and_repeats_no_output(rig):
    rig.send_articles(100)
    rig.drain()
    good = rig.saved_state()
    rig.send_articles(70)
    leader = rig.start()
    rig.wait_for_outcomes()
    rig.command("rollback", good.name)
    leader.wait_until(lambda: leader.metric("unlearned_articles_total") == 70, "the loss to be counted")
    leader.wait_for_phase("working")
    assert rig.saved_state().operator.to_bytes() == good.operator.to_bytes()
    rig.send_articles(30)
    rig.wait_for_outcomes()
    leader.kill()
    assert "not the one in the journal" not in rig.drain().log
    check_outcomes(rig)
    assert rig.saved_state().operator.articles == 130


def test_redrive_sends_each_dead_letter_through_once_more(rig):
    for number in range(20):
        rig.send(Sent(None, None, b"key", json.dumps({"id": number, "copy": f"oil prices {number}"}).encode()))
    rig.send(Sent(None, None, b"key", b"{hopeless"))
    rig.producer.flush()
    rig.drain()
    for expected in (21, 1):
        assert f"Moved {expected} dead letters" in rig.command("redrive").stderr
        assert "Moved 0 dead letters" in rig.command("redrive").stderr
        rig.drain("--text-field", "copy")
    assert sorted(int(record["id"]) for record in rig.records()) == list(range(20))
    assert rig.saved_state().operator.articles == 20


@pytest.mark.parametrize(("policy", "returned"), [("delete", ["kept", "revised"]), ("compact", ["kept"])])
def test_redrive_undoes_no_takedown_and_replaces_no_newer_value(make_rig, policy, returned):
    rig = make_rig(partitions=1, input_config={"cleanup.policy": policy})
    for name in ("kept", "revised", "taken down"):
        rig.send(Sent(None, None, name.encode(), json.dumps({"id": name, "copy": "oil prices"}).encode()))
    rig.send(rig.next_article(id="revision")._replace(key=b"revised"))
    rig.send(Sent(None, None, b"taken down", None))
    rig.producer.flush()
    rig.drain()
    assert f"dropped {3 - len(returned)}" in rig.command("redrive").stderr
    rig.drain("--text-field", "copy")
    assert [record["id"] for record in rig.records()] == ["revision", *returned]


def send_event(rig, partition, key=None, **fields):
    """Each has a later timestamp than the last."""
    time.sleep(0.005)
    rig.send(Sent(None, None, key, json.dumps(fields).encode()), partition)
    rig.producer.flush()


@pytest.mark.long
def test_redrive_matches_takedowns_by_id_on_a_feed_without_keys(make_rig):
    rig = make_rig(partitions=3)
    send_event(rig, 2, ref="published again", deleted=True)
    for name in ("published again", "deleted here", "deleted where no letter is", "deleted before a letter"):
        send_event(rig, 0, ref=name, copy="oil prices")
    for partition, name in enumerate(("deleted here", "deleted before a letter", "deleted where no letter is")):
        send_event(rig, partition, ref=name, deleted=True)
    send_event(rig, 1, ref="kept", copy="oil prices")
    rig.drain("--id-field", "ref")
    assert re.search("--id-field.*Moved 1 .*kept 4, and dropped 0", rig.command("redrive").stderr, re.DOTALL)
    assert re.search("Moved 1 .*kept 0, and dropped 3", rig.command("redrive", "--id-field", "ref").stderr)
    rig.drain("--id-field", "ref", "--text-field", "copy")
    assert sorted(record["id"] for record in rig.records() if "deleted" not in record) == ["kept", "published again"]


def test_redrive_drops_no_article_that_only_shares_its_key_with_a_deleted_one(make_rig):
    rig = make_rig(partitions=1)
    for name in ("kept", "deleted"):
        send_event(rig, 0, b"city desk", id=name, copy="oil prices")
    send_event(rig, 0, b"city desk", id="deleted", deleted=True)
    rig.drain()
    assert re.search("--id-field.*Moved 0 .*kept 1, and dropped 1", rig.command("redrive").stderr, re.DOTALL)
    assert re.search("Moved 1 .*kept 0, and dropped 0", rig.command("redrive", "--id-field", "id").stderr)


@pytest.mark.long
def test_impossible_commands_are_refused_and_change_nothing(rig):
    assert "does not exist" in error_line("seek", "earliest", *rig.kafka_options)
    rig.send_articles(30)
    replica = rig.start()
    rig.wait_for_outcomes()
    assert "has no time zone" in error_line("seek", "2026-03-02T09:00", *rig.kafka_options)
    assert "is not a time" in error_line("seek", "yesterday", *rig.kafka_options)
    assert "past that message" in error_line("skip", 0, 3, *rig.kafka_options)
    assert "has no offset 3 in partition 7" in error_line("skip", 7, 3, *rig.kafka_options)
    assert "has no snapshot of that name" in error_line("rollback", "x", *rig.options)
    assert "a replica of this pipeline is running" in error_line("adopt", *rig.options)
    assert "Starting over" not in replica.stop().log
    assert "already belong together" in error_line("adopt", *rig.options)
    check(rig)
