"""Says at once when nearly nothing can be used, since that is the settings' fault and not the feed's."""

import math
import time
from collections import Counter
from collections.abc import Sequence

from topicwire.pipeline.logs import log
from topicwire.pipeline.reading.articles import PassedOver, Unreadable
from topicwire.pipeline.reading.envelopes import fields_found
from topicwire.pipeline.reading.filters import scalars

_ENOUGH_TO_JUDGE = 10
_NEARLY_ALL = 0.9
# A small desk rightly takes little of a feed, so a filter is given longer and judged more leniently.
_ENOUGH_TO_JUDGE_A_FILTER = 50
_NEARLY_ALL_FILTERED = 0.99
_QUIET_SECONDS = 300


class Alarm:
    """`is_raised` holds while nearly everything is unreadable."""

    def __init__(self, filter_rule: str | None, noun: str = "messages") -> None:
        self._rule, self._noun = filter_rule, noun
        self.is_raised = False
        self._quiet_until = -math.inf
        self._count = self._offered = 0
        self._problems: list[Unreadable] = []
        self._filtered: list[PassedOver] = []

    def note(self, count: int, problems: Sequence[Unreadable], filtered: Sequence[PassedOver]) -> None:
        """Of `count` messages, these were unreadable and those were filtered out."""
        self._count += count - len(filtered)
        self._problems += problems
        if self._count >= _ENOUGH_TO_JUDGE:
            self._judge_problems()
        if self._rule:
            self._offered += count - len(problems)
            self._filtered += filtered
            if self._offered >= _ENOUGH_TO_JUDGE_A_FILTER:
                self.judge_filter()

    def _judge_problems(self) -> None:
        self.is_raised = len(self._problems) >= _NEARLY_ALL * self._count
        if self.is_raised and time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _QUIET_SECONDS
            ((commonest, _),) = Counter(problem.detail for problem in self._problems).most_common(1)
            log.warning(
                "%d of the last %d %s could not be read, so the settings are probably wrong: %s.",
                *(len(self._problems), self._count, self._noun, commonest),
            )
        self._count, self._problems = 0, []

    def judge_filter(self) -> None:
        """Only once, on the first messages."""
        filtered = self._filtered
        if filtered and len(filtered) >= _NEARLY_ALL_FILTERED * self._offered:
            values = Counter(value[:40] for item in filtered for value in scalars(item.found))
            seen = (
                f"The commonest values there: {', '.join(value for value, _ in values.most_common(10))}"
                if values
                else f"None has that field (fields found: {fields_found(filtered[0].original)})"
            )
            log.warning(
                "--filter %s left out %d of the first %d %s. %s.",
                *(self._rule, len(filtered), self._offered, self._noun, seen),
            )
        self._rule, self._filtered = None, []
