"""The deterministic algorithms, against the papers' equations written out slowly, from the same random start."""

import numpy as np
import pytest
from scipy.special import digamma

from tests.batch.corpora import corpus_of, start
from topicwire.operators.batch import numerics, responsibilities
from topicwire.operators.batch.rem import PRIOR_EXPOSURE

CORPUS = corpus_of(["abacad", "bbe", "f", "cdcdcgah", "hhab", "ijik"])
ALPHA, PRIOR = 0.4, 0.2
OPTIONS = {"alpha": ALPHA, "word_prior": PRIOR}
ALL_WORDS = CORPUS.num_words * PRIOR

pytestmark = pytest.mark.parametrize("num_topics", [3, 20])


def normalized(weights):
    return weights / weights.sum(axis=-1, keepdims=True)


def summed(phi, rows, count):
    table = np.zeros((count, phi.shape[1]))
    np.add.at(table, rows, phi)
    return table


def alpha_terms(alpha, topic_counts):
    """Equation 16, summed over the articles."""
    gains = (alpha * (digamma(alpha + topic_counts) - digamma(alpha))).sum(axis=0)
    return gains, (digamma(topic_counts.sum(axis=1) + alpha.sum()) - digamma(alpha.sum())).sum()


def refitted(alpha, topic_counts):
    gains, exposure = alpha_terms(alpha, topic_counts)
    return (ALPHA * len(topic_counts) + gains) / (len(topic_counts) + exposure)


def assert_equal_models(model, word_topic, alpha):
    np.testing.assert_allclose(model.fitted().word_topic, word_topic, rtol=2e-3, atol=1e-4)
    np.testing.assert_allclose(model.counts.alpha[0, : len(alpha)], alpha, rtol=2e-3)


def cvb0_sweep(phi, words, articles, alpha, second_order=False):
    for token in range(len(phi)):
        phi[token] = 0
        groups = phi[words == words[token]], phi[articles == articles[token]], phi
        means = [group.sum(axis=0) + prior for group, prior in zip(groups, (PRIOR, alpha, ALL_WORDS), strict=True)]
        doubts = [(group * (1 - group)).sum(axis=0) / 2 / mean**2 for group, mean in zip(groups, means, strict=True)]
        correction = np.exp(-doubts[0] - doubts[1] + doubts[2]) if second_order else 1
        phi[token] = normalized(means[0] * means[1] / means[2] * correction)


def cvb_sweep(phi, words, articles, alpha):
    cvb0_sweep(phi, words, articles, alpha, second_order=True)


def rem_step(phi, tokens, words, beta, alpha):
    for token in tokens:
        phi[token] = normalized(beta[words[token]] * np.exp(digamma(alpha + phi[tokens].sum(axis=0))))


def irem_sweep(phi, words, articles, alpha):
    for article in np.unique(articles):
        beta = normalized(PRIOR + summed(phi, words, CORPUS.num_words).T).T
        rem_step(phi, np.flatnonzero(articles == article), words, beta, alpha)


@pytest.mark.parametrize(("name", "sweep"), [("cvb0", cvb0_sweep), ("cvb", cvb_sweep), ("irem", irem_sweep)])
def test_each_sweep_of_an_algorithm_that_keeps_responsibilities(name, sweep, num_topics, monkeypatch):
    monkeypatch.setattr(responsibilities, "_RECOUNT_SWEEPS", 3)
    model = start(name, CORPUS, num_topics, sweeps=4, **OPTIONS)
    phi, alpha = model.phi[:, :num_topics].astype(float), np.full(num_topics, ALPHA)
    words, articles = model.tokens.words, model.tokens.articles()
    np.testing.assert_allclose(phi.sum(axis=1), 1, rtol=1e-6)
    for _ in model.steps():
        sweep(phi, words, articles, alpha)
        alpha = refitted(alpha, summed(phi, articles, len(CORPUS.lengths)))
        assert_equal_models(model, summed(phi, words, CORPUS.num_words), alpha)


def test_each_sweep_of_vb(num_topics, monkeypatch):
    monkeypatch.setattr(responsibilities, "_CELLS_AT_ONCE", 160)
    model = start("vb", CORPUS, num_topics, sweeps=3, **OPTIONS)
    by_word, by_article = (table[:, :num_topics].astype(float) for table in model.counts[:2])
    np.testing.assert_allclose(by_article.sum(axis=1), CORPUS.lengths, rtol=1e-6)
    tokens, alpha = CORPUS.tokens(numerics.new_generator(0)), np.full(num_topics, ALPHA)
    for _ in model.steps():
        mu, gamma = PRIOR + by_word, alpha + by_article
        phi = normalized(
            np.exp(digamma(mu[tokens.words]) - digamma(mu.sum(axis=0)) + digamma(gamma[tokens.articles()]))
        )
        by_word, by_article = summed(phi, tokens.words, len(mu)), summed(phi, tokens.articles(), len(gamma))
        alpha = refitted(alpha, by_article)
        assert_equal_models(model, by_word, alpha)


def test_each_article_of_algorithm_4(num_topics, monkeypatch):
    monkeypatch.setattr(responsibilities, "_CELLS_AT_ONCE", 300)
    model = start("srem-paper", CORPUS, num_topics, article_sweeps=3, **OPTIONS)
    parts = responsibilities.random_parts(CORPUS, num_topics, numerics.new_generator(0), by_article=False)
    counts, seen = np.zeros((CORPUS.num_words, num_topics)), 0
    shape, rate = np.full(num_topics, 1 + ALPHA * PRIOR_EXPOSURE), PRIOR_EXPOSURE
    for _, (_, tokens, random_phi) in zip(model.steps(), parts, strict=True):
        phi = random_phi[:, :num_topics].astype(float)
        for article in np.unique(tokens.articles()):
            own = np.flatnonzero(tokens.articles() == article)
            seen = max(seen, tokens.words[own].max() + 1)
            old_alpha = alpha = (shape - 1) / rate
            own_counts = np.zeros_like(counts)
            for _ in range(3):
                rem_step(phi, own, tokens.words, normalized(PRIOR + (counts + own_counts)[:seen].T).T, alpha)
                own_counts = summed(phi[own], tokens.words[own], len(counts))
                gains, exposure = alpha_terms(old_alpha, phi[own].sum(axis=0, keepdims=True))
                alpha = (shape + gains - 1) / (rate + exposure)
            counts, shape, rate = counts + own_counts, shape + gains, rate + exposure
        assert_equal_models(model, counts, alpha)
        np.testing.assert_allclose(model.counts.alpha[0, :num_topics] - ALPHA, alpha - ALPHA, atol=1e-5)
