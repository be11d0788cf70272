"""Refuses a job that this machine's memory cannot hold."""

import os
from contextlib import suppress
from pathlib import Path

from topicwire.operators.algorithms.corpus import Size
from topicwire.operators.algorithms.numerics import table_bytes
from topicwire.operators.algorithms.options import ALGORITHMS, DEFAULT, FitOptions
from topicwire.pipeline.errors import UserError

_USABLE_SHARE = 0.8
_CORPUS_BYTES = 8  # At most, for each token.
_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def usable_memory() -> float:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return _USABLE_SHARE * min(limits)


def require_memory(name: str, size: Size, options: FitOptions) -> None:
    """`size` may be that of the articles read so far."""
    needed, usable = _bytes_needed(name, size, options), usable_memory()
    if needed <= usable:
        return
    other = DEFAULT if _bytes_needed(DEFAULT, size, options) < needed / 2 else "srem"
    fewer = "topics, articles, particles or revisits" if name == "particle-filter" else "topics or articles"
    raise UserError(
        f"{name} would need {needed / 1e9:,.1f} GB for {options.num_topics:,} topics and the first "
        f"{size.articles:,} articles, and this machine can spare {usable / 1e9:,.1f} GB",
        f"Use fewer {fewer}" + ("." if name == other else f", or the algorithm {other}, which needs far less."),
    )


def _bytes_needed(name: str, size: Size, options: FitOptions) -> int:
    shared = _CORPUS_BYTES * size.tokens + table_bytes(size.words, options.num_topics)
    return shared + ALGORITHMS[name].load().memory(size, options)
