"""What the report shows of a state. It shares nothing that changes, so another thread may render it."""

from typing import NamedTuple

from topicwire.operators import CatalogueEntry
from topicwire.operators.topics.history import Period
from topicwire.pipeline.calendar import Mark
from topicwire.pipeline.state import State


class Overview(NamedTuple):
    lineage: str
    articles: int
    entries: list[CatalogueEntry]
    shares: dict[int, float]
    periods: list[Period]
    marks: list[Mark]


def overview_of(state: State) -> Overview:
    operator = state.operator
    return Overview(
        state.lineage,
        operator.articles,
        operator.catalogue(),
        operator.shares(),
        operator.history(),
        list(state.calendar.marks),
    )
