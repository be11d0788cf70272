"""Gives the calendar a date for each batch."""

from topicwire.pipeline.reading.articles import Article
from topicwire.pipeline.service.outcomes import Outcome
from topicwire.pipeline.state import State


def note_date(outcomes: list[Outcome], state: State) -> None:
    for outcome in reversed(outcomes):
        if type(outcome.reading) is Article and not outcome.already_learned:
            state.calendar.note(state.operator.articles, outcome.reading, outcome.message.timestamp()[1])
            return
