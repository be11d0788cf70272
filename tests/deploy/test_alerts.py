"""promtool plays three hours of each fault, and of each healthy state, and exactly the right alerts must fire."""

import json
from typing import NamedTuple

import pytest

from tests.servers.prometheus import CONFIG, RULES, alerts, promtool

MINUTES = 180
WORKING = 'topicwire_phase{phase="working"}'
ARTICLES, DEAD_LETTERS = "topicwire_articles_total", 'topicwire_dead_letters_total{reason="no_text"}'
LAG, STARTED = 'topicwire_lag_messages{partition="0"}', "process_start_time_seconds"
LOST, RESETS = "topicwire_lost_offsets_total", 'topicwire_input_resets_total{cause="recreated"}'
UNLEARNED, SAMPLED = (f'topicwire_unlearned_articles_total{{cause="{cause}"}}' for cause in ("recovery", "sampling"))
RETRIES, RECOVERIES = 'topicwire_transaction_retries_total{error="_TIMED_OUT"}', "topicwire_recoveries_total"
STORE, REGISTRY = "topicwire_store_failures_total", "topicwire_registry_failures_total"
DAMAGED = "topicwire_damaged_snapshots_total"
LOSSES = LOST, RESETS, UNLEARNED, DAMAGED
OIL, CUP = (f'topicwire_topic_articles_total{{topic="{topic}"}}' for topic in (0, 1))
EFFECTIVE, LEARNED = "topicwire_effective_topics", "topicwire_model_articles"
LIVE, BIRTHS, STORIES = "topicwire_live_topics", "topicwire_topic_births_total", "topicwire_stories_begun_total"
WITHOUT_TOPIC, REPEATS = "topicwire_articles_without_topic_total", "topicwire_repeats_total"


def steady(value):
    return lambda _: value


def rising(each_minute, since=0):
    return lambda minute: each_minute * max(0, minute - since)


def changing(before, at, after):
    return lambda minute: before if minute < at else after


def replica(role="both", changes=(), *, born=0, gone=MINUTES + 1, up_when_gone=0):
    """A healthy replica with some changes, as functions of the minute. None is no sample."""
    series = {
        f'topicwire_role{{role="{role}"}}': steady(1),
        WORKING: steady(1),
        STARTED: steady(60 * born or -86_400),
        ARTICLES: rising(600),
        LAG: steady(20),
        EFFECTIVE: steady(80),
        LEARNED: steady(1_000_000),
        LIVE: steady(100),
        "topicwire_brokers_up": steady(1),
        "topicwire_unsaved_seconds": lambda minute: 60 * (minute % 5),
        **dict.fromkeys(
            (DEAD_LETTERS, REPEATS, BIRTHS, WITHOUT_TOPIC, STORIES, *LOSSES, SAMPLED, RETRIES, RECOVERIES, STORE),
            steady(0),
        ),
        **dict(changes),
    }
    values = {name: [at(m) if born <= m < gone else None for m in range(MINUTES + 1)] for name, at in series.items()}
    return values | {"up": [None if m < born else 1 if m < gone else up_when_gone for m in range(MINUTES + 1)]}


def leader(changes, **life):
    return replica("both", changes, **life)


def standby(role="both", **life):
    return replica(role, {WORKING: steady(0), ARTICLES: steady(0), EFFECTIVE: steady(0), LAG: rising(1000)}, **life)


class Case(NamedTuple):
    """What fires at the end. With nothing, nothing may have fired at any time."""

    firing: str
    replicas: list
    other_pipeline: tuple = ()


