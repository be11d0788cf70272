"""Births, the catalogue, repeats and the model's health, as a consumer and Prometheus see them."""

import shutil
import signal
from collections import Counter

import pytest

from tests.command import error_line, topicwire
from tests.schemas import validate
from tests.service.checker import check, check_catalogue, check_outcomes
from tests.service.news import DESKS, is_about, report_on
from tests.service.rig import NUM_TOPICS

# Room for events beside the eight desks.
TOPICS = NUM_TOPICS + 4
OPTIONS = ("--num-topics", TOPICS)


@pytest.fixture
def rig(make_rig):
    rig = make_rig(partitions=1)
    rig.send_articles(3000)
    return rig


def entry_for(rig, name):
    """The catalogue's newest word on the topic that the event's last articles were given."""
    records = [record for record in rig.records() if record["id"].startswith(name)][-20:]
    ((topic, _),) = Counter(record["topics"][0]["id"] for record in records).most_common(1)
    entry = rig.catalogue_history()[records[0]["model"]["id"], topic][-1]
    assert is_about(entry, name)
    return entry


def test_a_topic_is_catalogued_with_its_first_record_whenever_the_leader_dies(rig):
    rig.drain(*OPTIONS)
    rig.send_event("volcano")
    for _ in range(5):
        rig.start(*OPTIONS, "--batch-size", 30, "--failover-seconds", 1, sabotage="kill:after:commit:5").wait_for_exit(
            -signal.SIGKILL
        )
        # A new leader would mend the catalogue, so look before one starts.
        check_catalogue(rig)
    rig.drain(*OPTIONS)
    check(rig, num_topics=TOPICS)
    assert entry_for(rig, "volcano")["born"] > 3000
    live = {topic for (_, topic), entries in rig.catalogue_history().items() if entries[-1]["retired"] is None}
    assert live == {topic.id for topic in rig.saved_state().operator.topics()}


@pytest.mark.parametrize("setback", ["rollback", pytest.param("expired input", marks=pytest.mark.long), "upgrade"])
def test_an_id_is_not_reissued_when_the_model_is_set_back(rig, setback):
    rig.drain(*OPTIONS)
    before = rig.saved_state().name
    rig.send_event("volcano")
    replica = rig.start(*OPTIONS)
    rig.wait_for_outcomes()
    replica.kill()
    lost = entry_for(rig, "volcano")
    if setback == "rollback":
        rig.command("rollback", before)
    elif setback == "expired input":
        rig.expire_input()
    rig.send_event("chess")
    rig.drain(*OPTIONS, sabotage="upgrade" if setback == "upgrade" else None)
    check_outcomes(rig)
    assert entry_for(rig, "chess")["id"] > lost["id"]
    assert entry_for(rig, "volcano")["retired"] is not None
    validate("catalogue-entry", [entry for history in rig.catalogue_history().values() for entry in history])


@pytest.mark.long
def test_a_starting_model_that_went_its_own_way_is_adopted_under_a_new_lineage(rig):
    topicwire("label", "-", "--state", rig.state, *OPTIONS, input="oil prices\n")
    offline = shutil.copytree(rig.state, rig.folder / "offline")
    rig.drain(*OPTIONS)
    lineage, rig.state = rig.saved_state().lineage, str(offline)
    assert "holds a model that no service saved" in error_line("run", *rig.options)
    rig.command("adopt")
    rig.send_articles(10)
    rig.drain(*OPTIONS)
    check_outcomes(rig)
    assert rig.records()[-1]["model"]["id"] == rig.saved_state().lineage != lineage


def test_a_birth_reaches_the_workers_without_waiting_for_the_snapshot_interval(rig):
    learner, worker = (rig.start(*OPTIONS, "--role", role) for role in ("learn", "label"))
    rig.wait_for_outcomes()
    rig.send_event("volcano", 100)
    worker.wait_until(lambda: worker.metric("live_topics") > len(DESKS), "a newer snapshot")
    assert learner.metric("topic_births_total") > len(DESKS)
    for number in range(100, 120):
        rig.send(rig.next_article(**report_on("volcano", number)))
    rig.producer.flush()
    rig.finish()
    check_outcomes(rig)
    assert entry_for(rig, "volcano")["born"] > 3000


def test_health_shows_repeats_new_words_and_each_topics_share(rig):
    first = rig.sent[0, 0]
    rig.send(first)
    # The same key is not the same article.
    rig.send(rig.next_article(text="xylophone zeppelin")._replace(key=first.key))
    rig.producer.flush()
    replica = rig.start()
    replica.wait_until(lambda: replica.metric("articles_total") == 3002, "every article")
    assert [record.get("repeat") for record in rig.records()[-2:]] == [True, None]
    assert (replica.metric("repeats_total"), replica.metric("perplexity_count")) == (1, 3001)
    known, unknown = set(), 0
    for _, sent in sorted(rig.sent.items()):
        unknown += sum(word not in known for word in sent.text.split())
        known.update(sent.text.split())
    assert (replica.metric("vocabulary_words"), replica.metric("unknown_tokens_total")) == (len(known), unknown)
    without_topic = sum(not record["topics"] for record in rig.records() if not record.get("repeat"))
    assert replica.metric("articles_without_topic_total") == without_topic > 0
    stories = {record["story"]["id"] for record in rig.records()}
    replica.wait_until(lambda: replica.metric("live_stories") == len(stories), "the live stories")
    assert (replica.metric("stories_begun_total"), replica.metric("topic_births_total")) == (len(stories), len(DESKS))
    assert replica.metric("perplexity_bucket", le="200.0") > 2500
    replica.wait_until(lambda: replica.metric("topic_share") == pytest.approx(1), "the shares")
    assert replica.get("/metrics")[1].count("\ntopicwire_topic_share{") == NUM_TOPICS
    assert 6 < replica.metric("effective_topics") <= replica.metric("live_topics") <= NUM_TOPICS
