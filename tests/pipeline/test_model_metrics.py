import math
import random
from contextlib import suppress
from types import SimpleNamespace

import pytest
from prometheus_client import Histogram, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from topicwire.operators.assignment import Assignment, CatalogueEntry, TopicWeight
from topicwire.pipeline.metrics import REGISTRY, BatchHistogram
from topicwire.pipeline.reading.articles import Article
from topicwire.pipeline.service.model_metrics import MAX_SHARE_SERIES, count_articles, counting_births
from topicwire.pipeline.service.status import Phase, Status


@pytest.fixture
def status():
    status = Status()
    status.phase = Phase.WORKING
    status.gauges.show(model({}))
    yield status
    status.gauges.show(model({}))


def model(shares, entries=()):
    options = SimpleNamespace(num_topics=1000)
    return SimpleNamespace(shares=lambda: shares, catalogue=lambda: entries, options=options, live_stories=7)


def entry(topic, label, **fields):
    return CatalogueEntry(topic, label, [], 0.5, 0, **fields)


def outcome(*topics, repeat=False):
    weights = [TopicWeight(topic, 0.5, "") for topic in topics]
    return SimpleNamespace(reading=Article(None, "", ""), assignment=Assignment(weights, 1, 1.0, 1, False, repeat))


def scraped(name):
    families = text_string_to_metric_families(generate_latest(REGISTRY).decode())
    return [sample for family in families for sample in family.samples if sample.name == f"topicwire_{name}"]


def value(name):
    return scraped(name)[0].value


def by_topic(name):
    return {int(sample.labels["topic"]): sample.value for sample in scraped(name)}


def labels():
    return sorted((int(sample.labels["topic"]), sample.labels["label"]) for sample in scraped("topic_info"))


def test_a_collapse_shows_and_the_series_stay_bounded(status):
    def show(shares):
        status.gauges.show(model(shares))
        return value("live_topics"), value("effective_topics"), set(by_topic("topic_share"))

    live, effective, shown = show(dict.fromkeys(range(1000), 0.001))
    assert (live, effective, len(shown)) == (1000, pytest.approx(1000), MAX_SHARE_SERIES)
    assert show({2000: 1.0, 2001: 0.0}) == (2, 1, {2000, 2001})
    assert show({}) == (0, 0, set())
    assert (value("model_topics"), value("live_stories")) == (1000, 7)


def test_new_articles_count_for_their_first_topic_until_it_retires(status):
    status.gauges.show(model({0: 0.5, 1: 0.5}))
    assert by_topic("topic_articles_total") == {0: 0, 1: 0}
    count_articles([outcome(0, 1), outcome(0), outcome(1, repeat=True), outcome(), outcome(2, 0)])
    assert by_topic("topic_articles_total") == {0: 2, 1: 0, 2: 1}
    status.gauges.show(model({0: 0.5, 2: 0.5}))
    assert by_topic("topic_articles_total") == {0: 2, 2: 1}


def test_new_articles_without_a_topic_are_counted():
    before = value("articles_without_topic_total")
    count_articles([outcome(0), outcome(), outcome(), outcome(repeat=True)])
    assert value("articles_without_topic_total") - before == 2


def test_births_count_from_the_first_and_only_once_committed():
    def births():
        return value("topic_births_total"), value("stories_begun_total")

    operator, (topics, stories) = SimpleNamespace(next_topic_id=0, next_story_id=50), births()
    with counting_births(operator):
        operator.next_topic_id, operator.next_story_id = 2, 55
    with suppress(OSError), counting_births(operator):
        operator.next_topic_id = 3
        raise OSError
    assert births() == (topics + 2, stories + 5)


def test_only_the_current_label_of_a_live_and_visible_topic_is_shown(status):
    status.gauges.show(model({}, [entry(0, "oil slur"), entry(1, "cup"), entry(2, "spam")]))
    assert labels() == [(0, "oil slur"), (1, "cup"), (2, "spam")]
    status.gauges.show(model({}, [entry(0, "oil opec"), entry(1, "cup", retired=9), entry(2, "spam", hidden=True)]))
    assert labels() == [(0, "oil opec")]


def test_a_replica_that_stops_working_shows_no_labels_until_it_works_again(status):
    shown = model({0: 1.0}, [entry(0, "oil")])
    status.gauges.show(shown)
    status.phase = Phase.STANDBY
    assert (labels(), by_topic("topic_share")) == ([], {})
    status.phase = Phase.WORKING
    status.gauges.show(shown)
    assert (labels(), by_topic("topic_share")) == ([(0, "oil")], {0: 1})


def test_an_editors_name_stays_text(status):
    status.gauges.show(model({}, [entry(0, 'Ελλάδα "} 7 \\ <b>\nup 0\x1b[2J\ud800')]))
    assert labels() == [(0, r'Ελλάδα "} 7 \ <b>\nup 0\x1b[2J\ud800')]


def test_a_batch_is_observed_as_its_items_would_be():
    rng = random.Random(0)
    amounts = [1, 10, 100, 1e9, *(10 ** rng.uniform(-1, 3) for _ in range(500))]
    together, apart = (kind("h", "", buckets=[1, 10, 100], registry=None) for kind in (BatchHistogram, Histogram))
    for batch in ([], amounts[:1], amounts[1:]):
        together.observe_all(batch)
    for amount in amounts:
        apart.observe(amount)
    for got, expected in zip(together.collect()[0].samples, apart.collect()[0].samples, strict=True):
        assert got.labels == expected.labels
        assert math.isclose(got.value, expected.value, rel_tol=1e-12)
