"""Replicas that die, freeze or compete."""

import json
import random
import signal
import time
from contextlib import closing

import pytest

from tests.servers.kafka import LocalKafka
from tests.service.checker import check
from topicwire.operators.edits import Block, Hide, Merge, Name, Pin, Resize
from topicwire.pipeline.threads import Periodic

OFTEN = ("--snapshot-messages", 200, "--batch-size", 60)


def random_editor(rig, rng):
    """Each call asks for one edit, of a topic that was live at the last entry of the catalogue."""
    state = rig.saved_state()
    digests = [state.operator.digest(word) for word in ("oil", "goal", "bank", "court")]

    def request():
        entries = {entry["id"]: entry for entry in (json.loads(m.value()) for m in list(rig.received[rig.catalogue]))}
        live = [topic for topic, entry in entries.items() if entry["retired"] is None]
        first, second = rng.choices(live or [0], k=2)
        on, name = rng.random() < 0.6, f"Name {rng.randrange(100)}"
        marks = [Name(first, name if on else None), Pin(first, on), Hide(first, on), Block(rng.choice(digests), on)]
        rig.request_edits(rng.choice([*marks, Merge(first, second), Resize(rng.randint(6, 20))]), lineage=state.lineage)

    return request


@pytest.mark.timeout(3600)
def test_kills_and_edits_at_random_moments(s3_rig, rng, long_run):
    rig, kills = s3_rig, 200 if long_run else 8
    options = ("--snapshot-seconds", 1.5, "--keep-snapshots", 5, "--batch-size", 300, "--failover-seconds", 1)
    rig.send_articles(100)
    rig.drain()
    with rig.trickle(40), closing(Periodic(random_editor(rig, random.Random(rng.random())), 0.5)) as editor:
        for _ in range(kills):
            replica = rig.start(*options)
            # Most die at work, and the rest somewhere between start-up and the end of recovery.
            if rng.random() < 0.75:
                replica.wait_for_log("Leading model")
                time.sleep(rng.uniform(0, 1))
            else:
                time.sleep(rng.uniform(0.3, 1.8))
            assert replica.running, replica.log
            replica.kill()
    editor.check()
    rig.drain()
    check(rig)
    answers = rig.journal_entries("edited")
    assert [answer["request"]["offset"] for answer in answers] == list(range(rig.end_of(rig.edits)))
    made = sum(not answer["refusal"] for answer in answers)
    assert made > kills / 2
    print(f"\n{kills} kills and {made} edits over {len(rig.sent):,} messages")


@pytest.mark.parametrize(
    "points",
    [
        pytest.param(
            ["after:fence:1", "before:commit:1", "before:upload:1", "after:upload:1"],
            id="first start",
            marks=pytest.mark.long,
        ),
        pytest.param(["after:learn:2", "after:produce:40", "before:offsets:3", "after:offsets:3"], id="transaction"),
        pytest.param(["before:commit:4", "after:commit:4"], id="commit"),
        pytest.param(
            ["before:upload:2", "after:upload:2", "after:prune:3", "after:trim:3"],
            id="snapshot",
            marks=pytest.mark.long,
        ),
        pytest.param(
            ["after:commit:5", "after:load:1", "after:replay:2", "after:fence:1", "after:commit:1"], id="recovery"
        ),
    ],
)
def test_a_kill_at_each_step(s3_rig, points):
    rig, pruning = s3_rig, ("--keep-snapshots", 4, "--snapshot-seconds", 0.5)
    with rig.trickle(10):
        for point in points:
            rig.start(*OFTEN, *pruning, "--failover-seconds", 1, sabotage=f"kill:{point}").wait_for_exit(
                -signal.SIGKILL
            )
    rig.drain()
    check(rig)


@pytest.mark.parametrize(
    ("breakage", "exit_code", "complaint"),
    [
        ("split_transaction", -signal.SIGKILL, "inputs were doubled"),
        ("hasty_journal", 0, "inputs were lost"),
        ("forgetful_journal", 0, "records differ"),
    ],
)
def test_the_checker_catches_a_broken_protocol(rig, breakage, exit_code, complaint):
    rig.send_articles(200)
    rig.start("--until-idle", 0.2, sabotage=breakage).wait_for_exit(exit_code)
    rig.drain()
    with pytest.raises(AssertionError, match=complaint):
        check(rig)


