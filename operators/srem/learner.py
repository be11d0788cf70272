"""sREM's statistics: their memory, their stored form, and the probabilities that they stand for."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.jit import kernel
from topicwire.operators.kernels.lanes import aligned, whole_lanes
from topicwire.operators.kernels.series import LN_2
from topicwire.operators.options import ModelOptions
from topicwire.operators.srem import sweeps, unguided
from topicwire.operators.srem.choosing import fill_alpha
from topicwire.operators.srem.learning import MAX_WEIGHT
from topicwire.operators.srem.statistics import PROGRESS, Statistics
from topicwire.operators.srem.workspace import new_workspace
from topicwire.operators.storing import keep_rows, packed, require, unpack
from topicwire.operators.text.bags import Bags
from topicwire.operators.text.lexicon import word_rows

MIN_COUNT = 0.05  # Of a token, in fitted topics. Less would only fill snapshots.
_ROWS_AT_ONCE = 4096


class Learner:
    """sREM on word ids, after Sato, Kurihara and Nakagawa (NIPS 2010).

    Rows for all `max_words` are reserved at once; the system lends memory as they are used.
    """

    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        rows = word_rows(options.max_words)
        self.statistics = Statistics(
            word_topic=aligned(np.zeros, rows, whole_lanes(options.num_topics)),
            word_totals=np.zeros(rows, np.float32),
            topic_totals=np.zeros(options.num_topics),
            topic_uses=np.zeros(options.num_topics),
            progress=np.zeros(1, PROGRESS),
        )
        self.statistics.progress["weight"] = 1

    @property
    def learned(self) -> int:
        return int(self.statistics.progress["learned"][0])

    @property
    def vocabulary_size(self) -> int:
        return int(self.statistics.progress["vocabulary"][0])

    def run(self, bags: Bags, *, learn: bool) -> NDArray[np.float64]:
        """Divide the articles among the topics with no guidance. Returns how many articles' worth each took."""
        work = new_workspace(self.options.num_topics, int(np.diff(bags.starts).max(initial=0)))
        amounts = np.zeros(self.options.num_topics)
        unguided.run(self.statistics, bags, self.options.seed, self.options.half_life, learn, work, amounts)
        return amounts

    def install(self, word_topic: NDArray[np.floating], topic_uses: NDArray[np.floating], articles: int) -> None:
        """Take topics that were fitted to so many articles.

        Each weighs as much as the next one, but together no more than the half-life ever retains.
        """
        model, progress, (counts, totals) = self.statistics, self.statistics.progress, self.used_rows()
        _check_fitted(word_topic, topic_uses, counts.shape)
        weight = float(progress["weight"][0]) * min(1, self.options.half_life / LN_2 / articles)
        for start in range(0, len(counts), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            counts[rows] = _pruned(word_topic[rows]) * weight
        totals[:] = counts.sum(axis=1, dtype=np.float64)
        model.topic_uses[:], progress["weighted_articles"] = topic_uses * weight, articles * weight
        self.recount()

    def keep_words(self, ids: NDArray[np.int64]) -> None:
        """Number these words afresh, and take all others out of the statistics. The ids are in ascending order."""
        keep_rows(self.statistics.word_topic, ids, self.vocabulary_size)
        keep_rows(self.statistics.word_totals, ids, self.vocabulary_size)
        self.statistics.progress["vocabulary"] = len(ids)
        self.recount()

    def recount(self) -> None:
        """Bring the sums into line with counts that have been changed from outside."""
        _sum_afresh(self.statistics)

    def topic_word(self, slots: Sequence[int]) -> NDArray[np.float64]:
        """These topics' word probabilities, prior included."""
        progress, counts, word_totals = self.statistics.progress[0], *self.used_rows()
        smoothed: NDArray[np.float64] = counts.T[list(slots)].astype(np.float64, order="C")
        if len(counts):
            tokens = progress["tokens"] or 1
            mass = sweeps.PRIOR_STRENGTH * math.sqrt(progress["weight"] * tokens / self.options.num_topics)
            frequencies = word_totals.astype(np.float64) / tokens
            smoothed += mass * ((1 - sweeps.FLAT_SHARE) * frequencies + sweeps.FLAT_SHARE / len(counts))
            smoothed /= smoothed.sum(axis=1, keepdims=True)
        return smoothed

    def alpha(self) -> NDArray[np.float64]:
        alpha = np.empty(self.options.num_topics)
        fill_alpha(self.statistics, alpha)
        return alpha

    def shares(self) -> NDArray[np.float64]:
        """Each topic's share of the tokens that topics have learned; all zero before the first."""
        totals = self.statistics.topic_totals
        return totals / (math.fsum(totals.tolist()) or 1)

    def resized(self, options: ModelOptions, kept: Sequence[int]) -> Self:
        """A copy whose first slots are the `kept` ones, in ascending order. The others must be empty."""
        twin, used = type(self)(options), self.vocabulary_size
        source, target = self.statistics, twin.statistics
        rows, slots = source.word_topic[:used], list(kept)
        is_start = not slots or slots[-1] < len(slots)
        target.word_topic[:used, : len(slots)] = rows[:, : len(slots)] if is_start else rows.take(slots, axis=1)
        target.word_totals[:used], target.progress[:] = source.word_totals[:used], source.progress
        target.topic_totals[: len(slots)] = source.topic_totals[slots]
        target.topic_uses[: len(slots)] = source.topic_uses[slots]
        return twin

    def used_rows(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The counts by word and slot, and each word's total."""
        used = self.vocabulary_size
        return self.statistics.word_topic[:used, : self.options.num_topics], self.statistics.word_totals[:used]

    def dump(self) -> dict[str, Any]:
        counts, word_totals = self.used_rows()
        return {
            "progress": packed(self.statistics.progress),
            "counts": packed(counts, counts != 0),
            "word_totals": packed(word_totals),
            "topic_totals": packed(self.statistics.topic_totals),
            "topic_uses": packed(self.statistics.topic_uses),
        }

    def load(self, dump: dict[str, Any], words: int) -> None:
        """Fill a new learner. Raises KeyError, TypeError or ValueError if the kernel could not trust the `dump`."""
        unpack(dump["progress"], self.statistics.progress, "the learner's progress")
        require(self.vocabulary_size == words, "the counts and the vocabulary differ in their numbers of words")
        require(1 <= self.statistics.progress["weight"][0] < MAX_WEIGHT, "the article weight is impossible")
        counts, word_totals = self.used_rows()
        unpack(dump["counts"], counts, "counts")
        unpack(dump["word_totals"], word_totals, "word_totals")
        unpack(dump["topic_totals"], self.statistics.topic_totals, "topic_totals")
        unpack(dump["topic_uses"], self.statistics.topic_uses, "topic_uses")


@kernel
def _sum_afresh(model: Statistics) -> None:
    """In a fixed order, which numpy does not promise."""
    progress, topic_totals = model.progress[0], model.topic_totals
    progress.tokens = progress.uses = 0
    for topic in range(len(topic_totals)):
        topic_totals[topic] = 0
    for word in range(progress.vocabulary):
        progress.tokens += model.word_totals[word]
        for topic in range(len(topic_totals)):
            topic_totals[topic] += model.word_topic[word, topic]
    for topic in range(len(topic_totals)):
        model.topic_uses[topic] *= topic_totals[topic] > 0
        progress.uses += model.topic_uses[topic]


def _check_fitted(word_topic: NDArray[np.floating], topic_uses: NDArray[np.floating], shape: tuple[int, ...]) -> None:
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
