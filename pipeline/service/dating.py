"""Gives the calendar the dates of a batch's articles, or else of their messages."""

from typing import cast

from topicwire.operators import Assignment
from topicwire.pipeline.reading.articles import Article
from topicwire.pipeline.service.outcomes import Outcome
from topicwire.pipeline.state import State


def note_date(outcomes: list[Outcome], state: State) -> None:
    learned = [outcome for outcome in outcomes if outcome.assignment and not outcome.already_learned]
    state.calendar.note_batch(
        cast(list[Article], [outcome.reading for outcome in learned]),
        cast(list[Assignment], [outcome.assignment for outcome in learned]),
        lambda index: learned[index].message.timestamp()[1],
    )
