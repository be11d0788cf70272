"""Invented overviews, whose figures are known in advance."""

import random
import string
from datetime import UTC, datetime

import numpy as np

from topicwire.operators import CatalogueEntry
from topicwire.operators.topics.history import MAX_PERIODS, Period
from topicwire.pipeline.report.overview import Overview

START = datetime(2026, 3, 1, tzinfo=UTC).timestamp()
DAY = 86_400


def entry(topic_id, words, *, label=None, born=0, **fields):
    words = words.split() if isinstance(words, str) else words
    return CatalogueEntry(topic_id, label or " ".join(words[:3]) or f"topic {topic_id}", words, 0.0, born, **fields)


def period(end, amounts):
    return Period(end, np.array(list(amounts), np.int64), np.array(list(amounts.values()), np.float32))


def overview(entries, periods=(), marks=(), articles=None):
    live = [entry.id for entry in entries if entry.retired is None]
    shares = dict.fromkeys(live, 1 / len(live))
    return Overview("7c1e09ab", articles or periods[-1].end, entries, shares, list(periods), list(marks))


def newsroom():
    """4,800 articles, 100 a day. Topic 1 retires into 0 when 5 is born, and the last tenth is the latest period."""
    entries = [
        entry(0, "oil opec barrel crude", label="Energy", named=True, pinned=True),
        entry(1, "gas pipeline turmoil", retired=3000, successor=0),
        entry(2, "election vote café strasse"),
        entry(3, "subscribe newsletter oil", hidden=True),
        entry(4, "match goal league"),
        entry(5, "quake rescue tremor", born=3000),
        entry(6, "", born=4800),
    ]
    periods = [
        period(3000, {0: 600, 1: 300, 2: 300, 3: 1200, 4: 600}),
        period(4320, {0: 396, 2: 132, 3: 528, 4: 264}),
        period(4800, {0: 96, 2: 96, 3: 48, 4: 48, 5: 192}),
    ]
    return overview(entries, periods, [(100 * day, START + day * DAY) for day in range(1, 49)])


def crowded(live, retired):
    """Ten million articles with a full history, in which every topic has a part in every period of its life."""
    rng, numbers = random.Random(0), np.random.default_rng(0)
    articles = 10_000_000
    ends = [*(articles - np.geomspace(0.95 * articles, 1000, MAX_PERIODS - 1)).astype(int).tolist(), articles]
    changes = sorted(rng.choices(ends[:-1], k=retired))
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 10))) for _ in range(20_000)]
    entries = [
        entry(
            topic,
            rng.sample(words, 10),
            born=changes[topic - live] if topic >= live else 0,
            retired=changes[topic] if topic < retired else None,
            successor=topic + 1 if topic < retired else None,
        )
        for topic in range(live + retired)
    ]
    born, gone = np.array([(entry.born, entry.retired or articles) for entry in entries]).T
    sizes, periods = numbers.lognormal(size=len(entries)), []
    for start, end in zip([0, *ends], ends, strict=False):
        ids = np.flatnonzero((born <= start) & (gone >= end))
        amounts = sizes[ids] * numbers.gamma(8, size=len(ids))
        periods.append(Period(end, ids, (amounts / amounts.sum() * (end - start)).astype(np.float32)))
    return overview(entries, periods, [(end, START + 3 * end) for end in ends])
