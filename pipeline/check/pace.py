"""What the feed's rate means for the model's memory, and for how long Kafka keeps what a recovery needs."""

import time

from confluent_kafka import Message, TopicPartition
from confluent_kafka.admin import OffsetSpec

from topicwire.pipeline.check.findings import Findings, Verdict
from topicwire.pipeline.kafka.cluster import REQUEST_SECONDS, Cluster, is_compacted
from topicwire.pipeline.kafka.owned_topics import reconfigure
from topicwire.pipeline.settings import ServiceSettings

_DAY = 24 * 3600
# A whole week, since news is slow at weekends.
_WINDOW_SECONDS = 7 * _DAY
_SHORTEST_WINDOW_SECONDS = 600


def check_half_life(cluster: Cluster, half_life: int, findings: Findings) -> float | None:
    """Returns the messages a second, where the input spans long enough to tell."""
    topic, now = cluster.settings.input_topic, time.time()
    ends = cluster.end_offsets(topic, range(cluster.input_shape().partitions))
    since = OffsetSpec.for_timestamp(int((now - _WINDOW_SECONDS) * 1000))
    requests = {TopicPartition(topic, partition): since for partition in ends}
    futures = cluster.admin.list_offsets(requests, request_timeout=REQUEST_SECONDS)
    starts = {at.partition: future.result() for at, future in futures.items() if future.result().offset >= 0}
    seconds = now - min((start.timestamp / 1000 for start in starts.values()), default=now)
    count = sum(ends[partition] - start.offset for partition, start in starts.items())
    if seconds < _SHORTEST_WINDOW_SECONDS or count <= 0:
        why = "the last week's input spans under ten minutes, which gives no rate"
        findings.add(Verdict.UNVERIFIED, "half-life", f"{half_life:,} articles; {why}")
        return None
    rate = count / seconds
    findings.add(
        Verdict.OK,
        "half-life",
        f"{half_life:,} articles is about {half_life / rate / _DAY:,.1f} days, at {rate * _DAY:,.0f} messages a day "
        f"({count:,} in the last {_duration(seconds)})",
    )
    return rate


def check_retention(
    cluster: Cluster, service: ServiceSettings, rate: float | None, sample: list[Message], findings: Findings
) -> None:
    topic = cluster.settings.input_topic
    config = cluster.topic_config(topic)
    if not config:
        findings.add(Verdict.UNVERIFIED, "retention", f"reading it takes DescribeConfigs on {topic}")
        return
    limits = _limits(config, cluster.input_shape().partitions, rate, sample)
    if "retention.bytes" not in limits and config.get("retention.bytes", "-1") != "-1":
        findings.add(Verdict.UNVERIFIED, "retention", "without the feed's rate, retention.bytes gives no time")
    if not limits:
        findings.add(Verdict.OK, "retention", "no input expires with time")
        return
    name = min(limits, key=limits.__getitem__)
    seconds = limits[name]
    kept = f"{name}={config[name]} keeps input for {_duration(seconds)}"
    spare = seconds - service.snapshot_seconds - service.failover_seconds
    enough = -1 if name == "retention.bytes" else _WINDOW_SECONDS * 1000
    remedy = reconfigure(cluster, topic, f"{name}={enough}")
    if spare > 0:
        covered = f"{kept}, which covers recovery after an outage of up to {_duration(spare)}"
        verdict = Verdict.OK if spare >= _DAY / 2 else Verdict.WARNING
        findings.add(verdict, "retention", covered, "" if verdict is Verdict.OK else remedy)
    else:
        # Compaction takes only the articles that were replaced, and that is Kafka's default.
        verdict = Verdict.WARNING if name == "min.compaction.lag.ms" else Verdict.FAILED
        findings.add(
            verdict, "retention", f"{kept}, less than --snapshot-seconds, so a crash can lose learning", remedy
        )


def _limits(config: dict[str, str], partitions: int, rate: float | None, sample: list[Message]) -> dict[str, float]:
    """For how many seconds each of the topic's settings keeps a message."""
    limits = {}
    policy = config.get("cleanup.policy", "delete")
    if is_compacted(config):
        limits["min.compaction.lag.ms"] = int(config.setdefault("min.compaction.lag.ms", "0")) / 1000
    if "delete" in policy and (milliseconds := int(config.get("retention.ms", -1))) >= 0:
        limits["retention.ms"] = milliseconds / 1000
    sample_bytes = sum(map(len, sample))
    if "delete" in policy and (size := int(config.get("retention.bytes", -1))) >= 0 and rate and sample_bytes:
        limits["retention.bytes"] = size * partitions / (rate * sample_bytes / len(sample))
    return limits


def _duration(seconds: float) -> str:
    units = (("days", _DAY), ("hours", 3600), ("minutes", 60))
    name, length = next((unit for unit in units if seconds >= 2 * unit[1]), ("seconds", 1))
    return f"{seconds / length:,.1f}".removesuffix(".0") + f" {name}"
