"""The model's time, in days. It follows the articles' dates, never goes back, and no one article can move it."""

import math
from typing import Any

import numpy as np

from topicwire.operators.kernels.jit import inlined

_RECENT = 5
CLOCK = np.dtype(
    [("day", np.float64), ("recent", np.float64, _RECENT), ("dated", np.int64), ("undated_in_a_row", np.int64)]
)
ARTICLES_A_DAY = 500  # Where there are no dates.
MAX_LEAD = 1.0  # No article counts as further ahead of the clock.
_PATIENCE = 100  # After so many articles without a date, the clock goes by their count.
_DAYS_BEFORE_1970, _LAST_DAY = 719_162.0, 3_652_059.0  # The years 1 to 9999.
_DAY_SECONDS = 86_400


@inlined
def day_of(clock: Any, seconds: float) -> float:
    """When an article of this date, or of none if it is NaN, counts as written."""
    if math.isnan(seconds):
        return float(clock.day)
    return min(_as_day(seconds), clock.day + MAX_LEAD if clock.dated > _RECENT // 2 else _LAST_DAY)


@inlined
def tick(clock: Any, seconds: float) -> None:
    """Move on to the median of the last few dates."""
    if math.isnan(seconds):
        clock.undated_in_a_row += 1
        if not clock.dated or clock.undated_in_a_row > _PATIENCE:
            clock.day += 1 / ARTICLES_A_DAY
        return
    clock.recent[clock.dated % _RECENT] = _as_day(seconds)
    clock.dated, clock.undated_in_a_row = clock.dated + 1, 0
    for day in clock.recent:
        as_late = 0
        for other in clock.recent:
            as_late += other >= day
        if as_late > _RECENT // 2:
            clock.day = max(clock.day, day)


@inlined
def _as_day(seconds: float) -> float:
    return min(max(seconds / _DAY_SECONDS + _DAYS_BEFORE_1970, 0.0), _LAST_DAY)
