"""Edits on their way through Kafka and the journal."""

import json
import signal
from pathlib import Path

import pytest

from tests.command import error_line, topicwire
from tests.service.checker import check, check_outcomes
from tests.service.news import printed_words, words_of
from topicwire.operators.edits import Hide, Name, Pin, Resize


def edit(rig, *arguments):
    return topicwire("edit", *arguments, "--state", rig.state)


def topic_with(word, rig):
    return next(topic.id for topic in rig.saved_state().operator.topics() if word in topic.words)


def labels_of_next(rig, count=200):
    """Each topic's labels in the records of articles that are sent from now on."""
    rig.wait_for_outcomes()
    seen = len(rig.records())
    rig.send_articles(count)
    rig.wait_for_outcomes()
    labels = {}
    for topic in (topic for record in rig.records()[seen:] for topic in record["topics"]):
        labels.setdefault(topic["id"], set()).add(topic["label"])
    return labels


@pytest.fixture
def rig(rig):
    rig.send_articles(700)
    rig.drain()
    return rig


def test_a_running_service_is_edited_without_a_pause(rig):
    oil, goal = topic_with("oil", rig), topic_with("goal", rig)
    replica = rig.start().wait_for_phase("working")
    edit(rig, "name", oil, "Energy")
    topicwire("edit", "hide", goal, *rig.options)
    assert "no topic 99. Nothing has changed" in error_line("edit", "merge", oil, 99, "--state", rig.state)
    assert "Energy" in edit(rig, "list").stdout
    labels = labels_of_next(rig)
    assert (labels[oil], goal in labels) == ({"Energy"}, False)
    assert (replica.metric("edits_total"), replica.metric("recoveries_total")) == (2, 0)
    rig.finish()
    check(rig)
    newest = {topic: entries[-1] for (_, topic), entries in rig.catalogue_history().items()}
    assert (newest[oil]["label"], newest[goal]["hidden"]) == ("Energy", True)


@pytest.mark.long
def test_a_run_of_edits_leaves_older_snapshots_to_roll_back_to(rig):
    before = rig.snapshots()
    replica = rig.start("--keep-snapshots", 5).wait_for_phase("working")
    for topic in range(6):
        rig.request_edits(Pin(topic))
        replica.wait_until(lambda saves=topic + 1: replica.log.count("Saved snapshot") == saves, "its snapshot")
    replica.stop()
    assert len(rig.snapshots()) == 5
    assert before[0] in rig.snapshots()


@pytest.mark.long
def test_a_stopped_service_is_edited_at_once(rig):
    oil = topic_with("oil", rig)
    rig.producer.produce(rig.edits, b"\xff not an edit")
    rig.request_edits(Pin(0), lineage="0ther")
    rig.request_edits(Resize(10_000_000))
    edit(rig, "name", oil, "Energy")
    assert "Energy" in edit(rig, "list").stdout
    assert "no topic 99" in error_line("edit", "pin", 99, "--state", rig.state)
    assert "--output-topic is" in error_line("edit", "pin", 0, "--state", rig.state, "--output-topic", "other")
    edit(rig, "resize", 9)
    rig.send_articles(100)
    rig.drain("--num-topics", 9)
    check(rig)
    refusals = [answer["refusal"] for answer in rig.journal_entries("edited")]
    assert [bool(refusal) for refusal in refusals] == [True, True, True, False, True, False]
    assert "the leader can spare" in refusals[2]


def test_an_edit_waits_for_a_crashed_service_and_comes_before_its_next_article(rig):
    oil = topic_with("oil", rig)
    replica = rig.start("--failover-seconds", 1)
    labels_of_next(rig, 10)
    replica.kill()
    rig.wait_for_empty_election()
    assert "waits in Kafka" in error_line("edit", "name", oil, "Energy", "--state", rig.state)
    rig.send_articles(100)
    rig.drain()
    check(rig)
    later = [topic for record in rig.records()[710:] for topic in record["topics"]]
    assert {topic["label"] for topic in later if topic["id"] == oil} == {"Energy"}


