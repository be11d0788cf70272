from itertools import count, islice

import numpy as np
import pytest

from tests.operators.planted import plant
from topicwire.operators import TopicOperator
from topicwire.operators.text.lexicon import new_lexicon, surviving_words

PLANTED = plant()
MAX_WORDS = 1200


@pytest.fixture
def trained():
    operator = TopicOperator(8, max_words=MAX_WORDS)
    operator.process(PLANTED.texts)
    return operator


def junk(articles, words, start=0):
    numbers = count(start)
    return [" ".join(f"x{number}" for number in islice(numbers, words)) for _ in range(articles)]


def words_of(operator):
    return set(operator.export().words)


@pytest.mark.parametrize(
    ("articles", "words", "copies"), [(1, 1_000_000, 1), (3000, 50, 1), (40, 200, 100)], ids=["huge", "endless", "loud"]
)
def test_junk_cannot_flush_the_good_words_out(trained, articles, words, copies):
    trained.process(f"{text} " * copies for text in junk(articles, words))
    assert trained.vocabulary_size <= MAX_WORDS
    assert words_of(trained) >= set(PLANTED.words)


def test_a_new_name_outlasts_an_article_of_junk_and_stays_once_it_returns(trained):
    trained.process(junk(100, 50))
    first, _, second = trained.process(["zelenka wins", *junk(1, 100_000, start=10**6), "zelenka again"])
    assert (first.unknown, second.unknown) == (2, 0)
    trained.process(junk(100, 50, start=10**7))
    assert words_of(trained) & {"zelenka", "wins"} == {"zelenka"}


def test_stale_words_give_way_to_a_new_subject():
    operator = TopicOperator(2, max_words=400)
    for era in "abcd":
        operator.process(" ".join(era + word for word in text.split()) for text in plant(4, 1500).texts)
    assert words_of(operator) >= {"d" + word for word in plant(4, 1).words}


@pytest.mark.parametrize("max_words", [100, 400])
def test_labels_keep_their_words_in_a_small_vocabulary(max_words):
    operator = TopicOperator(8, max_words=max_words)
    operator.process(PLANTED.texts[:510])
    labels = [topic.label for topic in operator.topics()]
    operator.process(junk(50, 50))
    assert [topic.label for topic in operator.topics()] == labels
    assert operator.vocabulary_size <= max_words


@pytest.mark.parametrize("max_words", [1, 2, 20])
def test_even_a_tiny_vocabulary_leaves_a_model_that_works(max_words):
    operator = TopicOperator(8, max_words=max_words)
    operator.process(PLANTED.texts[:100] + junk(20, 50))
    assert TopicOperator.from_bytes(operator.to_bytes()).process(PLANTED.texts[100:120])[-1].story
    assert operator.vocabulary_size <= max_words


def test_survivors_keep_their_counts_and_the_totals_follow(trained):
    statistics = trained._model.learner.statistics
    before = dict(zip(trained.export().words, statistics.word_topic.copy(), strict=False))
    trained.process(junk(100, 50))
    after = dict(zip(trained.export().words, statistics.word_topic, strict=False))
    assert all(np.array_equal(after[word], counts) for word, counts in before.items())
    np.testing.assert_allclose(statistics.word_topic.sum(axis=0)[:8], statistics.topic_totals, rtol=1e-4)
    np.testing.assert_allclose(statistics.word_totals.sum(), statistics.progress["tokens"], rtol=1e-4)


def test_a_vocabulary_that_just_fits_loses_nothing():
    exact = TopicOperator(8, max_words=len(PLANTED.words))
    assert exact.process(PLANTED.texts) == TopicOperator(8).process(PLANTED.texts)


def test_ties_go_to_the_newer_word():
    lexicon = new_lexicon(8)
    lexicon.words["uses"][:10], lexicon.totals["size"] = [1, 2, 1, 1, 1, 1, 1, 1, 1, 1], 10
    assert surviving_words(lexicon, 8, spared=np.array([2])).tolist() == [1, 2, 5, 6, 7, 8, 9]
