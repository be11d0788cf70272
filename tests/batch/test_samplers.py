"""The samplers, against exact distributions on corpora that are small enough to enumerate."""

from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln
from scipy.stats import chisquare

from tests.batch.corpora import assert_counts_match, corpus_of, planted_corpus, start
from topicwire.operators.batch import particles
from topicwire.operators.batch.counts import Counts
from topicwire.operators.batch.numerics import new_generator
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.batch.sampling import Assignments, new_sums, sample

ARTICLES = "ab", "ca", "bcc"
TINY = corpus_of(ARTICLES)
ALPHA, PRIOR, TOPICS = 0.4, 0.15, 2
OPTIONS = {"alpha": ALPHA, "word_prior": PRIOR}
RUNS = 2500


@cache
def joint(tokens):
    """The probability of these (word, article, topic) triples under LDA, with the proportions integrated out."""
    by_word, by_article = np.zeros((TOPICS, TINY.num_words)), np.zeros((len(TINY.lengths), TOPICS))
    for word, article, topic in tokens:
        by_word[topic, word] += 1
        by_article[article, topic] += 1
    logs = (
        (gammaln(table + prior) - gammaln(prior)).sum() - gammaln((table + prior).sum(axis=1)).sum()
        for table, prior in ((by_word, PRIOR), (by_article, ALPHA))
    )
    return np.exp(sum(logs))


def one_after_another(tokens):
    """The chance of drawing these topics in turn, each given the words and topics up to it."""
    chance = 1
    for place, (word, article, topic) in enumerate(tokens):
        odds = [joint((*tokens[:place], (word, article, other))) for other in range(TOPICS)]
        chance *= odds[topic] / sum(odds)
    return chance


def triples(tokens, end=None):
    return tuple(zip(*(column[:end].tolist() for column in tokens), strict=True))


def agreement(draws, weight):
    """The chi-squared test's p-value. Tokens come in a random order, so each order has its own expectation."""
    observed, expected = Counter(tuple(sorted(draw)) for draw in draws), Counter()
    for order, times in Counter(tuple(triple[:2] for triple in draw) for draw in draws).items():
        states = [
            tuple((*token, topic) for token, topic in zip(order, topics, strict=True))
            for topics in product(range(TOPICS), repeat=len(order))
        ]
        weights = np.array([weight(state) for state in states])
        for state, share in zip(states, weights / weights.sum(), strict=True):
            expected[tuple(sorted(state))] += times * share
    common = [state for state, count in expected.items() if count >= 5]
    seen, due = [observed[state] for state in common], [expected[state] for state in common]
    return chisquare([*seen, len(draws) - sum(seen) + 1], [*due, len(draws) - sum(due) + 1]).pvalue


def final_draws(name, corpus=TINY, end=None, **options):
    models = (start(name, corpus, TOPICS, seed=seed, **OPTIONS, **options) for seed in range(RUNS))
    return [triples(model.tokens, end) for model in models if model.run()]


def assert_follows(draws, right, wrong):
    """The second check shows that there are enough draws to tell."""
    assert agreement(draws, right) > 1e-3
    assert agreement(draws, wrong) < 1e-6


def test_gibbs_visits_each_state_as_the_posterior_says():
    model = start("gibbs", TINY, TOPICS, sweeps=20 * RUNS, **OPTIONS)
    draws = [triples(model.tokens) for sweep, _ in enumerate(model.steps()) if sweep % 20 == 19]
    assert_follows(draws, joint, one_after_another)


def test_olda_draws_each_token_given_only_those_before_it():
    assert_follows(final_draws("olda"), one_after_another, joint)


def test_olda_starts_with_batch_sweeps_over_the_first_tenth():
    corpus = corpus_of([*ARTICLES, *"abc" * 9])
    assert_follows(final_draws("olda", corpus, end=7, sweeps=30), joint, one_after_another)


def test_incremental_gibbs_reaches_the_posterior_with_enough_revisits():
    assert_follows(final_draws("incremental-gibbs", revisits=200), joint, one_after_another)


@pytest.mark.parametrize(
    ("count", "threshold", "revisits"),
    [(100, 0, 0), (100, 101, 0), (100, 90, 3), (1, 2, 200)],
    ids=["by weights", "by resampling", "by all three", "by revisits"],
)
def test_the_particle_filter_reaches_the_posterior(count, threshold, revisits):
    draws = final_draws("particle-filter", particles=count, min_effective_particles=threshold, revisits=revisits)
    assert_follows(draws, joint, one_after_another)


def test_a_draw_among_several_blocks_of_topics():
    num_topics, draws, random = 37, 20_000, np.random.default_rng(0)
    counts = Counts.empty(2, 1, FitOptions(num_topics, **OPTIONS))
    by_word, by_article = random.integers(6, size=(2, num_topics)), random.integers(4, size=num_topics)
    counts.word_topic[:, :num_topics], counts.article_topic[:, :num_topics] = by_word, by_article
    counts.sum_totals()
    # Every token here is the same one: it is put in, and taken out again at the next draw.
    token, drawn = Assignments.unassigned(np.zeros(1, np.int32), np.zeros(1, np.int32)), []
    sums, generator = new_sums(num_topics), new_generator(0)
    for _ in range(draws):
        sample(token, 0, 1, 0, counts, 0, sums, generator)
        drawn.append(token.topics[0])
    odds = (by_word[0] + PRIOR) * (by_article + ALPHA) / (by_word.sum(axis=0) + 2 * PRIOR)
    assert chisquare(np.bincount(drawn, minlength=num_topics), len(drawn) * odds / odds.sum()).pvalue > 1e-3


@pytest.mark.parametrize("threshold", [0, 4], ids=["when the log is full", "by the threshold"])
def test_the_shared_history_stays_true_through_resampling(threshold, monkeypatch):
    monkeypatch.setattr(particles, "_UNSHARED_TOKENS", 40)
    model = start("particle-filter", planted_corpus()[0], 20, sweeps=3, particles=8, min_effective_particles=threshold)
    model.run()
    assert model.history.size[0] == 0
    assert_counts_match(model.counts, model.tokens)
    assert (model._particles.counts.totals == model.counts.totals).all()