def test_an_edit_is_made_once_whichever_step_is_killed(rig):
    for topic, point in enumerate(["after:edit:1", "before:commit:2", "after:commit:2", "before:upload:1"]):
        rig.request_edits(Name(topic, f"Name {topic}"), Hide(topic), Hide(topic, on=False))
        rig.send_articles(20)
        rig.start("--failover-seconds", 1, sabotage=f"kill:{point}").wait_for_exit(-signal.SIGKILL)
    rig.drain()
    check(rig)
    assert [answer["edits"][0]["topic"] for answer in rig.journal_entries("edited")] == [0, 1, 2, 3]


@pytest.mark.long
def test_a_replay_with_a_hidden_topic_is_exact_under_other_output_options(rig):
    replica = rig.start("--all-topics", "--failover-seconds", 1).wait_for_phase("working")
    edit(rig, "hide", topic_with("oil", rig))
    labels_of_next(rig)
    replica.kill()
    log = rig.drain().log
    assert "after replaying 200 messages" in log
    assert "not the one in the journal" not in log


def test_a_block_outlasts_a_rollback_and_reaches_old_catalogue_entries(rig):
    oil, (*_, before) = topic_with("oil", rig), rig.snapshots()
    forgotten = {"model": "0ddba11", "id": 7, "label": "oil gas", "words": ["oil", "gas"], "share": 0, "born": 0}
    rig.producer.produce(rig.catalogue, json.dumps(forgotten), "0ddba11:7")
    rig.producer.flush()
    replica = rig.start().wait_for_phase("working")
    edit(rig, "block", "oil")
    edit(rig, "pin", oil)
    edit(rig, "resize", 12)
    rig.command("rollback", before)
    replica.wait_for_log("not the one in the journal")
    assert oil in labels_of_next(rig)
    assert not any("oil" in printed_words(record) for record in rig.records()[700:])
    rig.finish()
    check_outcomes(rig)
    topicwire("prune", "--state", rig.state)
    operator = rig.saved_state().operator
    assert (operator.options.num_topics, [topic.id for topic in operator.topics() if topic.pinned]) == (8, [oil])
    assert "oil" not in operator.export().words
    assert not any(b"\xa3oil" in path.read_bytes() for path in Path(rig.state).iterdir())
    newest = [entries[-1] for entries in rig.catalogue_history().values()]
    assert not any("oil" in (*entry["words"], *words_of(entry["label"])) for entry in newest)
    assert rig.catalogue_history()["0ddba11", 7][-1]["label"] == "gas"
    assert '"oil"' not in json.dumps(rig.journal_entries("edited"))


@pytest.mark.long
def test_edits_reach_label_workers_though_the_learner_dies_before_its_snapshot(rig):
    oil, goal, bank, court = (topic_with(word, rig) for word in ("oil", "goal", "bank", "court"))
    learner = rig.start("--role", "learn", "--failover-seconds", 1, sabotage="kill:before:upload:1")
    workers = [rig.start("--role", "label") for _ in range(2)]
    for replica in (learner, *workers):
        replica.wait_for_phase("working")
    rig.request_edits(Name(oil, "Energy"), Hide(goal))
    learner.wait_for_exit(-signal.SIGKILL)
    rig.start("--role", "learn").wait_for_phase("working")
    edit(rig, "merge", bank, court)
    edit(rig, "resize", 9)
    newest = rig.snapshots()[-1]
    for worker in workers:
        worker.wait_for_log(f"Now labelling with snapshot {newest}")
    labels = labels_of_next(rig, 100)
    assert (labels[oil], goal in labels, bank in labels, court in labels) == ({"Energy"}, False, False, True)
    rig.finish()
    check_outcomes(rig)


@pytest.mark.long
def test_a_worker_waits_rather_than_use_a_snapshot_from_before_a_block(rig):
    rig.drain("--role", "learn")
    edit(rig, "block", "oil")
    newest = Path(rig.state) / rig.snapshots()[-1]
    newest.write_bytes(newest.read_bytes()[:-9])
    rig.send_articles(100)
    worker = rig.start("--role", "label").wait_for_log("Waiting for a replica")
    assert rig.outcomes == 700
    rig.start("--role", "learn")
    worker.wait_for_phase("working")
    rig.finish()
    assert not any("oil" in printed_words(record) for record in rig.records()[700:])
