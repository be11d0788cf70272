"""The default algorithm, and the sREM pass that it starts from."""

import numpy as np

from benchmarks.corpus import default_tokenizer
from tests.batch.corpora import assert_counts_match, planted_corpus, start
from tests.operators.planted import plant
from topicwire.operators import ModelOptions
from topicwire.operators.batch import cells, tuned
from topicwire.operators.batch.corpus import Corpus
from topicwire.operators.batch.evaluation import hold_out, score, smoothed
from topicwire.operators.srem.learner import Learner


def test_srem_in_steps_learns_what_the_learner_does_in_one_run(monkeypatch):
    monkeypatch.setattr(tuned, "_TOKENS_IN_A_STEP", 1000)
    corpus = Corpus.of([(tokenizer := default_tokenizer()).encode(plant().texts, grow=True)], len(tokenizer))
    learner = Learner(ModelOptions(8, seed=5, half_life=100))
    learner.run(corpus.bags(), learn=True)
    model = start("srem", corpus, 8, seed=5, half_life=100)
    assert len(list(model.steps())) > 10
    np.testing.assert_array_equal(model.learner.topic_word(range(8)), learner.topic_word(range(8)))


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
