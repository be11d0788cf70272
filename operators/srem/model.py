"""The learned statistics: their memory, and the probabilities they stand for."""

import copy
import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.kernels.lanes import aligned, whole_lanes
from topicwire.operators.options import ModelOptions
from topicwire.operators.srem import births, sweeps
from topicwire.operators.srem.choosing import fill_alpha
from topicwire.operators.srem.eviction import compact, max_new_words
from topicwire.operators.srem.statistics import NONE, PROGRESS, USE_BITS, Results, Statistics, new_results
from topicwire.operators.srem.stories import HEAT_COLUMNS, new_candidates, renumber_words
from topicwire.operators.srem.workspace import new_workspace
from topicwire.operators.text.bags import Bags

DENSE_BY_WORD = "word_totals", "word_usage", "word_heat"
BY_TOPIC = "topic_totals", "topic_uses", "topic_activity", "topic_period", "topic_young_until"


class Model:
    """sREM on word ids. Rows for all `max_words` are reserved at once; the system lends memory as they are used."""

    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        rows = options.max_words + max_new_words(options.max_words)
        self.statistics = Statistics(
            word_topic=aligned(np.zeros, rows, whole_lanes(options.num_topics)),
            word_totals=np.zeros(rows, np.float32),
            word_usage=np.zeros(rows, np.int64),
            word_heat=np.zeros((rows, HEAT_COLUMNS), np.float32),
            topic_totals=np.zeros(options.num_topics),
            topic_uses=np.zeros(options.num_topics),
            topic_activity=np.zeros(options.num_topics),
            topic_period=np.zeros(options.num_topics),
            topic_pinned=np.zeros(options.num_topics, np.bool_),
            topic_young_until=np.zeros(options.num_topics, np.int64),
            progress=np.zeros(1, PROGRESS),
        )
        self.statistics.progress["weight"] = 1
        self.statistics.progress["first_used"] = self.statistics.progress["ripe"] = NONE
        self.candidates = new_candidates()
        self.tuning = sweeps.Tuning(options.seed, options.half_life)

    @property
    def articles(self) -> int:
        return self._count("articles")

    @property
    def learned(self) -> int:
        """How many articles it has learned from. One with no usable word does not count."""
        return self._count("learned")

    @property
    def vocabulary_size(self) -> int:
        return self._count("vocabulary")

    def run(self, bags: Bags, *, learn: bool, min_weight: float) -> Results:
        """Label the articles, and perhaps `learn` them and give birth to their stories. It makes no labels."""
        size, done = len(bags.unknown), 0
        work = new_workspace(self.options.num_topics, int(np.diff(bags.starts).max(initial=0)))
        results = new_results(size)
        while done < size:
            done = sweeps.run(
                self.statistics, self.candidates, self.tuning, bags, done, learn, min_weight, work, results
            )
            if learn:
                self.take_first_used()
                self.give_birth()
        return results

    def take_first_used(self) -> int | None:
        """The topic that was empty until the last article, if any."""
        return self._take("first_used")

    def give_birth(self) -> births.Birth | None:
        """If the last article made a story ripe, give it a topic."""
        candidate = self._take("ripe")
        return None if candidate is None else births.give_birth(self.statistics, self.candidates, candidate)

    def _count(self, field: str) -> int:
        count: int = self.statistics.progress[field].item()
        return count

    def _take(self, field: str) -> int | None:
        value = self._count(field)
        if value == NONE:
            return None
        self.statistics.progress[field] = NONE
        return value

    def keep_words(self, ids: NDArray[np.int64]) -> None:
        """Number these words afresh, and take all others out of the statistics. The ids are in ascending order."""
        renumber_words(self.candidates, ids, self.vocabulary_size)
        compact(self.statistics, np.ascontiguousarray(ids, np.int64))
        self.statistics.progress["tokens"] = math.fsum(self.statistics.topic_totals.tolist())

    def last_words(self) -> NDArray[np.int64]:
        """Those of the last article learned, in ascending order."""
        return np.flatnonzero(self.statistics.word_usage[: self.vocabulary_size] >= self.learned << USE_BITS)

    def prior_mass(self) -> float:
        progress = self.statistics.progress[0]
        return sweeps.PRIOR_STRENGTH * math.sqrt(progress["weight"] * progress["tokens"] / self.options.num_topics)

    def topic_word(self) -> NDArray[np.float64]:
        """Each topic's word probabilities, prior included."""
        progress, counts, word_totals = self.statistics.progress[0], *self.used_rows()
        if not len(counts):
            return np.zeros(counts.T.shape)
        frequencies = word_totals.astype(np.float64) / progress["tokens"]
        smoothed: NDArray[np.float64] = counts.T.astype(np.float64, order="C")
        smoothed += self.prior_mass() * ((1 - sweeps.FLAT_SHARE) * frequencies + sweeps.FLAT_SHARE / len(counts))
        smoothed /= smoothed.sum(axis=1, keepdims=True)
        return smoothed

    def alpha(self) -> NDArray[np.float64]:
        alpha = np.empty(self.options.num_topics)
        fill_alpha(self.statistics, alpha)
        return alpha

    def shares(self) -> NDArray[np.float64]:
        """Each topic's share of the tokens learned; all zero before the first."""
        totals = self.statistics.topic_totals
        return totals / (math.fsum(totals.tolist()) or 1)

    def copy(self) -> Self:
        return self.resized(self.options, range(self.options.num_topics))

    def resized(self, options: ModelOptions, kept: Sequence[int]) -> Self:
        """A copy whose first slots are the `kept` ones, in ascending order. The others must be empty."""
        twin, used = type(self)(options), self.vocabulary_size
        source, target = self.statistics, twin.statistics
        rows, slots = source.word_topic[:used], list(kept)
        target.progress[:] = source.progress
        target.word_topic[:used, : len(kept)] = (
            rows[:, : len(kept)] if kept[-1] < len(kept) else rows.take(slots, axis=1)
        )
        for name in DENSE_BY_WORD:
            getattr(target, name)[:used] = getattr(source, name)[:used]
        for name in (*BY_TOPIC, "topic_pinned"):
            getattr(target, name)[: len(kept)] = getattr(source, name)[slots]
        twin.candidates = copy.deepcopy(self.candidates)
        return twin

    def used_rows(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The counts by word and slot, and each word's total."""
        used = self.vocabulary_size
        return self.statistics.word_topic[:used, : self.options.num_topics], self.statistics.word_totals[:used]
