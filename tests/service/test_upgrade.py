"""A pipeline that the earlier release began, and this one carries on."""

import json
import subprocess
from collections import Counter, defaultdict

import pytest

from tests.command import error_line, topicwire
from tests.service.checker import check_outcomes
from tests.service.earlier_release import earlier_launcher
from tests.service.news import EVENTS, is_about
from topicwire.pipeline.state import load
from topicwire.pipeline.store import Store

# Room for two events beside the eight desks.
OPTIONS = ("--num-topics", 12)


@pytest.fixture(scope="module")
def earlier():
    return earlier_launcher()


def journal_versions(rig):
    rig.read_everything()
    return {json.loads(message.value())["version"] for message in rig.received[rig.journal]}


def check_nothing_is_in_a_new_format(rig):
    store = Store(rig.state)
    assert journal_versions(rig) == {1}
    assert all(load(store, stored.name).is_migrated for stored in store.snapshots())


def check_carried_on(rig):
    """Each message has one outcome, from one release or the other, and one model has learned each article once."""
    check_outcomes(rig)
    records, state = rig.assignments(), rig.saved_state()
    assert {"story" in record for record in records} == {False, True}
    assert {record["model"]["id"] for record in records} == {state.lineage}
    assert (state.operator.articles, state.is_migrated) == (len(records), False)


def subjects_by_topic(rig, records):
    """How many articles of each desk or event each topic came first in."""
    subjects = defaultdict(Counter)
    for record in records:
        if record["topics"]:
            sent = rig.sent[record["source"]["partition"], record["source"]["offset"]]
            subjects[record["topics"][0]["id"]][json.loads(sent.value)["desk"]] += 1
    return subjects


def check_ids_keep_their_meanings(rig):
    before = subjects_by_topic(rig, [record for record in rig.assignments() if "story" not in record])
    after = subjects_by_topic(rig, [record for record in rig.assignments() if "story" in record])
    assert after
    for topic in before.keys() & after.keys():
        [(subject, _)] = after[topic].most_common(1)
        assert before[topic][subject] > before[topic].total() / 4, (topic, before[topic], after[topic])


@pytest.mark.parametrize("snapshot", ["trained", pytest.param("blank", marks=pytest.mark.long)])
def test_the_earlier_release_is_killed_mid_stream(make_rig, earlier, snapshot):
    rig = make_rig(partitions=2)
    rig.send_articles(3000)
    if snapshot == "trained":
        rig.drain(*OPTIONS, launcher=earlier)
        oil = next(topic.id for topic in rig.saved_state().operator.topics() if "oil" in topic.words)
        for edit in (("name", str(oil), "Energy"), ("block", "diesel")):
            subprocess.run([*earlier, "edit", *edit, "--state", rig.state], check=True, capture_output=True)
    old = rig.start(*OPTIONS, "--batch-size", 100, launcher=earlier)
    rig.send_event("volcano")
    rig.wait_for_outcomes()
    volcano = {topic for (_, topic), entries in rig.catalogue_history().items() if is_about(entries[-1], "volcano")}
    with rig.trickle():
        rig.wait_for_more()
        old.kill()
    assert rig.saved_state().operator.articles == (3000 if snapshot == "trained" else 0)

    rig.send_event("chess")
    rig.send_event("volcano", first=150)
    assert "It lacks 0 articles" in rig.drain(*OPTIONS).log
    check_carried_on(rig)
    check_ids_keep_their_meanings(rig)
    newest = {topic: entries[-1] for (_, topic), entries in rig.catalogue_history().items()}
    live = {topic: entry for topic, entry in newest.items() if entry["retired"] is None}
    assert volcano
    assert volcano.isdisjoint(live)
    assert all(any(is_about(entry, event) for entry in live.values()) for event in EVENTS)
    if snapshot == "trained":
        assert live[oil]["label"] == "Energy"
        assert "diesel" not in rig.saved_state().operator.export().words


def test_a_rolling_upgrade_with_a_standby(rig, earlier):
    rig.send_articles(2000)
    with rig.trickle(10):
        old_leader = rig.start("--snapshot-seconds", 1, launcher=earlier).wait_for_log("Saved snapshot")
        old_standby = rig.start(launcher=earlier).wait_for_phase("standby")
        standby = rig.start().wait_for_phase("standby")
        old_standby.stop()
        standby.wait_until(lambda: standby.metric("model_articles") > 2000, "it to follow the earlier journal")
        check_nothing_is_in_a_new_format(rig)
        old_leader.stop()
        standby.wait_until(lambda: standby.metric("articles_total") > 500, "its output")
        assert "Upgrade topicwire" in rig.start(launcher=earlier).wait_for_exit(1).log
    rig.finish()
    check_carried_on(rig)
    check_ids_keep_their_meanings(rig)


@pytest.mark.long
def test_a_rolling_upgrade_of_workers_and_then_their_learner(rig, earlier):
    learn, label = ("--role", "learn", "--snapshot-seconds", 1), ("--role", "label")
    rig.send_articles(2000)
    with rig.trickle(10):
        old_learner, old_worker = rig.start(*learn, launcher=earlier), rig.start(*label, launcher=earlier)
        rig.wait_for_outcomes(2000)
        worker, learner = rig.start(*label).wait_for_phase("working"), rig.start(*learn).wait_for_phase("standby")
        old_worker.stop()
        worker.wait_until(lambda: worker.metric("articles_total") > 200, "labels from an earlier snapshot")
        check_nothing_is_in_a_new_format(rig)
        old_learner.stop()
        worker.wait_until(lambda: worker.metric("live_stories"), "a snapshot with stories")
        rig.wait_for_more(200)
    articles = sum(sent.text is not None for sent in rig.sent.values())
    learner.wait_until(lambda: learner.metric("model_articles") >= articles, "the learner to catch up")
    rig.finish()
    check_carried_on(rig)
    check_ids_keep_their_meanings(rig)


@pytest.mark.long
def test_commands_write_no_new_format_until_a_replica_of_this_release_has_led(rig, earlier):
    rig.send_articles(600)
    rig.drain(launcher=earlier)
    rig.send_articles(30)
    rig.command("skip", 0, 205)
    rig.sent[0, 205] = rig.sent[0, 205]._replace(text=None)
    rig.command("rollback", rig.snapshots()[-1])
    assert "waits in Kafka" in error_line("edit", "name", 0, "First", "--state", rig.state)
    check_nothing_is_in_a_new_format(rig)
    rig.drain(launcher=earlier)

    # After a clean stop there is nothing to replay, and no topic retires.
    before = {topic.id: topic.label for topic in rig.saved_state().operator.topics()}
    assert "not the one in the journal" not in rig.drain().log
    topicwire("edit", "pin", 0, "--state", rig.state)
    assert {topic.id: topic.label for topic in rig.saved_state().operator.topics()} == before | {0: "First"}
    rig.send_articles(30)
    rig.drain()
    check_carried_on(rig)
