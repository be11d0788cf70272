import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from benchmarks.corpus import default_tokenizer, each_bag
from benchmarks.plain_srem import PlainSrem
from tests.operators.planted import plant, varied_texts
from topicwire.operators import ModelOptions, TopicOperator
from topicwire.operators.batch.corpus import Corpus
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.batch.rem import PaperSrem
from topicwire.operators.srem import learning
from topicwire.operators.srem.learner import Learner
from topicwire.operators.text.bags import Bags


def learn(model, bags):
    return model.run(bags, learn=True)


def one_article(words, counts):
    return Bags(np.array([0, len(words)]), words, counts, np.zeros(1, np.int32))


def matched_distances(first, second):
    """Total variation distances between two sets of topics, paired as well as they can be."""
    distances = np.abs(first[:, None] - second).sum(axis=2) / 2
    return distances[linear_sum_assignment(distances)]


@pytest.mark.parametrize("num_topics", [2, 5, 16, 17, 100])
def test_each_step_follows_the_plain_statement(num_topics):
    model, plain = (
        Learner(ModelOptions(num_topics, seed=3, max_words=400, half_life=300)),
        PlainSrem(num_topics, 400, 3, 300),
    )
    for words, counts in each_bag(default_tokenizer().encode(varied_texts(450), grow=True)):
        if not len(words):
            continue
        np.testing.assert_allclose(learn(model, one_article(words, counts)), plain.learn(words, counts), atol=1e-3)
        np.testing.assert_allclose(model.topic_word(range(num_topics)), plain.topic_word(), rtol=1e-2, atol=1e-5)
        np.testing.assert_allclose(model.alpha(), plain.alpha(), rtol=1e-2)
        # Learning amplifies the rounding of float32, so every step starts from the kernel's state.
        scale = plain.weight / model.statistics.progress["weight"][0]
        plain.counts[:] = scale * model.statistics.word_topic[:400, :num_topics]
        plain.topic_totals[:] = scale * model.statistics.topic_totals
        plain.topic_uses[:] = scale * model.statistics.topic_uses


def test_it_finds_the_topics_that_the_paper_finds():
    bags = default_tokenizer().encode(plant(num_topics=3, articles=500, length=30, mixed=False).texts, grow=True)
    model = Learner(ModelOptions(3))
    learn(model, bags)
    paper = PaperSrem(Corpus.of([bags], model.vocabulary_size), FitOptions(3, word_prior=0.5)).run().word_topic
    assert matched_distances(model.topic_word(range(3)), (paper / paper.sum(axis=0)).T).max() < 0.15


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("num_topics", [2, 8])
def test_planted_topics_are_recovered(num_topics, seed):
    planted = plant(num_topics, articles=3000, mixed=False, seed=seed)
    operator = TopicOperator(num_topics)
    operator.process(planted.texts)
    words, topic_word, _, _ = operator.export()
    truth = planted.topic_word[:, [planted.words.index(word) for word in words]]
    assert matched_distances(topic_word, truth).max() < 0.15
    best_words = {planted.words[40 * topic] for topic in range(num_topics)}
    assert {topic.words[0] for topic in operator.topics()} == best_words


@pytest.mark.parametrize(("num_topics", "length"), [(10, 3), (16, 5), (30, 4), (10, 2000)])
def test_topics_do_not_collapse_on_very_short_or_long_texts(num_topics, length):
    planted = plant(num_topics, articles=6000 if length < 100 else 300, length=length, mixed=False)
    top_topics = [found.topics[0].id + 1 if found.topics else 0 for found in TopicOperator().process(planted.texts)]
    half = len(top_topics) // 2
    table = np.zeros((num_topics, max(top_topics) + 1))
    np.add.at(table, (planted.main_topics[half:], top_topics[half:]), 1)
    table[:, 0] = 0
    assert table.max(axis=0).sum() > 0.7 * half


def test_alpha_learns_which_topics_are_common():
    planted = plant(num_topics=4, articles=4000, mixed=False)
    pairs = list(zip(planted.texts, planted.main_topics, strict=True))
    texts = [text for number, (text, topic) in enumerate(pairs) if topic == 0 or number % 3 == 0]
    operator = TopicOperator(4)
    operator.process(texts)
    *_, ids, alpha = operator.export()
    assert ids[alpha.argmax()] == operator.infer([planted.words[0]])[0].topics[0].id
    assert alpha.max() > 1.25 * np.median(alpha)


def test_a_long_stream_stays_exact_and_forgets_without_denormals():
    """Three million two-word articles, of which only the first uses words 0 and 1, pass several rescalings."""
    model, size = Learner(ModelOptions(2, max_words=6, half_life=50_000)), 100_000
    learn(model, one_article(np.array([0, 1], np.int32), np.ones(2, np.int32)))
    words = np.tile(np.array([2, 3, 4, 5], np.int32), size // 2)
    bags = Bags(np.arange(size + 1) * 2, words, np.ones(2 * size, np.int32), np.zeros(size, np.int32))
    for _ in range(30):
        amounts = learn(model, bags)
    word_topic, word_totals, topic_totals, _, progress = model.statistics
    assert 1 <= progress["weight"] < learning.MAX_WEIGHT
    assert not word_topic[:2].any()
    assert word_topic[word_topic > 0].min() > np.finfo(np.float32).tiny
    np.testing.assert_allclose(word_topic.sum(axis=0)[:2], topic_totals, rtol=1e-2)
    np.testing.assert_allclose(word_totals.sum(), progress["tokens"], rtol=1e-2)
    assert amounts == pytest.approx([size / 2, size / 2], rel=0.01)
