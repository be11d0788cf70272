"""The fixed-point step for alpha under a Gamma prior: equations 5 and 15 to 18 of Sato et al."""

from typing import NamedTuple

import numpy as np

from topicwire.operators.batch.counts import Counts
from topicwire.operators.batch.numerics import Array, digamma
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import Floats

_NEGLIGIBLE = 1e-6


class Evidence(NamedTuple):
    """A Gamma distribution for each alpha, whose mode is `gains / exposure`: the paper's (a - 1) / b."""

    gains: Array
    exposure: Array  # One element, so that kernels can change it.

    @staticmethod
    def prior(alpha: float, num_topics: int, exposure: float) -> Evidence:
        return Evidence(np.full(num_topics, alpha * exposure), np.full(1, float(exposure)))


def refit_firmly(counts: Counts, alpha: float) -> None:
    """With a prior that grows with the corpus. A random start spreads each article over all topics, and under a weak
    prior that raises alpha, which keeps them spread.
    """
    refit(counts, alpha, strength=len(counts.article_topic))


def refit(counts: Counts, alpha: float, strength: float) -> None:
    """One step from every article's counts, under a prior that peaks at `alpha`. `strength` is the paper's b0."""
    evidence = Evidence.prior(alpha, counts.num_topics, strength)
    _add_articles(counts.alpha, counts.article_topic, evidence)
    counts.alpha[0, : counts.num_topics] = evidence.gains / evidence.exposure


@kernel
def _add_articles(alpha: Floats, article_topic: Floats, evidence: Evidence) -> None:
    for article in range(len(article_topic)):
        add_article(alpha[0], article_topic[article], evidence)


@inlined
def add_article(alpha: Floats, topic_counts: Floats, evidence: Evidence) -> None:
    length = alpha_sum = 0.0
    for topic in range(len(evidence.gains)):
        old, count = np.float64(alpha[topic]), np.float64(topic_counts[topic])
        length, alpha_sum = length + count, alpha_sum + old
        if count > _NEGLIGIBLE:
            evidence.gains[topic] += old * (digamma(old + count) - digamma(old))
    evidence.exposure[0] += digamma(alpha_sum + length) - digamma(alpha_sum)
