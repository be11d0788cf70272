"""Every metric, declared once with its meaning. docs/monitoring.md lists them from here."""

from collections.abc import Sequence

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

from topicwire.pipeline.reading.articles import Reason

disable_created_metrics()
REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

STAGES = ("consume", "parse", "registry", "label", "encode", "commit", "snapshot_copy", "snapshot_upload", "recover")


class BatchHistogram(Histogram):
    def observe_all(self, amounts: Sequence[float]) -> None:
        """As `observe` for each, but with one update for each bucket."""
        self._sum.inc(sum(amounts))
        counts = np.bincount(np.searchsorted(self._upper_bounds, amounts)).tolist()
        for bucket, count in zip(self._buckets, counts, strict=False):
            if count:
                bucket.inc(count)


def _counter(name: str, meaning: str, label: str | None = None, values: tuple[str, ...] = ()) -> Counter:
    counter = Counter(f"topicwire_{name}", meaning, [label] if label else [], registry=REGISTRY)
    # A series that first appears at 1 shows no increase, so the known ones start at 0.
    for value in values:
        counter.labels(value)
    return counter


def _gauge(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(f"topicwire_{name}", meaning, labels, registry=REGISTRY)


ARTICLES = _counter("articles", "Articles whose assignment was committed, or that a learner has learned.")
TOKENS = _counter("tokens", "Usable words in those articles.")
UNKNOWN_TOKENS = _counter("unknown_tokens", "Those of the words that the vocabulary lacked before their article.")
REPEATS = _counter("repeats", "Those of the articles that were resent or revised, and so not learned again.")
WITHOUT_TOPIC = _counter(
    "articles_without_topic", "Those of the articles, repeats aside, that no topic explains. 0 with `--all-topics`."
)
PERPLEXITY = BatchHistogram(
    "topicwire_perplexity",
    "Each new article's perplexity before it was learned. It rises when the news outruns the model.",
    buckets=[round(100 * 2 ** (step / 2)) for step in range(-6, 21)],
    registry=REGISTRY,
)
TOMBSTONES = _counter("tombstones", "Tombstones passed on.")
DELETIONS = _counter("deletions", "Delete events passed on.")
PASSED_OVER = _counter(
    "passed_over", "Messages that were given no output on purpose.", "reason", ("filtered", "unchanged")
)
DEAD_LETTERS = _counter("dead_letters", "Messages committed to the dead-letter topic.", "reason", tuple(Reason))
LAG = _gauge("lag_messages", "Input offsets not yet committed. Sampled apart from the loop.", "partition")
STAGE_SECONDS = Histogram(
    "topicwire_stage_seconds",
    "Time that each stage took, for each batch, snapshot or recovery.",
    ["stage"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.25, 1, 5, 30),
    registry=REGISTRY,
)
STALLED_SECONDS = _gauge("stalled_seconds", "How long the loop has been held in a stage, once past 5 s.", "stage")
ROLE = _gauge("role", "1 for this replica's `--role`.", "role")
PHASE = _gauge("phase", "1 for what this replica is doing now, 0 for the rest.", "phase")
BROKERS_UP = _gauge("brokers_up", "1 if Kafka answered the last request for the input's end offsets.")
TRANSACTION_RETRIES = _counter(
    "transaction_retries", "Transactions that failed or had to be resumed, by Kafka's error.", "error", ("_TIMED_OUT",)
)
REGISTRY_FAILURES = _counter("registry_failures", "Requests to the Schema Registry that failed, and were retried.")
RECOVERIES = _counter("recoveries", "Times that the replica dropped its model and rebuilt it.")
LOST_OFFSETS = _counter("lost_offsets", "Input offsets that expired before they were read.")
INPUT_RESETS = _counter("input_resets", "Times that the input lost its history.", "cause", ("recreated", "truncated"))
UNLEARNED = _counter(
    "unlearned_articles", "Articles that were labelled but are not in the model.", "cause", ("recovery", "sampling")
)
MODEL_ARTICLES = _gauge("model_articles", "Articles that the model has learned in its lifetime.")
VOCABULARY_WORDS = _gauge("vocabulary_words", "Words in the vocabulary.")
MODEL_TOPICS = _gauge("model_topics", "The most topics that can be live.")
LIVE_TOPICS = _gauge("live_topics", "Topics that have been born and have not retired.")
EFFECTIVE_TOPICS = _gauge(
    "effective_topics", "The exponential of the shares' entropy. It falls towards 1 in a collapse."
)
TOPIC_BIRTHS = _counter("topic_births", "Topics born from stories.")
LIVE_STORIES = _gauge("live_stories", "Stories that an article can still join.")
STORIES_BEGUN = _counter("stories_begun", "Articles that joined no story, and began a new one.")
EDITS = _counter("edits", "Edits that were applied to the model.")
TOPIC_SHARE = _gauge("topic_share", "Share of the words learned, for the 200 largest topics.", "topic")
TOPIC_ARTICLES = _counter("topic_articles", "Articles labelled, repeats aside, by their first topic.", "topic")
TOPIC_INFO = _gauge("topic_info", "1 for each live topic that is not hidden, with its label.", "topic", "label")
SNAPSHOT_AGE = _gauge("snapshot_age_seconds", "Age of the newest snapshot. It also grows while the feed is silent.")
SNAPSHOT_BYTES = _gauge("snapshot_bytes", "Size of the newest snapshot.")
UNSAVED_SECONDS = _gauge("unsaved_seconds", "Age of the oldest change that no snapshot holds. Alert on this one.")
STORE_FAILURES = _counter("store_failures", "Failed attempts to write or list snapshots.")
DAMAGED_SNAPSHOTS = _counter("damaged_snapshots", "Times that a damaged snapshot was passed over for an older one.")
