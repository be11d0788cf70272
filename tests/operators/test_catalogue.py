import numpy as np
import pytest

from tests.operators.planted import plant
from topicwire.operators import TopicOperator
from topicwire.operators.topics.catalogue import KEPT_ARTICLES, KEPT_ENTRIES, Catalogue

TEXTS = plant().texts
SHARES = np.full(3, 1 / 3)


def described(catalogue, words, articles=10, settled=True, idle=False):
    catalogue.describe({0: list(words)}, SHARES, np.full(3, idle), articles, settled=settled)
    return catalogue.ids[0], catalogue.labels[0]


def test_a_label_stands_until_its_words_fall_behind():
    catalogue = Catalogue(3)
    assert described(catalogue, "abcdefghij") == (0, "a b c")
    assert described(catalogue, "cdeabfghij") == (0, "a b c")
    assert described(catalogue, "cdeafgbhij") == (0, "c d e")


def test_a_topic_that_loses_its_meaning_gets_a_new_id():
    catalogue = Catalogue(3)
    described(catalogue, "abcdefghij")
    assert described(catalogue, "klmnopqrsa") == (0, "k l m")
    assert described(catalogue, "klmnopqrst") == (0, "k l m")
    assert described(catalogue, "tuvnopqrsk", idle=True) == (0, "k l m")
    assert described(catalogue, "tuvnopqrsk", articles=99) == (3, "t u v")
    old, *_, new = catalogue.entries()
    assert (old.id, old.label, old.retired, old.successor, new.born) == (0, "k l m", 99, None, 99)


def test_meaning_may_change_during_the_warm_up():
    catalogue = Catalogue(3)
    described(catalogue, "abc", settled=False)
    assert described(catalogue, "xyz", settled=False) == (0, "x y z")


def test_retired_entries_are_bounded_but_recent_ones_stay():
    catalogue = Catalogue(3)
    for articles in range(0, 3 * KEPT_ARTICLES, 50):
        catalogue.replace(0, articles, None)
    assert sum(entry.retired is not None for entry in catalogue.entries()) == KEPT_ARTICLES // 50 + 1
    catalogue.replace(0, 10 * KEPT_ARTICLES, None)
    assert len(catalogue.entries()) == KEPT_ENTRIES + 3


def test_renumbering_drops_doubtful_entries_and_mends_successors():
    catalogue = Catalogue(3)
    catalogue.replace(0, 10, None)  # The slots' ids become 3, 1, 2.
    catalogue.replace(1, 20, 0)  # 3, 4, 2
    catalogue.replace(2, 30, 1)  # 3, 4, 5
    catalogue.replace(0, 40, None)  # 6, 4, 5
    catalogue.reserve_ids(50, renumber_from=3)
    assert (catalogue.ids, catalogue.next_id) == ([52, 50, 51], 53)
    retired = {entry.id: entry.successor for entry in catalogue.entries() if entry.retired}
    assert retired == {0: None, 1: None, 2: 50}


def test_reserved_ids_reach_every_view_and_the_snapshot():
    operator = TopicOperator(8)
    operator.process(TEXTS)
    labels, version = [topic.label for topic in operator.topics()], operator.catalogue_version
    operator.reserve_ids(20)
    operator.reserve_ids(10)
    assert (operator.next_topic_id, operator.catalogue_version) == (20, version)

    operator.reserve_ids(0, renumber_from=6)
    operator = TopicOperator.from_bytes(operator.to_bytes())
    ids = [0, 1, 2, 3, 4, 5, 20, 21]
    assert operator.catalogue_version > version
    assert [(topic.id, topic.label) for topic in operator.topics()] == list(zip(ids, labels, strict=True))
    assert [entry.id for entry in operator.catalogue()] == operator.export().topic_ids.tolist() == ids
    assert sorted(operator.shares()) == sorted({found.topics[0].id for found in operator.infer(TEXTS)}) == ids
    with pytest.raises(ValueError, match="below"):
        operator.reserve_ids(2**63)


def test_the_version_moves_with_the_catalogue_which_has_the_labels_in_use():
    operator = TopicOperator(8)
    for text in TEXTS:
        version, before = operator.catalogue_version, operator.catalogue()
        operator.process([text])
        assert operator.catalogue() == before or operator.catalogue_version > version
        labels = {entry.id: entry.label for entry in operator.catalogue()}
        assert all(topic.label == labels[topic.id] for topic in operator.infer([text])[0].topics)


def test_each_of_the_first_articles_gets_a_topic_of_its_own():
    texts = ["oil oil opec opec barrel barrel rose", "goal goal striker striker cup cup late", "opec oil barrel"]
    oil, football, more_oil = (found.topics[0] for found in TopicOperator().process(texts))
    assert set(oil.label.split()) == {"oil", "opec", "barrel"}
    assert set(football.label.split()) == {"goal", "striker", "cup"}
    assert min(oil.weight, football.weight) > 0.9
    assert more_oil.id != football.id


def test_boilerplate_stays_out_of_labels():
    planted = plant(articles=1500, mixed=False)
    pairs = zip(planted.texts, planted.main_topics, strict=True)
    operator = TopicOperator(8)
    operator.process(text + " wirecorp" * (15 if topic == 0 else 1) for text, topic in pairs)
    assert not any("wirecorp" in topic.label for topic in operator.topics())
