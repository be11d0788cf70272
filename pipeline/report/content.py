"""The data that the page draws from, as JSON that is safe inside a script element."""

import math
from bisect import bisect_right
from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from topicwire.operators.topics.history import Period, least_telling
from topicwire.pipeline.calendar import Mark
from topicwire.pipeline.report.overview import Overview

MAX_SHARES = 1_000_000  # Topics times periods. Past this, periods are joined.
_MIN_PERIODS = 20
_TOO_FEW_ARTICLES = 100


def content_of(overview: Overview | None) -> bytes:
    """A service that has no model yet gives `null`."""
    if overview is None:
        return b"null"
    entries = overview.entries
    bounds = _bounds(overview.periods) if entries else []
    periods = overview.periods if bounds else []
    amounts = _amounts(periods, np.array([entry.id for entry in entries], np.int64))
    if periods:
        kept = _bounds_to_keep(bounds, max(MAX_SHARES // len(entries), _MIN_PERIODS))
        amounts, bounds = np.add.reduceat(amounts, kept[:-1]), [bounds[index] for index in kept]
    shares = amounts.T / np.diff(bounds)
    content = {
        "model": overview.lineage,
        "articles": overview.articles,
        "marks": trusted_marks(overview.marks),
        "bounds": bounds,
        # A row for each topic. Square roots keep three digits of a small share in 16 bits.
        "shares": np.rint(np.sqrt(shares.clip(0, 1)) * 0xFFFF).astype("<u2").tobytes(),
        # Ids are text, since they may be too large for JavaScript's numbers.
        "topics": [
            (
                str(entry.id),
                entry.label,
                entry.words,
                round(overview.shares.get(entry.id, 0.0), 6),
                entry.born,
                entry.retired,
                None if entry.successor is None else str(entry.successor),
                int(entry.named),
                int(entry.pinned),
                int(entry.hidden),
            )
            for entry in entries
        ],
    }
    return msgspec.json.encode(content).replace(b"<", b"\\u003c")


def trusted_marks(marks: Sequence[Mark]) -> list[Mark]:
    """The most marks that are in order of time, or none if the stream as a whole is not."""
    runs: list[list[Mark]] = []  # Of each length, the run that ends earliest.
    for mark in marks:
        length = bisect_right(runs, mark[1], key=lambda run: run[-1][1])
        runs[length : length + 1] = [[*(runs[length - 1] if length else ()), mark]]
    # Even in a shuffle, nearly twice the square root are in order by chance.
    return runs[-1] if len(runs) > max(2 * math.sqrt(len(marks)), 2 / 3 * len(marks)) else []


def _bounds(periods: Sequence[Period]) -> list[int]:
    """The article counts around the periods, or none if there is no history to speak of."""
    if not periods:
        return []
    ends, recorded = [period.end for period in periods], math.ceil(periods[0].amounts.sum())
    if 2 * recorded >= ends[0] or ends[0] < _TOO_FEW_ARTICLES:
        return [0, *ends]
    # The model was fitted to an archive of which it has no history, or its first topic came late.
    start = ends[0] - max(recorded, 1)
    return [start, *ends] if ends[-1] - start >= _TOO_FEW_ARTICLES else []


def _amounts(periods: Sequence[Period], ids: NDArray[np.int64]) -> NDArray[np.float32]:
    """A row for each period, and a column for each of these ascending ids."""
    amounts = np.zeros((len(periods), len(ids)), np.float32)
    for row, period in zip(amounts, periods, strict=True):
        columns = np.searchsorted(ids, period.ids).clip(max=len(ids) - 1)
        listed = ids[columns] == period.ids
        row[columns[listed]] = period.amounts[listed]
    return amounts


def _bounds_to_keep(bounds: list[int], max_periods: int) -> list[int]:
    kept = list(range(len(bounds)))
    while len(kept) - 1 > max_periods:
        del kept[1 + least_telling([bounds[index] - bounds[0] for index in kept[1:]])]
    return kept
