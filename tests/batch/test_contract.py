"""What every algorithm must do."""

import copy

import numpy as np
import pytest

from tests.batch.corpora import corpus_of, planted_corpus, start
from topicwire.operators.batch.evaluation import NO_LABEL, hold_out, score, smoothed
from topicwire.operators.batch.options import ALGORITHMS
from topicwire.pipeline.archive.trials import run_trial

pytestmark = pytest.mark.parametrize("name", ALGORITHMS)


def test_it_finds_planted_topics(name):
    split = hold_out(*planted_corpus(), seed=0)
    fits = (start(name, split.training, 4, seed=seed, sweeps=60, word_prior=0.3).run() for seed in range(3))
    best = min(score(split, smoothed(fitted, len(split.labels))) for fitted in fits)
    assert best.nmi > 0.9
    assert best.perplexity < 55


def test_the_seed_decides_the_result_and_the_corpus_is_left_alone(name):
    corpus = planted_corpus(articles=100)[0]
    before = copy.deepcopy(corpus)
    first, again, other = (start(name, corpus, 5, seed=seed, sweeps=4).run() for seed in (2**63 - 1, 2**63 - 1, 1))
    np.testing.assert_equal(tuple(first), tuple(again))
    assert not np.array_equal(first.word_topic, other.word_topic)
    np.testing.assert_equal(tuple(corpus), tuple(before))


def test_progress_rises_to_one(name):
    shares = list(start(name, planted_corpus()[0], 100, sweeps=4).steps())
    assert 0 < shares[0] <= shares[-1] == 1
    assert shares == sorted(shares)


@pytest.mark.parametrize("prior", [1e-6, 0.1, 1000])
@pytest.mark.parametrize("num_topics", [2, 17, 1000])
@pytest.mark.parametrize(
    "articles", [["a"], ["a" * 500], ["ab", "c"], list("abcdefghijklab"), ["ab" * 200, "c", "cd"] * 4], ids=len
)
def test_every_token_is_counted_once_in_odd_cases(name, articles, num_topics, prior):
    corpus = corpus_of(articles)
    word_topic, uses = start(name, corpus, num_topics, sweeps=3, particles=4, alpha=prior, word_prior=prior).run()
    assert word_topic.shape == (corpus.num_words, num_topics)
    assert word_topic.min() >= 0
    assert word_topic.sum() == pytest.approx(corpus.size.tokens, rel=1e-3)
    assert 0 <= uses.min() <= uses.max() <= len(articles) * 1.001
    if name != "srem":  # It weighs later articles more.
        np.testing.assert_allclose(word_topic.sum(axis=1), np.bincount(corpus.words, corpus.counts), rtol=1e-3)


def test_it_needs_about_the_memory_that_it_says(name):
    corpus = corpus_of(np.random.default_rng(0).integers(20_000, size=(2000, 25)).tolist())
    split, options = hold_out(corpus, np.full(2000, NO_LABEL), 0), ALGORITHMS[name].options(100, sweeps=2)
    peak = run_trial(name, options, split, lambda *_: None).peak_bytes
    assert 0.75 < ALGORITHMS[name].load().memory(split.training.size, options) / peak < 1.5
