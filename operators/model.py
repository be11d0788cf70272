"""The learned statistics: their memory, their stored form, and the probabilities they stand for."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators import srem
from topicwire.operators.bags import Bags
from topicwire.operators.eviction import max_new_words
from topicwire.operators.lanes import LANES, aligned, whole_lanes
from topicwire.operators.options import ModelOptions
from topicwire.operators.srem_data import MAX_USES, PROGRESS, USE_BITS, Results, Statistics

# No stream comes near this, and float32 arithmetic on anything less cannot overflow.
_MAX_STORED = 1e25
_ROWS_MOVED_AT_ONCE = 1024


class Model:
    """sREM on word ids. Rows for all `max_words` are reserved at once; the system lends memory as they are used."""

    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        rows = options.max_words + max_new_words(options.max_words)
        self.statistics = Statistics(
            word_topic=aligned(np.zeros, rows, whole_lanes(options.num_topics)),
            word_totals=np.zeros(rows, np.float32),
            word_usage=np.zeros(rows, np.int64),
            topic_totals=np.zeros(options.num_topics),
            topic_uses=np.zeros(options.num_topics),
            progress=np.zeros(1, PROGRESS),
        )
        self.statistics.progress["weight"] = 1

    @property
    def articles(self) -> int:
        return int(self.statistics.progress["articles"][0])

    @property
    def learned(self) -> int:
        """How many articles it has learned from. One with no usable word does not count."""
        return int(self.statistics.progress["learned"][0])

    @property
    def vocabulary_size(self) -> int:
        return int(self.statistics.progress["vocabulary"][0])

    def run(
        self, bags: Bags, *, learn_until: int, min_weight: float, repeats: NDArray[np.bool_] | None = None
    ) -> Results:
        """Label the articles. Unless `learn_until` is 0, learn all but `repeats`, and stop once `learned` is that."""
        size = len(bags.unknown)
        repeats = np.zeros(size, np.bool_) if repeats is None else repeats
        longest = int((bags.starts[1:] - bags.starts[:-1]).max(initial=0))
        work = srem.new_workspace(self._options.num_topics, longest)
        starts, fits = np.empty(size + 1, np.int64), np.empty(size)
        tokens, unknown, articles = np.empty((3, size), np.int64)
        topics, weights = np.empty(size * LANES, np.int64), np.empty(size * LANES)
        results = Results(starts, topics, weights, tokens, fits, unknown, articles)
        done = srem.run(self.statistics, bags, repeats, self._options.seed, learn_until, min_weight, work, results)
        filled = starts[done]
        by_article = tokens[:done], fits[:done], unknown[:done], articles[:done]
        return Results(starts[: done + 1], topics[:filled], weights[:filled], *by_article)

    def keep_words(self, ids: NDArray[np.int64]) -> None:
        """Number these words afresh, and take all others out of the statistics. The ids are in ascending order."""
        for array in self._word_arrays():
            # In parts, so that the table is never in memory twice.
            for start in range(0, len(ids), _ROWS_MOVED_AT_ONCE):
                part = ids[start : start + _ROWS_MOVED_AT_ONCE]
                array[start : start + len(part)] = array[part]
            array[len(ids) : self.vocabulary_size] = 0
        self.statistics.progress["vocabulary"] = len(ids)
        # Down the columns numpy adds one row at a time, so the sums are the same on any CPU.
        self.statistics.topic_totals[:] = self._used_rows()[0].sum(axis=0, dtype=np.float64)
        self.statistics.progress["tokens"] = math.fsum(self.statistics.topic_totals)

    def topic_word(self) -> NDArray[np.float64]:
        """Each topic's word probabilities, prior included."""
        progress, counts, word_totals = self.statistics.progress[0], *self._used_rows()
        if not len(counts):
            return np.zeros(counts.T.shape)
        mass = srem.PRIOR_STRENGTH * math.sqrt(progress["weight"] * progress["tokens"] / self._options.num_topics)
        frequencies = word_totals.astype(np.float64) / progress["tokens"]
        smoothed: NDArray[np.float64] = counts.T.astype(np.float64, order="C")
        smoothed += mass * ((1 - srem.FLAT_SHARE) * frequencies + srem.FLAT_SHARE / len(counts))
        smoothed /= smoothed.sum(axis=1, keepdims=True)
        return smoothed

    def alpha(self) -> NDArray[np.float64]:
        progress = self.statistics.progress[0]
        uses: NDArray[np.float64] = self.statistics.topic_uses + srem.PRIOR_USES * progress["weight"]
        return uses * (srem.MEAN_ALPHA * len(uses) / math.fsum(uses))

    def shares(self) -> NDArray[np.float64]:
        """Each topic's share of the tokens learned; all zero before the first."""
        totals = self.statistics.topic_totals
        return totals / (math.fsum(totals) or 1)

    def copy(self) -> Self:
        twin = type(self)(self._options)
        used = self.vocabulary_size
        for target, source in zip(twin._word_arrays(), self._word_arrays(), strict=True):
            target[:used] = source[:used]
        twin.statistics.topic_totals[:] = self.statistics.topic_totals
        twin.statistics.topic_uses[:] = self.statistics.topic_uses
        twin.statistics.progress[:] = self.statistics.progress
        return twin

    def dump(self) -> dict[str, Any]:
        """Little-endian arrays. Most counts are zero, so a bit for each says which are stored."""
        counts, word_totals = self._used_rows()
        present = counts != 0
        return {
            **dict(zip(PROGRESS.names or (), self.statistics.progress.item(), strict=True)),
            "present": np.packbits(present).tobytes(),
            "counts": counts[present].astype("<f4", copy=False).tobytes(),
            "word_totals": word_totals.astype("<f4").tobytes(),
            "word_usage": self.statistics.word_usage[: len(counts)].astype("<i8").tobytes(),
            "topic_totals": self.statistics.topic_totals.astype("<f8").tobytes(),
            "topic_uses": self.statistics.topic_uses.astype("<f8").tobytes(),
        }

    def load(self, dump: dict[str, Any]) -> None:
        """Fill a new model from a `dump`. Raises KeyError, TypeError or ValueError if the kernel could not trust it."""
        for name in PROGRESS.names or ():
            is_count = PROGRESS[name].kind == "i"
            if type(dump[name]) is not (int if is_count else float) or not 0 <= dump[name] < 2**62:
                raise ValueError(f"{name} is {dump[name]!r}")
            self.statistics.progress[name] = dump[name]
        if not 1 <= dump["weight"] < srem.MAX_WEIGHT or bool(dump["tokens"]) != bool(dump["vocabulary"]):
            raise ValueError("the article weight or the token count is impossible")
        if self.learned > self.articles:
            raise ValueError("it has learned more articles than it has seen")
        if self.vocabulary_size > self._options.max_words:
            raise ValueError("the counts cover more than max_words words")

        counts, word_totals = self._used_rows()
        bits = np.frombuffer(dump["present"], np.uint8)
        if len(bits) != -(-counts.size // 8):
            raise ValueError("the counts do not match the numbers of words and topics")
        present = np.unpackbits(bits, count=counts.size).view(bool).reshape(counts.shape)
        counts[present] = _read_sums(dump, "counts", "<f4", int(np.count_nonzero(present)))
        word_totals[:] = _read_sums(dump, "word_totals", "<f4", len(word_totals))
        usage = self.statistics.word_usage[: len(counts)] = _read_sums(dump, "word_usage", "<i8", len(counts))
        if not np.all(usage & MAX_USES) or np.any(usage >> USE_BITS > self.learned):
            raise ValueError("a word was never used, or used by an article yet to come")
        self.statistics.topic_totals[:] = _read_sums(dump, "topic_totals", "<f8", self._options.num_topics)
        self.statistics.topic_uses[:] = _read_sums(dump, "topic_uses", "<f8", self._options.num_topics)

    def _word_arrays(self) -> tuple[NDArray[Any], ...]:
        """Every array that has a row for each word. Those listed here are copied, and move when words leave."""
        return self.statistics.word_topic, self.statistics.word_totals, self.statistics.word_usage

    def _used_rows(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        used = self.vocabulary_size
        return self.statistics.word_topic[:used, : self._options.num_topics], self.statistics.word_totals[:used]


def _read_sums(dump: dict[str, Any], name: str, dtype: str, length: int) -> NDArray[Any]:
    sums = np.frombuffer(dump[name], dtype)
    if len(sums) != length:
        raise ValueError(f"{name} has {len(sums)} numbers where {length} belong")
    if not (sums.min(initial=0) >= 0 and sums.max(initial=0) < _MAX_STORED):
        raise ValueError(f"{name} holds a number that is negative, huge or not a number")
    return sums
