import pytest

from tests.operators.planted import plant
from topicwire.operators import TopicOperator
from topicwire.operators.topics.catalogue import KEPT_ARTICLES, KEPT_ENTRIES, Catalogue

TEXTS = plant(mixed=False, seed=2).texts  # Its subjects get the ids 0 to 7.


def catalogue_of(topics):
    catalogue = Catalogue(3)
    for slot in range(topics):
        catalogue.begin(slot, 0)
    return catalogue


def described(catalogue, words, articles=10):
    catalogue.describe(0, list(words), 1.0, articles)
    return catalogue.ids[0]


def test_a_topic_that_loses_its_meaning_gets_a_new_id():
    catalogue = catalogue_of(1)
    assert described(catalogue, "abcdefghij") == 0
    assert described(catalogue, "klmnopqrsa") == 0
    assert described(catalogue, "klmnopqrst", articles=99) == 1
    old, new = catalogue.entries()
    assert (old.retired, old.successor, new.born, new.words[0]) == (99, None, 99, "k")


def test_retired_entries_are_bounded_but_recent_ones_stay():
    catalogue = catalogue_of(3)
    for articles in range(0, 3 * KEPT_ARTICLES, 50):
        catalogue.begin(0, articles)
    assert sum(entry.retired is not None for entry in catalogue.entries()) == KEPT_ARTICLES // 50 + 1
    catalogue.begin(0, 10 * KEPT_ARTICLES)
    assert len(catalogue.entries()) == KEPT_ENTRIES + 3


def test_renumbering_drops_doubtful_entries_and_mends_successors():
    catalogue = catalogue_of(3)
    # The slots' ids become 3, 1, 2; then 3, 4, 2; then 3, 4, 5; and last 6, 4, 5.
    for slot, successor in ((0, None), (1, 0), (2, 1), (0, None)):
        catalogue.retire(slot, 10, successor)
        catalogue.begin(slot, 10)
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
        [found] = operator.process([text])
        assert operator.catalogue() == before or operator.catalogue_version > version
        labels = {entry.id: entry.label for entry in operator.catalogue()}
        assert all(topic.label == labels[topic.id] for topic in found.topics + operator.infer([text])[0].topics)
        assert all(topic.label == labels[topic.id] for topic in operator.topics())
