from collections import Counter

import numpy as np
import pytest

from tests.operators.newsroom import Newsroom, share_right, top_ids, trained, words_of
from topicwire.operators import TopicOperator
from topicwire.operators.edits import Name, Pin
from topicwire.pipeline.demo.sample import generate_articles


def retired(operator):
    return [entry for entry in operator.catalogue() if entry.retired is not None]


@pytest.mark.parametrize("seed", range(3))
def test_a_new_subject_soon_has_a_fresh_topic_and_the_rest_keep_theirs(seed):
    operator = trained()
    fresh_id = operator.next_topic_id
    texts, subjects = Newsroom(seed).stream(range(7), 700)
    ids, is_new = np.array(top_ids(operator.process(texts))), np.equal(subjects, 6)
    assert set(ids[is_new][:5]) <= {None, fresh_id}
    assert set(ids[is_new][5:]) == {fresh_id}
    assert fresh_id not in ids[~is_new]
    assert not retired(operator)


def test_subjects_take_their_own_sizes_and_a_small_feed_leaves_most_topics_unused():
    operator = TopicOperator()
    texts, subjects = Newsroom().stream([0] * 30 + [1] * 10 + [2] * 3 + [3], 2000)
    found = operator.process(texts)
    assert share_right(found[500:], subjects[500:]) > 0.98
    real = sorted(count / 2000 for count in Counter(subjects).values())
    assert sorted(operator.shares().values()) == pytest.approx(real, abs=0.03)


def test_an_article_that_no_topic_explains_gets_none_and_bends_none():
    operator, room = trained(), Newsroom()
    before, counts = operator.topics(20), operator._model.learner.used_rows()[0].sum(axis=0)
    strangers = [f"{room.article(100 + number)} {words_of(0)[0]}" for number in range(100)]
    assert set(top_ids(operator.process(strangers))) == {None}
    assert operator.topics(20) == before
    assert (operator._model.learner.used_rows()[0].sum(axis=0) == counts).all()
    assert operator.infer(strangers[:1], all_topics=True)[0].topics[0].weight > 0.5


def test_an_article_on_two_subjects_lists_both():
    operator, room = trained(), Newsroom()
    both = set(top_ids(operator.infer([room.article(0), room.article(1)])))
    texts = [
        f"{room.sentence(0, 4, 1)} {room.sentence(1, 4, 1)}\n{room.sentence(0, 20)}. {room.sentence(1, 20)}."
        for _ in range(50)
    ]
    listed = [{topic.id for topic in found.topics} for found in operator.infer(texts)]
    assert all(topics <= both for topics in listed)
    assert listed.count(both) > 30


@pytest.mark.parametrize("seed", range(10))
def test_subjects_that_begin_in_one_topic_come_apart(seed):
    articles = list(generate_articles(700, seed))
    found = TopicOperator().process([f"{article['title']}\n{article['text']}" for article in articles])
    pairs = Counter(zip(top_ids(found[400:]), (article["desk"] for article in articles[400:]), strict=True))
    assert len({topic for (topic, _), _ in pairs.most_common(8)}) == 8


def test_two_topics_of_one_subject_are_merged():
    operator, room = trained(), Newsroom()
    counts = operator._model.learner.used_rows()[0].copy()
    counts[:, 1] = counts[:, 0]
    operator.replace_topics(counts, np.ones(operator.options.num_topics))
    operator.process(room.stream([50], 300)[0])
    assert [{entry.id, entry.successor} for entry in retired(operator)] == [{0, 1}]


def test_with_no_slot_free_a_new_subject_displaces_only_an_idle_topic():
    operator, room = trained(4, num_topics=4), Newsroom()
    idle = operator.infer([room.article(3)])[0].topics[0].id
    operator.process(room.stream([0, 1, 2, 3] * 10 + [50], 1000)[0])
    assert not retired(operator)
    texts, subjects = room.stream([0, 1, 2, 51], 4000)
    assert share_right(operator.process(texts)[-200:], subjects[-200:]) > 0.98
    assert [(entry.id, entry.successor) for entry in retired(operator)] == [(idle, None)]
    statistics = operator._model.learner.statistics
    np.testing.assert_allclose(statistics.word_topic.sum(axis=0)[:4], statistics.topic_totals, rtol=1e-3)


@pytest.mark.parametrize("hold", [Pin, lambda topic: Name(topic, "Mine")])
def test_a_held_topic_is_never_displaced(hold):
    operator = trained(4, num_topics=4)
    operator.edit(*map(hold, operator.shares()))
    assert top_ids(operator.process(Newsroom().stream([50], 4000)[0])).count(None) > 3900
    assert not retired(operator)


def test_a_big_event_on_a_topics_edge_gets_its_own_and_leaves_that_as_it_was():
    operator, room = trained(), Newsroom()
    old = operator.infer([room.article(0)])[0].topics[0]
    reports = [f"{report} {room.sentence(0)}." for report in room.reports(50, "{} Mount Tarvo eruption {}", 500)]
    ids = Counter(top_ids(operator.process(reports)))
    assert ids[old.id] < 5
    assert operator.infer([room.article(0)])[0].topics[0].label == old.label


def drifting(room, steps=12, articles=400):
    """A subject whose words give way, a few at a time, to others."""
    for step in range(1, steps + 1):
        swaps = dict(zip(words_of(0)[::-1][: step * 100 // steps], words_of(50)[::-1], strict=False))
        for text in room.stream([0], articles)[0]:
            yield " ".join(swaps.get(word.lower().strip("."), word) for word in text.replace("\n", " \n ").split(" "))


def test_a_topic_that_drifts_from_its_meaning_gets_a_new_id_unless_it_is_held():
    def first_id_is_live(*holds):
        operator, room = trained(), Newsroom()
        topic = operator.infer([room.article(0)])[0].topics[0].id
        operator.edit(*(hold(topic) for hold in holds))
        operator.process([*drifting(room), *room.stream([50], 3000)[0]])
        return topic in operator.shares()

    assert (first_id_is_live(), first_id_is_live(Pin)) == (False, True)
