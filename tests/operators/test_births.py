from functools import partial

import numpy as np
import pytest

from tests.operators.checks import ALL_CHECKS
from tests.operators.planted import breaking_story, plant
from topicwire.operators import TopicOperator


def top_ids(assignments):
    return np.array([assignment.topics[0].id for assignment in assignments])


def retired(operator):
    return [entry for entry in operator.catalogue() if entry.retired is not None]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("num_topics", [10, 40])
def test_a_new_story_soon_has_a_fresh_topic_and_the_rest_keep_theirs(num_topics, seed):
    texts, subjects, start = breaking_story(seed=seed)
    operator = TopicOperator(num_topics, seed=seed)
    operator.process(texts[:start])
    fresh_id = operator.next_topic_id
    ids, in_story = top_ids(operator.process(texts[start:])), subjects[start:] == 0
    assert np.mean(ids[in_story][20:] == fresh_id) > 0.95
    assert np.mean(ids[~in_story] < fresh_id) > 0.99

    old, new = retired(operator)[-1], operator.catalogue()[-1]
    assert (new.id, new.born, new.retired) == (fresh_id, old.retired, None)
    assert set(new.label.split()) <= set(plant().words[:10])
    assert old.id not in operator.shares()


def test_a_duplicate_makes_way_and_its_twin_succeeds_it():
    texts, subjects, start = breaking_story(before=8000)
    operator = TopicOperator(8)
    operator.process(texts[:start])
    statistics = operator._parts.model.statistics
    twins = np.argsort(statistics.topic_totals)[[0, -1]]
    for sums in (statistics.word_topic.T, statistics.topic_totals, statistics.topic_uses, statistics.topic_activity):
        sums[twins] = sums[twins].mean(axis=0)
    twin_ids, both = {operator._parts.catalogue.ids[slot] for slot in twins}, statistics.topic_totals[twins].sum()
    operator.process(texts[row] for row in np.flatnonzero(subjects == 0))
    [old] = [entry for entry in retired(operator) if entry.successor is not None]
    assert {old.id, old.successor} == twin_ids
    assert statistics.topic_totals[twins].max() > 0.95 * both


@pytest.mark.parametrize("num_topics", [7, 10])
def test_a_birth_leaves_the_sums_consistent(num_topics):
    texts, subjects, start = breaking_story(after=2000)
    operator = TopicOperator(num_topics)
    operator.process(texts[:start] + [texts[row] for row in np.flatnonzero(subjects == 0)])
    assert retired(operator)
    statistics = operator._parts.model.statistics
    assert statistics.word_topic.min() >= 0
    np.testing.assert_allclose(statistics.word_topic.sum(axis=0)[:num_topics], statistics.topic_totals, rtol=1e-3)
    np.testing.assert_allclose(statistics.word_topic.sum(axis=1), statistics.word_totals, rtol=1e-3)
    np.testing.assert_allclose(statistics.topic_totals.sum(), statistics.progress["tokens"], rtol=1e-3)
    np.testing.assert_allclose(statistics.topic_uses.sum(), statistics.progress["uses"], rtol=1e-3)


@pytest.mark.parametrize("num_topics", [4, 8, 30])
def test_an_unchanging_stream_has_no_births_and_its_ids_settle(num_topics):
    operator = TopicOperator(num_topics)
    operator.process(plant(articles=20_000).texts)
    assert not operator._parts.model.statistics.topic_young_until.any()
    assert sum(entry.retired > 10_000 for entry in retired(operator)) < 0.05 * num_topics


def test_a_surge_in_a_known_subject_is_no_new_story():
    planted = plant(articles=12_000, mixed=False)
    surge = [text for text, topic in zip(planted.texts[3000:], planted.main_topics[3000:], strict=True) if topic == 0]
    operator = TopicOperator(8)
    operator.process(planted.texts[:3000])
    issued = operator.next_topic_id
    operator.process(surge[:200])
    assert operator._parts.model.statistics.word_heat[:, 1].max() > 10
    assert operator.next_topic_id == issued


@pytest.mark.parametrize(("num_topics", "born"), [(2, False), (10, True)])
def test_a_story_displaces_only_a_topic_smaller_than_itself(num_topics, born):
    operator = TopicOperator(num_topics)
    operator.process(breaking_story()[0])
    assert operator._parts.model.statistics.topic_young_until.any() == born


@pytest.mark.parametrize("check", ALL_CHECKS)
@pytest.mark.parametrize("max_words", [280, 1000])
def test_invariants_hold_across_a_birth(check, max_words):
    texts, make = breaking_story(before=500, after=200)[0], partial(TopicOperator, 9, max_words=max_words)
    operator = make()
    operator.process(texts)
    assert operator._parts.model.statistics.topic_young_until.any()
    check(make, texts)


@pytest.mark.parametrize("half_life", [100, 400])
def test_an_articles_influence_halves_with_each_half_life(half_life):
    texts, operator = plant(2, 1000 + half_life, mixed=False).texts, TopicOperator(2, half_life=half_life)
    operator.process([*texts[:1000], "earlier", *texts[1001:], "later"])
    words, totals = operator.export().words, operator._parts.model.statistics.word_totals
    assert totals[words.index("earlier")] / totals[words.index("later")] == pytest.approx(0.5, rel=1e-3)


def test_perplexity_rises_with_a_new_story_and_falls_as_it_is_learned():
    texts, subjects, start = breaking_story()
    perplexities = np.array([assignment.perplexity for assignment in TopicOperator(10).process(texts)])
    usual, story = np.median(perplexities[start - 200 : start]), perplexities[subjects == 0]
    assert story[0] > 10 * usual
    assert np.median(story[-20:]) < 1.5 * usual
