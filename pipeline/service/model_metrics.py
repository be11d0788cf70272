"""The model's health and its topics' traffic, as metrics."""

import collections
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from prometheus_client import Counter, Gauge

from topicwire.operators import TopicOperator
from topicwire.pipeline import metrics
from topicwire.pipeline.logs import printable
from topicwire.pipeline.reading.articles import Article
from topicwire.pipeline.service.outcomes import Outcome
from topicwire.pipeline.settings import Role

MAX_SHARE_SERIES = 200


class _TopicCounters:
    """A series for each live topic. Retired ones are removed, so that there are never many more than topics."""

    def __init__(self) -> None:
        self.enabled = True
        self._series: dict[int, Counter] = {}

    def add(self, counts: Mapping[int, int]) -> None:
        if not self.enabled:
            return
        for topic, count in counts.items():
            if topic not in self._series:
                self._series[topic] = metrics.TOPIC_ARTICLES.labels(topic)
            self._series[topic].inc(count)

    def keep(self, topics: Iterable[int]) -> None:
        live = set(topics)
        for topic in self._series.keys() - live:
            metrics.TOPIC_ARTICLES.remove(topic)
            del self._series[topic]
        self.add(dict.fromkeys(live - self._series.keys(), 0))


_topic_counters = _TopicCounters()


def announce_role(role: Role) -> None:
    metrics.ROLE.labels(role).set(1)
    # The label workers count the same articles, and a sum over replicas must hold each once.
    _topic_counters.enabled = role is not Role.LEARN


def count_articles(outcomes: list[Outcome]) -> None:
    assignments = [item.assignment for item in outcomes if item.assignment and type(item.reading) is Article]
    # A repeat is no news, and the model has already learned it, which would flatter the perplexity.
    new = [assignment for assignment in assignments if not assignment.repeat]
    metrics.ARTICLES.inc(len(assignments))
    metrics.REPEATS.inc(len(assignments) - len(new))
    metrics.TOKENS.inc(sum([assignment.tokens for assignment in assignments]))
    metrics.UNKNOWN_TOKENS.inc(sum([assignment.unknown for assignment in assignments]))
    metrics.PERPLEXITY.observe_all([assignment.perplexity for assignment in new if assignment.perplexity])
    first_topics = [assignment.topics[0].id for assignment in new if assignment.topics]
    metrics.WITHOUT_TOPIC.inc(len(new) - len(first_topics))
    _topic_counters.add(collections.Counter(first_topics))


@contextmanager
def counting_births(operator: TopicOperator) -> Iterator[None]:
    """Count the topics and stories that begin inside this block, unless it fails."""
    first_topic, first_story = operator.next_topic_id, operator.next_story_id
    yield
    metrics.TOPIC_BIRTHS.inc(operator.next_topic_id - first_topic)
    metrics.STORIES_BEGUN.inc(operator.next_story_id - first_story)


class _Series:
    """A gauge whose series are exactly those last given."""

    def __init__(self, gauge: Gauge) -> None:
        self._gauge = gauge
        self._shown: Mapping[tuple[object, ...], float] = {}

    def show(self, values: Mapping[tuple[object, ...], float]) -> None:
        for labels in self._shown.keys() - values.keys():
            self._gauge.remove(*labels)
        for labels, value in values.items() - self._shown.items():
            self._gauge.labels(*labels).set(value)
        self._shown = values


class ModelGauges:
    def __init__(self) -> None:
        self._shares, self._labels = _Series(metrics.TOPIC_SHARE), _Series(metrics.TOPIC_INFO)

    def show(self, operator: TopicOperator) -> None:
        shares = operator.shares()
        metrics.MODEL_TOPICS.set(operator.options.num_topics)
        metrics.LIVE_TOPICS.set(len(shares))
        metrics.LIVE_STORIES.set(operator.live_stories)
        entropy = -sum(share * math.log(share) for share in shares.values() if share > 0)
        metrics.EFFECTIVE_TOPICS.set(math.exp(entropy) if any(shares.values()) else 0)
        largest = sorted(shares, key=shares.__getitem__)[-MAX_SHARE_SERIES:]
        self._shares.show({(topic,): shares[topic] for topic in largest})
        visible = [entry for entry in operator.catalogue() if entry.retired is None and not entry.hidden]
        self._labels.show({(entry.id, printable(entry.label)): 1 for entry in visible})
        _topic_counters.keep(shares)

    def withdraw(self) -> None:
        """For a replica that stops working, whose labels would miss every later edit."""
        self._shares.show({})
        self._labels.show({})
