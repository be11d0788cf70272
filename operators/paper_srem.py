"""Algorithm 4 of Sato, Kurihara and Nakagawa (NIPS 2010), as the paper has it: the reference for the tuned kernel."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def digamma(values: ArrayLike) -> Array:
    """For positive values, to about twelve digits: ten steps of the recurrence, then the asymptotic series."""
    start = np.asarray(values, np.float64)
    shifted = start + 10
    square = shifted**-2
    series = square * (1 / 12 - square * (1 / 120 - square * (1 / 252 - square / 240)))
    steps = (1 / (start[..., None] + np.arange(10))).sum(axis=-1)
    return np.asarray(np.log(shifted) - 0.5 / shifted - series - steps)


class PaperSrem:
    """Single-pass LDA with a responsibility for each token and a digamma for each token and topic.

    The paper gives no value for the word prior (its lambda), nor for the Gamma prior on alpha (its a0 and b0).
    Word ids count up from 0 in the order in which the stream first uses them.
    """

    def __init__(
        self,
        num_topics: int,
        *,
        word_prior: float = 0.01,
        alpha_shape: float = 11.0,
        alpha_rate: float = 100.0,
        sweeps: int = 5,
        seed: int = 0,
    ) -> None:
        if min(word_prior, alpha_shape - 1, alpha_rate) <= 0 or min(num_topics, sweeps) < 1:
            raise ValueError("alpha_shape must exceed 1, and num_topics, word_prior, alpha_rate and sweeps be positive")
        self._word_prior = word_prior
        self._sweeps = sweeps
        self._random = np.random.default_rng(seed)
        self._counts = np.zeros((0, num_topics))
        self._vocabulary_size = 0
        self._topic_totals = np.zeros(num_topics)
        self._alpha_shape = np.full(num_topics, alpha_shape)
        self._alpha_rate = alpha_rate

    def alpha(self) -> Array:
        return np.asarray((self._alpha_shape - 1) / self._alpha_rate)

    def topic_word(self) -> Array:
        """Each topic's probability of each word seen so far."""
        return self._beta(self._counts[: self._vocabulary_size], self._topic_totals).T

    def learn(self, tokens: Sequence[int], start: Array | None = None) -> Array:
        """Learn one article and return its tokens' responsibilities. They begin at `start`, or else at random."""
        num_topics = len(self._topic_totals)
        if not len(tokens):
            return np.zeros((0, num_topics))
        self._extend_vocabulary(max(tokens) + 1)
        words, word_of_token = np.unique(tokens, return_inverse=True)
        phi = self._random.dirichlet(np.ones(num_topics), len(tokens)) if start is None else start.copy()
        old_alpha = alpha = self.alpha()
        beta = self._beta(self._counts[words], self._topic_totals)
        topic_counts = phi.sum(axis=0)

        for _ in range(self._sweeps):
            for token, word in enumerate(word_of_token):
                updated = beta[word] * np.exp(digamma(alpha + topic_counts))
                updated /= updated.sum()
                topic_counts += updated - phi[token]
                phi[token] = updated
            topic_counts = phi.sum(axis=0)
            word_counts = np.zeros((len(words), num_topics))
            np.add.at(word_counts, word_of_token, phi)
            beta = self._beta(self._counts[words] + word_counts, self._topic_totals + topic_counts)
            shape_gain = old_alpha * (digamma(old_alpha + topic_counts) - digamma(old_alpha))
            rate_gain = float(digamma(len(tokens) + old_alpha.sum()) - digamma(old_alpha.sum()))
            alpha = (self._alpha_shape + shape_gain - 1) / (self._alpha_rate + rate_gain)

        self._counts[words] += word_counts
        self._topic_totals += topic_counts
        self._alpha_shape += shape_gain
        self._alpha_rate += rate_gain
        return phi

    def _beta(self, counts: Array, topic_totals: Array) -> Array:
        return (self._word_prior + counts) / (self._word_prior * self._vocabulary_size + topic_totals)

    def _extend_vocabulary(self, size: int) -> None:
        self._vocabulary_size = max(self._vocabulary_size, size)
        if size > len(self._counts):
            self._counts = np.pad(self._counts, ((0, size), (0, 0)))
