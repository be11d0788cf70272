"""Puts articles and deletions through the operator, the same for Kafka and for files."""

from collections.abc import Iterable
from itertools import groupby
from typing import cast

from topicwire.operators import Assignment, TopicOperator
from topicwire.pipeline.logs import log
from topicwire.pipeline.reading.articles import Article, Deletion
from topicwire.pipeline.reading.dates import time_of


def assign(
    operator: TopicOperator, readings: Iterable[Article | Deletion], *, learn: bool, all_topics: bool
) -> list[Assignment]:
    """An assignment for each article. A model that learns also takes each deletion, in its place among them."""
    assignments: list[Assignment] = []
    for kind, run in groupby(readings, type):
        if kind is Article:
            assignments += _label(operator, cast(list[Article], list(run)), learn=learn, all_topics=all_topics)
        elif learn:
            operator.delete([deletion.id_scope + deletion.id for deletion in run if deletion.id])
    return assignments


def _label(operator: TopicOperator, articles: list[Article], *, learn: bool, all_topics: bool) -> list[Assignment]:
    texts, times = [article.text for article in articles], list(map(time_of, articles))
    if not learn:
        return operator.infer(texts, times=times, all_topics=all_topics)
    keys = [item.id_scope + item.id if item.id and item.id_may_recur else item.key for item in articles]
    return operator.process(
        texts, ids=revision_ids(articles), keys=keys if any(keys) else None, times=times, all_topics=all_topics
    )


def revision_ids(articles: list[Article]) -> list[str | None]:
    """Only an article's own id marks a revision. A key or a path that stands in for one may well recur."""
    return [None if item.id_may_recur else item.id and item.id_scope + item.id for item in articles]


def warn_of_repeats(repeats: int, articles: int) -> None:
    if repeats > articles / 2:
        log.warning(
            "%d of %d articles repeat a recent text or id, so they were not learned. "
            "If the ids are only row numbers, leave them out or name another --id-field.",
            *(repeats, articles),
        )
