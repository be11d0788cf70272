"""Each topic's share of the stream over time, in bounded space: the older a period, the longer it is."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_PERIODS = 240
_SHORTEST, _LONGEST = 25, 1000
_PERIODS_IN_A_YOUNG_STREAM = 40


class Period(NamedTuple):
    """The articles from the last period's `end` to this one's. Topic `ids[i]` took `amounts[i]` articles' worth."""

    end: int
    ids: NDArray[np.int64]
    amounts: NDArray[np.float32]


def period_length(articles: int) -> int:
    return min(max(articles // _PERIODS_IN_A_YOUNG_STREAM, _SHORTEST), _LONGEST)


def even_periods(articles: int) -> Iterator[tuple[int, int]]:
    """The starts and ends of as many equal periods as fit."""
    length = max(-(-articles // MAX_PERIODS), _SHORTEST)
    return pairwise([*range(0, articles, length), articles])


def least_telling(ends: ArrayLike) -> int:
    """Which of these ascending article counts to give up: the one that leaves the shortest gap for its age."""
    bounds = np.concatenate([[0], ends])
    return int(np.argmin((bounds[2:] - bounds[:-2]) / (bounds[-1] - bounds[1:-1])))


class History:
    def __init__(self, periods: Sequence[Period] = ()) -> None:
        self.periods = list(periods)

    def add(self, end: int, ids: Sequence[int], amounts: NDArray[np.float64]) -> None:
        """A period in which nothing was learned becomes part of the next."""
        used = amounts > 0
        if used.any():
            self.periods.append(Period(end, np.array(ids, np.int64)[used], amounts[used].astype(np.float32)))
        # A birth can close a period twice at one article, and a stored history must have no empty period.
        if len(self.periods) > 1 and self.periods[-2].end == self.periods[-1].end:
            self.periods[-2:] = [_joined(self.periods[-2], self.periods[-1], 2 * len(ids))]
        if len(self.periods) > MAX_PERIODS:
            index = least_telling([period.end for period in self.periods])
            self.periods[index : index + 2] = [_joined(self.periods[index], self.periods[index + 1], 2 * len(ids))]

    def renumber(self, first: int, fresh: dict[int, int]) -> None:
        """Ids from `first` on become their `fresh` ones, or leave."""
        for index, (end, ids, amounts) in enumerate(self.periods):
            renumbered = np.array(
                [topic if topic < first else fresh.get(topic, -1) for topic in ids.tolist()], np.int64
            )
            self.periods[index] = Period(end, renumbered[renumbered >= 0], amounts[renumbered >= 0])

    def copy(self) -> Self:
        return type(self)(self.periods)

    def dump(self) -> Any:
        return [
            (end, ids.astype("<i8").tobytes(), amounts.astype("<f4").tobytes()) for end, ids, amounts in self.periods
        ]

    @classmethod
    def load(cls, dump: Any, articles: int) -> Self:
        """Raises TypeError or ValueError if the `dump` is not the history of a model of so many articles."""
        periods = [Period(end, np.frombuffer(ids, "<i8"), np.frombuffer(amounts, "<f4")) for end, ids, amounts in dump]
        start = 0
        for end, ids, amounts in periods:
            is_sound = len(ids) == len(amounts) and np.all((amounts >= 0) & (amounts <= articles + 1))
            if not (type(end) is int and start < end <= articles and is_sound) or len(periods) > MAX_PERIODS:
                raise ValueError("the history of the shares is impossible")
            start = end
        return cls(periods)


def _joined(first: Period, second: Period, max_topics: int) -> Period:
    ids, positions = np.unique(np.concatenate([first.ids, second.ids]), return_inverse=True)
    amounts = np.bincount(positions, np.concatenate([first.amounts, second.amounts])).astype(np.float32)
    # Topics come and go without end, so a long period keeps only its largest.
    largest = np.argsort(-amounts, kind="stable")[:max_topics]
    return Period(second.end, ids[largest], amounts[largest])
