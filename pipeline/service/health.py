"""The model's health, as metrics."""

import math

from topicwire.operators import TopicOperator
from topicwire.pipeline import metrics
from topicwire.pipeline.reading.articles import Article
from topicwire.pipeline.service.outcomes import Outcome

MAX_SHARE_SERIES = 200
_LIVE_PART_OF_EVEN_SHARE = 0.1


def count_articles(outcomes: list[Outcome]) -> None:
    assignments = [item.assignment for item in outcomes if item.assignment and type(item.reading) is Article]
    metrics.ARTICLES.inc(len(assignments))
    metrics.REPEATS.inc(sum([assignment.repeat for assignment in assignments]))
    metrics.TOKENS.inc(sum([assignment.tokens for assignment in assignments]))
    metrics.UNKNOWN_TOKENS.inc(sum([assignment.unknown for assignment in assignments]))
    for assignment in assignments:
        # The model has already learned a repeat, which would flatter it.
        if assignment.perplexity and not assignment.repeat:
            metrics.PERPLEXITY.observe(assignment.perplexity)


class ModelGauges:
    def __init__(self) -> None:
        self._shown: set[int] = set()

    def show(self, operator: TopicOperator) -> None:
        shares = operator.shares()
        metrics.LIVE_TOPICS.set(sum(share * len(shares) >= _LIVE_PART_OF_EVEN_SHARE for share in shares.values()))
        entropy = -sum(share * math.log(share) for share in shares.values() if share > 0)
        metrics.EFFECTIVE_TOPICS.set(math.exp(entropy) if any(shares.values()) else 0)
        largest = set(sorted(shares, key=shares.__getitem__)[-MAX_SHARE_SERIES:])
        for topic in largest:
            metrics.TOPIC_SHARE.labels(topic).set(shares[topic])
        for topic in self._shown - largest:
            metrics.TOPIC_SHARE.remove(topic)
        self._shown = largest
