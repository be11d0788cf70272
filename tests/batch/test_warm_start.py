"""Going on from fitted topics."""

import numpy as np
import pytest

from tests.batch.corpora import start
from tests.operators.planted import breaking_story, plant
from topicwire.operators import TopicOperator
from topicwire.operators.batch.corpus import Corpus
from topicwire.operators.batch.evaluation import smoothed
from topicwire.operators.batch.options import ALGORITHMS
from topicwire.pipeline.demo.desks import ERUPTION
from topicwire.pipeline.demo.sample import generate_articles


def fitted_operator(texts, name="refined", num_topics=8, **options):
    operator = TopicOperator(num_topics, **options)
    operator.process(texts)
    corpus = Corpus.of([operator.encode(texts)], operator.vocabulary_size)
    fitted = start(name, corpus, num_topics, sweeps=40).run()
    operator.replace_topics(*fitted)
    return TopicOperator.from_bytes(operator.to_bytes()), fitted


@pytest.mark.parametrize("name", ALGORITHMS)
def test_the_topics_go_on_learning_under_their_ids(name):
    texts = plant(8, 3000).texts
    operator, fitted = fitted_operator(texts[:1500], name)
    before = operator.export()
    np.testing.assert_allclose(before.topic_word, smoothed(fitted, 1500), rtol=1e-4)
    operator.process(texts[1500:])
    after = operator.export()
    assert [entry.id for entry in operator.catalogue()] == list(range(8))
    distances = np.abs(before.topic_word[:, None] - after.topic_word).sum(axis=2)
    assert distances.argmin(axis=1).tolist() == list(range(8))
    assert distances.min() > 0


def test_a_new_story_still_gets_a_topic():
    texts, _, start_of_story = breaking_story()
    operator, _ = fitted_operator(texts[:start_of_story])
    operator.process(texts[start_of_story:])
    assert operator.next_topic_id == 9


@pytest.mark.parametrize(("half_life", "articles_worth"), [(100_000, 1000), (100, 144)])
def test_the_archive_weighs_as_its_articles_but_no_more_than_the_half_life_retains(half_life, articles_worth):
    operator, _ = fitted_operator(plant(8, 1000, length=40).texts, half_life=half_life)
    progress = operator._model.learner.statistics.progress[0]
    assert progress["tokens"] / progress["weight"] == pytest.approx(40 * articles_worth, rel=0.01)


def test_a_topic_with_only_traces_gets_no_id_and_leaves_room_for_a_birth():
    operator = TopicOperator(3)
    operator.process(["oil prices", "cup goal"])
    operator.replace_topics(np.array([[1, 0, 0.01], [1, 0, 0.01], [0, 1, 0.01], [0, 1, 0.01]]), np.ones(3))
    assert [sorted(topic.words) for topic in operator.topics()] == [["oil", "prices"], ["cup", "goal"]]
    assert operator.process(list(ERUPTION))[-1].topics[0].id == 2
    assert list(operator.shares()) == [0, 1, 2]


def test_fitted_topics_are_labelled_with_the_phrases_of_headlines():
    operator, _ = fitted_operator([f"{article['title']}\n{article['text']}" for article in generate_articles(600)])
    labels = ", ".join(topic.label for topic in operator.topics())
    assert [phrase for phrase in ("Northern League", "interest rates", "space station") if phrase not in labels] == []


@pytest.mark.parametrize(
    ("texts", "word_topic", "complaint"),
    [
        (["the"], np.zeros((0, 2)), "usable word"),
        (["oil"], np.ones((2, 2)), "shape"),
        (["oil"], np.array([[1, np.nan]]), "not a number"),
        (["oil"], np.array([[2, -1.0]]), "negative"),
        (["oil"], np.zeros((1, 2)), "zero"),
    ],
)
def test_bad_counts_are_refused_and_change_nothing(texts, word_topic, complaint):
    operator = TopicOperator(2)
    operator.process(texts)
    before = operator.to_bytes()
    with pytest.raises(ValueError, match=complaint):
        operator.replace_topics(word_topic, np.ones(2))
    assert operator.to_bytes() == before
