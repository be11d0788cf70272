"""The tuned kernel's rules in slow, plain numpy. Tests hold the kernel to it, and `departures` undoes one at a time.

It mirrors `Learner.run`, the pass that `fit` begins with, where no story guides an article and no topic is born.
"""

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.batch.numerics import Array
from topicwire.operators.kernels.lanes import LANES
from topicwire.operators.options import ModelOptions
from topicwire.operators.srem import choosing, learning, sweeps, unguided

Ids = NDArray[np.int32]


class PlainSrem:
    growth = learning.GROWTH
    early_growth = learning.EARLY_GROWTH
    common_alpha = choosing.COMMON_ALPHA
    flat_share = sweeps.FLAT_SHARE
    kept_topics = LANES
    head_start = 1.0
    vote_power = 0.75
    sharpening = 1.25
    cut = sweeps.CUT

    def __init__(self, num_topics: int, max_words: int, seed: int = 0, half_life: int = ModelOptions.half_life) -> None:
        self.seed = seed
        self.half_life = half_life
        self.counts = np.zeros((max_words, num_topics))
        self.word_totals = np.zeros(max_words)
        self.topic_totals = np.zeros(num_topics)
        self.topic_uses = np.zeros(num_topics)
        self.vocabulary_size = 0
        self.learned = 0
        self.weight = 1.0
        self.weighted_articles = 0.0

    def learn(self, words: Ids, counts: Ids) -> Array:
        """Learn an article, given as distinct word ids and their counts. Returns each topic's share of it."""
        self.vocabulary_size = max(self.vocabulary_size, int(words.max()) + 1)
        self.word_totals[words] += self.weight * counts
        beta, sizes = self.probabilities(words)
        votes, alpha = counts**self.vote_power, self.alpha()

        demand = votes @ normalized(beta * self.jitter() / sizes**self.head_start)
        spare_empty_topics = np.flatnonzero(self.topic_totals == 0)[1:]
        ranked = np.argsort(-demand, kind="stable")
        chosen = ranked[~np.isin(ranked, spare_empty_topics)][: self.kept_topics]
        favour = np.ones(len(chosen))
        if self.learned >= unguided.PATIENCE * len(demand):
            favour[self.topic_totals[chosen] == 0] = unguided.EMPTY_FAVOUR
        beta, alpha, expected = beta[:, chosen], alpha[chosen], demand[chosen]
        for _ in range(sweeps.NARROW_SWEEPS):
            expected = votes @ normalized(beta * self.proportions(alpha, expected) * favour)

        theta = (self.proportions(alpha, expected) * favour) ** self.sharpening
        theta = np.maximum(theta - self.cut * theta.max(), 0)
        shares = np.zeros((len(words), len(demand)))
        shares[:, chosen] = counts[:, None] * normalized(beta * theta)

        self.counts[words] += self.weight * shares
        self.topic_totals += self.weight * shares.sum(axis=0)
        self.learn_alpha(shares.sum(axis=0))
        self.learned += 1
        self.weighted_articles += self.weight
        growth = self.early_growth if self.learned < learning.EARLY_ARTICLES else self.growth
        self.weight *= max(1 + growth / self.learned, 2 ** (1 / self.half_life))
        return np.asarray(shares.sum(axis=0) / counts.sum())

    def probabilities(self, words: Ids) -> tuple[Array, Array]:
        """The words' probabilities in each topic, and the topics' sizes, prior included."""
        tokens = self.word_totals[: self.vocabulary_size].sum()
        stream = (1 - self.flat_share) * self.word_totals[words] / tokens + self.flat_share / self.vocabulary_size
        mass = self.prior_mass(tokens)
        sizes = self.topic_totals + mass
        return (self.counts[words] + mass * stream[:, None]) / sizes, sizes

    def prior_mass(self, tokens: float) -> float:
        return float(self.weight * sweeps.PRIOR_STRENGTH * np.sqrt(tokens / self.weight / len(self.topic_totals)))

    def jitter(self) -> Array:
        key = mixed(mixed(np.array([self.seed], np.int64)) + self.learned)
        draws = (mixed(key + np.arange(len(self.topic_totals))) >> 40) & 0xFFFF
        return np.asarray(1 + unguided.JITTER * draws / 0x10000)

    def proportions(self, alpha: Array, expected: Array) -> Array:
        return np.asarray(
            alpha + np.maximum(expected - min(sweeps.DISCOUNT, sweeps.MAX_DISCOUNTED * expected.max()), 0)
        )

    def alpha(self) -> Array:
        uses = self.topic_uses + choosing.PRIOR_USES * self.weight
        reach = self.topic_uses / (self.weighted_articles + choosing.PRIOR_USES * self.weight * len(uses))
        return np.asarray(choosing.MEAN_ALPHA * uses / uses.mean() + self.common_alpha * reach**2)

    def learn_alpha(self, expected: Array) -> None:
        self.topic_uses += self.weight * expected / (expected + self.alpha())

    def topic_word(self) -> Array:
        return self.probabilities(np.arange(self.vocabulary_size, dtype=np.int32))[0].T


def normalized(rows: Array) -> Array:
    return np.asarray(rows / rows.sum(axis=-1, keepdims=True))


def mixed(counters: NDArray[np.int64]) -> NDArray[np.int64]:
    product = counters * unguided.MIXERS[0]
    return (product ^ (product >> 32)) * unguided.MIXERS[1]
