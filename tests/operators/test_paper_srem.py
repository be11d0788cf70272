import math

import numpy as np
import pytest
from scipy import special

from topicwire.operators.paper_srem import PaperSrem, digamma


def test_digamma():
    values = np.logspace(-6, 6, 200)
    np.testing.assert_allclose(digamma(values), special.digamma(values), rtol=1e-10, atol=1e-11)


def test_a_worked_article():
    """Two topics, two sweeps over the tokens (0, 1, 0), with each equation written out in scalars."""
    psi = special.digamma
    prior, shape, rate, tokens = 0.5, 3.0, 4.0, [0, 1, 0]
    first = [0.9, 0.2, 0.6]  # Each token's responsibility for topic 0; topic 1 has the rest.
    model = PaperSrem(2, word_prior=prior, alpha_shape=shape, alpha_rate=rate, sweeps=2)
    phi = model.learn(tokens, start=np.array([[share, 1 - share] for share in first]))

    alpha, beta = [0.5, 0.5], [[0.5, 0.5], [0.5, 0.5]]
    for _ in range(2):
        for token, word in enumerate(tokens):
            zero = beta[0][word] * math.exp(psi(alpha[0] + sum(first)))
            one = beta[1][word] * math.exp(psi(alpha[1] + 3 - sum(first)))
            first[token] = zero / (zero + one)
        counts = [[first[0] + first[2], first[1]], [2 - first[0] - first[2], 1 - first[1]]]
        beta = [[(prior + count) / (2 * prior + sum(row)) for count in row] for row in counts]
        alpha = [(shape + 0.5 * (psi(0.5 + sum(row)) - psi(0.5)) - 1) / (rate + psi(4) - psi(1)) for row in counts]

    np.testing.assert_allclose(phi[:, 0], first)
    np.testing.assert_allclose(model.topic_word(), beta)
    np.testing.assert_allclose(model.alpha(), alpha)


def test_a_later_article_meets_what_was_learned_and_widens_the_vocabulary():
    model = PaperSrem(2, word_prior=1.0, sweeps=1)
    learned = model.learn([0, 0, 1], start=np.array([[1.0, 0.0]] * 3))
    alpha = model.alpha()
    assert model.learn([]).shape == (0, 2)
    phi = model.learn([2], start=np.array([[0.5, 0.5]]))
    expected = np.exp(special.digamma(alpha + 0.5)) / (3 + learned.sum(axis=0))
    np.testing.assert_allclose(phi[0], expected / expected.sum())
    np.testing.assert_allclose(model.topic_word().sum(axis=1), 1)


def test_alpha_must_stay_positive():
    with pytest.raises(ValueError, match="alpha_shape"):
        PaperSrem(2, alpha_shape=1.0)