CASES = {
    "a leader and a standby": Case("", [replica(), standby()]),
    "scaled out": Case("", [replica("learn"), standby("learn"), replica("label"), replica("label")]),
    "idle": Case("", [leader({ARTICLES: steady(9), "topicwire_unsaved_seconds": steady(0)})]),
    "new and idle": Case("", [leader({ARTICLES: steady(0), EFFECTIVE: steady(0), LEARNED: steady(0)}, born=2)]),
    "two topics": Case("", [leader({LIVE: steady(2), EFFECTIVE: steady(1.6), OIL: rising(600)})]),
    "real news": Case("", [leader({WITHOUT_TOPIC: rising(150), STORIES: rising(540)})]),
    "a young model": Case(
        "", [leader({ARTICLES: rising(20), LEARNED: rising(20), WITHOUT_TOPIC: rising(12), BIRTHS: rising(1)})]
    ),
    "births on a busy feed": Case("", [leader({BIRTHS: rising(2)})]),
    "a few births on a slow feed": Case("", [leader({ARTICLES: rising(1), BIRTHS: changing(0, 90, 5)})]),
    "a big story": Case("", [leader({OIL: rising(400), CUP: rising(200)})]),
    "a trickle on one topic": Case("", [leader({OIL: rising(1)})]),
    "a failover": Case(
        "", [replica(gone=60, up_when_gone=None), leader({WORKING: changing(0, 62, 1), RECOVERIES: changing(0, 61, 1)})]
    ),
    "a backfill": Case("", [leader({LAG: lambda minute: 10**8 - 10**5 * minute})]),
    "a learner's backlog": Case("", [replica("learn", {LAG: rising(1000)}), replica("label")]),
    "passing faults": Case("", [leader(dict.fromkeys((RETRIES, STORE, REGISTRY, SAMPLED), changing(0, 90, 3)))]),
    "a few dead letters": Case("", [leader({DEAD_LETTERS: rising(3)})]),
    "a few dead letters and a rollout": Case(
        "",
        [leader({DEAD_LETTERS: rising(3)}, gone=90, up_when_gone=None), leader({ARTICLES: rising(600, 90)}, born=90)],
    ),
    "one dead letter on a silent feed": Case("", [leader({ARTICLES: steady(0), DEAD_LETTERS: changing(0, 90, 1)})]),
    "old losses": Case("", [leader(dict.fromkeys(LOSSES, steady(7)))]),
    "never deployed": Case("Absent", []),
    "all down": Case("Absent", [replica(gone=160), standby(gone=160)]),
    "one pipeline of two is gone": Case("Absent", [replica(gone=30, up_when_gone=None)], (replica(),)),
    "the standby is down": Case("ReplicaDown", [replica(), standby(gone=160)]),
    "the standby never started": Case("ReplicaDown", [replica(), standby(gone=0)]),
    "a crash loop": Case("Restarting", [leader({STARTED: lambda minute: 60 * (minute - minute % 5)})]),
    "nobody takes over": Case("NotLabelling", [standby()], (replica(),)),
    "a learner alone": Case("NotLabelling", [replica("learn")]),
    "workers alone": Case("NotLearning", [replica("label"), standby("learn")]),
    "Kafka is down": Case("KafkaUnreachable", [leader({"topicwire_brokers_up": changing(1, 175, 0)})]),
    "a stall": Case("Stalled", [leader({'topicwire_stalled_seconds{stage="label"}': rising(60, since=176)})]),
    "too slow": Case("FallingBehind", [leader({LAG: rising(1000, since=120)})]),
    "access is denied": Case("TransactionsFailing", [leader({RETRIES: rising(6, since=165)})]),
    "fenced again and again": Case("RecoveringOften", [leader({RECOVERIES: rising(1, since=170)})]),
    "the registry is down": Case("RegistryFailing", [leader({REGISTRY: rising(6, since=170)})]),
    "the store is down": Case(
        "StoreFailing SnapshotOverdue",
        [leader({STORE: rising(6, since=140), "topicwire_unsaved_seconds": rising(60, since=135)})],
    ),
    "some dead letters": Case("DeadLetters", [leader({DEAD_LETTERS: rising(30)})]),
    "a learner does not dilute dead letters": Case(
        "DeadLetters", [replica("learn"), replica("label", {DEAD_LETTERS: rising(9)})]
    ),
    "the feed changes shape": Case(
        "NearlyAllDeadLettered",
        [leader({ARTICLES: lambda minute: 600 * min(minute, 167), DEAD_LETTERS: rising(600, since=167)})],
    ),
    "input expires": Case("InputLost", [leader({LOST: changing(0, 170, 50)})]),
    "the input is recreated": Case("InputReset", [leader({RESETS: changing(0, 170, 1)})]),
    "a lossy recovery": Case("LearningLost", [leader({UNLEARNED: changing(0, 170, 50)})]),
    "a damaged snapshot": Case("SnapshotDamaged", [leader({DAMAGED: changing(0, 170, 1)})]),
    "losses before the first scrape": Case(
        "InputLost InputReset LearningLost SnapshotDamaged",
        [replica(gone=169, up_when_gone=None), leader(dict.fromkeys(LOSSES, steady(7)), born=170)],
    ),
    "the learner is outrun": Case("LearnerOutrun", [replica("learn", {SAMPLED: rising(9000)}), replica("label")]),
    "a flood": Case("OneTopicFloods", [leader({OIL: rising(5000, since=175), CUP: rising(200)})]),
    "another language": Case("MostlyWithoutTopic", [leader({WITHOUT_TOPIC: rising(500, since=100)})]),
    "resends do not dilute articles without a topic": Case(
        "MostlyWithoutTopic", [leader({REPEATS: rising(450), WITHOUT_TOPIC: rising(100)})]
    ),
    "gibberish": Case("StoriesNotForming", [leader({STORIES: rising(598, since=90)})]),
    "spam templates": Case("BurstOfBirths", [leader({ARTICLES: rising(50), BIRTHS: rising(10, since=170)})]),
    "a collapse": Case("ModelCollapsed", [leader({EFFECTIVE: changing(80, 160, 2.5)})]),
}


def input_series(job, replicas):
    for number, series in enumerate(replicas):
        for selector, values in series.items():
            name, _, labels = selector.rstrip("}").partition("{")
            # Prometheus marks a series stale as soon as a scrape lacks it.
            gaps = ["_" if before is None else "stale" for before in [None, *values[:-1]]]
            text = " ".join(gap if value is None else str(value) for gap, value in zip(gaps, values, strict=True))
            yield {"series": f'{name}{{job="{job}", instance="{number}", {labels}}}', "values": text}


def names_of(case):
    return [f"Topicwire{name}" for name in case.firing.split()]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_exactly_the_right_alerts_fire(case, tmp_path):
    firing = 'ALERTS{alertstate="firing"}'
    expectation = {
        "expr": f"group by (alertname) ({firing if case.firing else f'last_over_time({firing}[1d])'})",
        "eval_time": f"{MINUTES}m",
        "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in names_of(case)],
    }
    series = [*input_series("topicwire", case.replicas), *input_series("other", case.other_pipeline)]
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [expectation]}
    path = tmp_path / "test.yml"
    path.write_text(json.dumps({"rule_files": [str(RULES)], "evaluation_interval": "1m", "tests": [test]}))
    promtool("test", "rules", path)


def test_every_alert_has_a_case_that_fires_it():
    assert {rule["alert"] for rule in alerts()} == {name for case in CASES.values() for name in names_of(case)}


def test_the_configuration_is_valid():
    promtool("check", "config", CONFIG)


def test_the_runbook_lists_every_alert():
    table = "\n".join(
        "| `{alert}` | {labels[severity]} | {annotations[summary]} | {annotations[runbook]} |".format(**rule)
        for rule in alerts()
    )
    page = (RULES.parents[2] / "docs" / "runbook.md").read_text()
    assert f" --- |\n{table}\n\n" in page, f"the table should be:\n{table}"
