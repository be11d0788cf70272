"""The tuned kernel's rules in slow, plain numpy. Tests hold the kernel to it, and `departures` undoes one at a time.

It states how an article is labelled and learned. Births, which happen between articles, are not part of it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.batch.numerics import Array
from topicwire.operators.kernels.lanes import LANES
from topicwire.operators.options import ModelOptions
from topicwire.operators.srem import choosing, learning, sweeps

Ids = NDArray[np.int32]


class Outcome(NamedTuple):
    weights: Array
    fit: float
    perplexity: float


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
        self.youth = np.zeros(num_topics)
        self.counts = np.zeros((max_words, num_topics))
        self.word_totals = np.zeros(max_words)
        self.topic_totals = np.zeros(num_topics)
        self.topic_uses = np.zeros(num_topics)
        self.vocabulary_size = 0
        self.learned = 0
        self.weight = 1.0
        self.weighted_articles = 0.0

    def learn(self, words: Ids, counts: Ids) -> Outcome:
        """Learn an article, given as distinct word ids and their counts."""
        self.vocabulary_size = max(self.vocabulary_size, int(words.max()) + 1)
        self.word_totals[words] += self.weight * counts
        stream, beta, sizes = self.probabilities(words)
        votes, alpha = counts**self.vote_power, self.alpha()

        demand = votes @ normalized(beta * self.jitter() / sizes**self.head_start)
        spare_empty_topics = np.flatnonzero(self.topic_totals == 0)[1:]
        ranked = np.argsort(-demand, kind="stable")
        chosen = ranked[~np.isin(ranked, spare_empty_topics)][: self.kept_topics]
        favour = 1 + choosing.YOUNG_FAVOUR * self.youth[chosen]
        if self.learned >= choosing.PATIENCE * len(demand):
            favour[self.topic_totals[chosen] == 0] = choosing.EMPTY_FAVOUR
        beta, alpha, expected = beta[:, chosen], alpha[chosen], demand[chosen]
        for _ in range(sweeps.NARROW_SWEEPS):
            theta = self.proportions(alpha, expected) * favour
            expected = votes @ normalized(beta * theta)
        likelihoods = beta @ normalized(theta)
        explained = likelihoods > 1.001 * stream
        perplexity = np.exp(-(counts @ np.log(likelihoods)) / counts.sum())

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
        return Outcome(
            shares.sum(axis=0) / counts.sum(), float(counts[explained].sum() / counts.sum()), float(perplexity)
        )

    def probabilities(self, words: Ids) -> tuple[Array, Array, Array]:
        """The words' probabilities in the stream at large and in each topic, and the topics' sizes, prior included."""
        tokens = self.word_totals[: self.vocabulary_size].sum()
        stream = (1 - self.flat_share) * self.word_totals[words] / tokens + self.flat_share / self.vocabulary_size
        mass = self.prior_mass(tokens)
        sizes = self.topic_totals + mass
        return stream, (self.counts[words] + mass * stream[:, None]) / sizes, sizes

    def prior_mass(self, tokens: float) -> float:
        return float(self.weight * sweeps.PRIOR_STRENGTH * np.sqrt(tokens / self.weight / len(self.topic_totals)))

    def jitter(self) -> Array:
        key = mixed(mixed(np.array([self.seed], np.int64)) + self.learned)
        draws = (mixed(key + np.arange(len(self.topic_totals))) >> 40) & 0xFFFF
        return np.asarray(1 + choosing.JITTER * draws / 0x10000)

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
        return self.probabilities(np.arange(self.vocabulary_size, dtype=np.int32))[1].T


def normalized(rows: Array) -> Array:
    return np.asarray(rows / rows.sum(axis=-1, keepdims=True))


def mixed(counters: NDArray[np.int64]) -> NDArray[np.int64]:
    product = counters * choosing.MIXERS[0]
    return (product ^ (product >> 32)) * choosing.MIXERS[1]