def test_a_record_that_was_acknowledged_but_never_written_is_sent_again(rig):
    rig.send_articles(30)
    assert "without an offset" in rig.drain(sabotage="phantom_delivery").log
    check(rig)


def test_the_checker_catches_an_article_learned_twice(rig):
    rig.send_articles(20)
    rig.drain()
    check(rig)
    state = rig.saved_state()
    state.operator.process([rig.sent[0, 0].text + " again"])
    (rig.folder / "state" / str(state.name)).write_bytes(state.to_bytes())
    with pytest.raises(AssertionError, match="learned each article once"):
        check(rig)


@pytest.mark.parametrize(
    "point",
    [
        "before:commit:6",
        pytest.param("after:learn:4", marks=pytest.mark.long),
        pytest.param("before:upload:2", marks=pytest.mark.long),
        pytest.param("before:fence:1", marks=pytest.mark.long),
    ],
)
def test_a_frozen_leader_wakes_after_its_replacement_has_started(rig, point):
    with rig.trickle(10):
        zombie = rig.start(*OFTEN, sabotage=f"freeze:{point}")
        zombie.wait_until(lambda: zombie.frozen, "the freeze")
        rig.start(*OFTEN).wait_for_phase("working")
        rig.wait_for_more()
        zombie.thaw()
        zombie.wait_for_log("Starting over")
        rig.wait_for_more(500)
    rig.finish()
    check(rig)


@pytest.mark.parametrize("point", ["before:offsets:3", pytest.param("after:commit:4", marks=pytest.mark.long)])
def test_a_call_to_kafka_that_never_returns_is_left_behind(rig, point):
    with rig.trickle(5):
        replica = rig.start(sabotage=f"hang:{point}")
        replica.wait_until(lambda: replica.metric("stalled_seconds", stage="commit"), "the stall to show")
        lag = replica.metric("lag_messages")
        replica.wait_until(lambda: replica.metric("lag_messages") > lag, "the lag to keep growing")
        assert replica.metric("stalled_seconds", stage="commit")
        replica.wait_for_log("outcome is unknown")
    rig.finish()
    check(rig)


@pytest.mark.long
def test_of_two_copies_started_at_once_one_leads(rig):
    with rig.trickle():
        copies = [rig.start(*OFTEN), rig.start(*OFTEN)]
        for copy in copies:
            copy.wait_until(lambda copy=copy: copy.get("/readyz")[0] == 200, "readiness")
        rig.wait_for_more(500)
    assert sorted(copy.get("/readyz")[1] for copy in copies) == ["standby\n", "working\n"]
    for copy in copies:
        copy.wait_until(lambda copy=copy: "oil" in copy.get("/?content")[1], "its report to show what was learned")
    rig.finish()
    check(rig)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_standby_takes_over_without_the_store(s3_rig, s3, ending):
    rig = s3_rig
    with rig.trickle():
        leader = rig.start().wait_for_phase("working")
        standby = rig.start().wait_for_phase("standby")
        rig.wait_for_more()
        s3.freeze()
        try:
            leader.popen.send_signal(ending)
            standby.wait_until(lambda: standby.metric("articles_total"), "its first output")
        finally:
            s3.thaw()
        leader.wait_for_exit(0 if ending == signal.SIGTERM else -ending)
    rig.finish()
    check(rig)


def test_the_broker_is_killed_and_restarted(make_rig, tmp_path, rng, long_run):
    broker = LocalKafka(tmp_path / "kafka").start()
    try:
        rig = make_rig(broker.address)
        replica = rig.start(*OFTEN, "--failover-seconds", 10)
        with rig.trickle(10):
            for _ in range(5 if long_run else 1):
                rig.wait_for_more(rng.randrange(100, 1000))
                broker.kill()
                replica.wait_until(lambda: not replica.metric("brokers_up"), "the outage to show")
                assert (replica.get("/healthz")[0], replica.get("/readyz")[0]) == (200, 503)
                broker.start()
            rig.wait_for_more(1000)
        rig.finish()
        check(rig)
    finally:
        broker.kill()
