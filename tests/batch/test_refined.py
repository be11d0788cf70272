"""The default algorithm, and the service's sREM that it starts from."""

import numpy as np

from tests.batch.corpora import assert_counts_match, planted_corpus, start
from tests.operators.planted import breaking_story
from topicwire.operators import TopicOperator
from topicwire.operators.batch import cells
from topicwire.operators.batch.corpus import Corpus
from topicwire.operators.batch.evaluation import hold_out, score, smoothed


def test_srem_learns_what_the_operator_learns_births_included():
    texts, operator = breaking_story()[0], TopicOperator(8, seed=5, half_life=1000)
    operator.process(texts)
    model = start("srem", Corpus.of([operator.encode(texts)], operator.vocabulary_size), 8, seed=5, half_life=1000)
    model.run()
    assert operator.next_topic_id > 8
    assert sorted(map(bytes, model.model.topic_word())) == sorted(map(bytes, operator.export().topic_word))


def test_threads_change_nothing_and_the_counts_stay_true(monkeypatch):
    monkeypatch.setattr(cells, "_CELL_TOKENS", 300)
    monkeypatch.setattr(cells, "TOKENS_AT_ONCE", 5000)
    corpus = planted_corpus()[0]
    models = [start("refined", corpus, 20, threads=threads, sweeps=6) for threads in (1, 2, 7)]
    alone, *others = (tuple(model.run()) for model in models)
    np.testing.assert_equal(others, [alone, alone])
    assert len(models[-1]._cells) == 64
    assert_counts_match(models[-1].counts, *models[-1]._cells)
    np.testing.assert_array_equal(models[-1].counts.article_topic.sum(axis=1), corpus.lengths)


def test_the_result_is_the_mean_of_the_last_third_of_the_sweeps():
    model = start("refined", planted_corpus()[0], 4, sweeps=9)
    samples = [model.counts.word_topic[:, :4].copy() for _ in model.steps()]
    np.testing.assert_allclose(model.fitted().word_topic, np.mean(samples[-3:], axis=0), rtol=1e-6)


def test_it_improves_on_its_start_and_on_as_many_plain_sweeps():
    split = hold_out(*planted_corpus(num_topics=30, articles=1000, length=20), seed=0)
    fits = {name: start(name, split.training, 30, sweeps=12).run() for name in ("refined", "srem", "gibbs")}
    perplexities = {name: score(split, smoothed(fitted, 1000)).perplexity for name, fitted in fits.items()}
    assert perplexities["refined"] < 0.97 * min(perplexities["srem"], perplexities["gibbs"])
