"""Puts articles through the operator, the same for Kafka and for files."""

from topicwire.operators import Assignment, TopicOperator
from topicwire.pipeline.logs import log
from topicwire.pipeline.reading.articles import Article


def assign(operator: TopicOperator, articles: list[Article], *, learn: bool, all_topics: bool) -> list[Assignment]:
    texts = [article.text for article in articles]
    if not learn:
        return operator.infer(texts, all_topics=all_topics)
    return operator.process(texts, ids=revision_ids(articles), all_topics=all_topics)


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
