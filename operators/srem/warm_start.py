"""Puts topics that were fitted to an archive in the place of those that sREM learned from it."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.options import ModelOptions
from topicwire.operators.srem.model import Model
from topicwire.operators.srem.perplexity import LN_2
from topicwire.operators.srem.statistics import ANY_WEIGHT, Statistics
from topicwire.operators.text.bags import Bags
from topicwire.operators.topics.history import History, even_periods

MIN_COUNT = 0.05  # Of a token. Less would only fill snapshots, and keep a dead topic from counting as empty.
_ROWS_AT_ONCE = 4096


def install_topics(
    model: Statistics, options: ModelOptions, word_topic: NDArray[np.floating], topic_uses: NDArray[np.floating]
) -> None:
    """Each article so far weighs as much as the next one, but together no more than the half-life ever retains."""
    progress = model.progress
    used, learned = int(progress["vocabulary"][0]), int(progress["learned"][0])
    _check(word_topic, topic_uses, (used, options.num_topics))
    weight = float(progress["weight"][0]) * min(1, options.half_life / LN_2 / learned)
    counts = model.word_topic[:used, : options.num_topics]
    for start in range(0, used, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        counts[rows] = _pruned(word_topic[rows]) * weight
    model.word_totals[:used] = counts.sum(axis=1, dtype=np.float64)
    model.topic_totals[:] = counts.sum(axis=0, dtype=np.float64)
    model.topic_uses[:] = topic_uses * (model.topic_totals > 0) * weight
    model.topic_young_until[:] = 0
    progress["tokens"], progress["uses"] = math.fsum(model.topic_totals), math.fsum(model.topic_uses)
    progress["weighted_articles"] = learned * weight
    model.topic_activity[:] = model.topic_totals * (progress["activity"][0] / progress["tokens"][0])


def check_archive(archive: Bags, vocabulary_size: int) -> None:
    """The kernel trusts its indexes."""
    starts, words, counts, unknown = archive
    has_shape = len(starts) == len(unknown) + 1 and len(words) == len(counts)
    if not has_shape or np.diff(starts, prepend=0, append=len(words)).min() < 0 or counts.min(initial=1) < 1:
        raise ValueError("the archive's arrays are not such as `encode` gives")
    if words.min(initial=0) < 0 or words.max(initial=-1) >= vocabulary_size:
        raise ValueError("the archive holds a word id that the vocabulary lacks: encode it again with this operator")


def history_of(model: Model, ids: Sequence[int], archive: Bags) -> History:
    """By the topics as they are now. The archive stands for all articles so far, though it may lack the wordless."""
    history, size = History(), len(archive.unknown)
    for start, end in even_periods(min(size, model.articles)):
        period = Bags(archive.starts[start : end + 1], archive.words, archive.counts, archive.unknown[start:end])
        outcomes, topics = model.run(period, learn=False, min_weight=ANY_WEIGHT)
        topics = topics[: outcomes["last"][-1]]
        amounts = np.bincount(topics["slot"], topics["weight"], model.options.num_topics).astype(np.float64)
        history.add(max(end, end * model.articles // size), ids, amounts)
    return history


def _check(word_topic: NDArray[np.floating], topic_uses: NDArray[np.floating], shape: tuple[int, int]) -> None:
    if not shape[0]:
        raise ValueError("no article so far had a usable word, so there is nothing that topics could be fitted to")
    if word_topic.shape != shape or topic_uses.shape != shape[1:]:
        raise ValueError(f"word_topic must have the shape {shape}, and topic_uses {shape[1:]}")
    if not all(counts.min() >= 0 and counts.max() < 2**53 for counts in (word_topic, topic_uses)):
        raise ValueError("a count is negative, huge or not a number")
    if not word_topic.any():
        raise ValueError("every count is zero")


def _pruned(rows: NDArray[np.floating]) -> NDArray[np.floating]:
    """A word's small counts go to its others."""
    kept = rows * (rows >= np.minimum(rows.max(axis=1, keepdims=True), MIN_COUNT))
    before, after = rows.sum(axis=1, keepdims=True), kept.sum(axis=1, keepdims=True)
    return np.asarray(kept * (before / np.where(after > 0, after, 1)))
