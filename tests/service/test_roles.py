"""One learner and several label workers."""

import time
from collections import Counter, defaultdict

import msgspec
import pytest

from tests.service.checker import check_outcomes
from topicwire.pipeline.state import load
from topicwire.pipeline.store import Store

LEARN = ("--role", "learn", "--snapshot-seconds", 1)
LABEL = ("--role", "label")


def finish(rig, learner):
    rig.wait_for_outcomes()
    articles = sum(sent.text is not None for sent in rig.sent.values())
    learner.wait_until(lambda: learner.metric("model_articles") >= articles, "the learner to catch up")
    rig.finish()
    check_outcomes(rig)
    assert rig.saved_state().operator.articles == articles


def check_labels_against_snapshots(rig):
    """Every record is what one of the learner's snapshots gives for that article."""
    store, by_model = Store(rig.state), defaultdict(list)
    for record in rig.assignments():
        by_model[record["model"]["id"], record["model"]["articles"]].append(record)
    assert len({lineage for lineage, _ in by_model}) == 1 < len(by_model)
    for stored in store.snapshots():
        state = load(store, stored.name)
        records = by_model.pop((state.lineage, state.operator.articles), [])
        sent = [rig.sent[record["source"]["partition"], record["source"]["offset"]] for record in records]
        inferred = state.operator.infer([item.text for item in sent], times=[item.timestamp / 1000 for item in sent])
        expected = msgspec.to_builtins([[item.topics, item.story] for item in inferred])
        assert [[record["topics"], record["story"]] for record in records] == expected
    assert not by_model


@pytest.mark.timeout(3600)
def test_workers_and_learners_are_killed_and_added_at_random(make_rig, rng, long_run):
    rig, done = make_rig(partitions=6), Counter()
    with rig.trickle():
        learner = rig.start(*LEARN)
        workers = [rig.start(*LABEL) for _ in range(3)]
        actions = ["kill worker", "stop worker", "kill learner", "kill worker"] * (15 if long_run else 1)
        rng.shuffle(actions)
        for action in actions:
            rig.wait_for_more(rng.randrange(100, 1500))
            if action == "kill learner":
                learner.kill()
                learner = rig.start(*LEARN)
            else:
                worker = workers.pop(rng.randrange(3)).wait_for_phase("working")
                worker.kill() if action == "kill worker" else worker.stop()
                time.sleep(rng.uniform(0, 1))
                workers.append(rig.start(*LABEL))
            done[action] += 1
    finish(rig, learner)
    check_labels_against_snapshots(rig)
    print(f"\n{dict(done)} over {len(rig.sent):,} messages")


@pytest.mark.parametrize("point", ["before:offsets:3", pytest.param("after:offsets:3", marks=pytest.mark.long)])
def test_a_frozen_worker_wakes_after_its_partitions_have_moved(rig, point):
    with rig.trickle():
        learner = rig.start(*LEARN)
        zombie = rig.start(*LABEL, sabotage=f"freeze:{point}")
        zombie.wait_until(lambda: zombie.frozen, "the freeze")
        rig.start(*LABEL).wait_for_phase("working")
        time.sleep(3)
        zombie.thaw()
        zombie.wait_until(lambda: zombie.log.count("Labelling input partitions") > 1, "its return to the group")
        rig.wait_for_more(500)
    finish(rig, learner)


@pytest.mark.long
def test_moving_to_the_roles_and_back_hands_the_offsets_over(rig):
    with rig.trickle():
        plain = rig.start().wait_for_phase("working")
        worker = rig.start(*LABEL).wait_for_phase("waiting")
        learner = rig.start(*LEARN, "--snapshot-seconds", 600).wait_for_phase("standby")
        rig.wait_for_more()
        plain.stop()
        worker.wait_until(lambda: worker.metric("articles_total") > 500, "the worker to label")
        # The learner dies with learning unsaved, and the worker is left running.
        plain = rig.start().wait_for_phase("standby")
        learner.kill()
        plain.wait_until(lambda: plain.metric("articles_total") > 500, "the plain leader to label")
        worker.wait_until(lambda: worker.get("/readyz") == (503, "waiting\n"), "the worker to step aside")
    finish(rig, plain)


def test_a_learner_that_ran_ahead_does_not_make_a_plain_leader_learn_twice(rig):
    rig.send_articles(300)
    rig.drain(*LEARN)
    rig.send_articles(30)
    finish(rig, rig.start())


def test_a_learner_that_is_outrun_samples_and_the_workers_still_label_everything(rig):
    rig.send_articles(3000)
    learner = rig.start(*LEARN, "--max-learner-lag", 500, "--batch-size", 100)
    rig.start(*LABEL)
    rig.wait_for_outcomes()
    learner.wait_until(
        lambda: learner.metric("model_articles") + learner.metric("unlearned_articles_total", cause="sampling") == 3000,
        "every article to be learned or counted",
    )
    assert learner.metric("unlearned_articles_total") > 1000
    rig.finish()
    check_outcomes(rig)


def test_workers_read_partitions_that_are_added(rig):
    rig.send_articles(60)
    learner, _ = rig.start(*LEARN), rig.start(*LABEL)
    rig.wait_for_outcomes()
    rig.add_partitions(5)
    rig.send_articles(100)
    finish(rig, learner)


def test_workers_whose_offsets_have_expired_wait_rather_than_repeat(rig):
    rig.send_articles(60)
    rig.drain(*LEARN)
    rig.drain(*LABEL)
    rig.admin.delete_consumer_groups([rig.group])[rig.group].result()
    rig.start(*LABEL).wait_for_log("kafka-consumer-groups.sh --reset-offsets").stop()
    check_outcomes(rig)


@pytest.mark.long
def test_a_recreated_input_is_handed_over_once_even_if_the_learner_crashes(rig):
    rig.send_articles(300)
    rig.drain(*LEARN)
    rig.drain(*LABEL)
    rig.recreate_input()
    rig.send_articles(30)
    for _ in range(2):
        learner = rig.start("--role", "learn")
        learner.wait_until(lambda learner=learner: learner.metric("articles_total") == 30, "the new articles")
        rig.drain(*LABEL)
        learner.kill()
    assert len(rig.records()) == 330
