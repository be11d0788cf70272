"""When a model reached which article count. The operator has no clock, so its history gets its dates from here."""

from collections.abc import Sequence

from topicwire.operators import Assignment
from topicwire.operators.topics.history import MAX_PERIODS, least_telling, period_length
from topicwire.pipeline.reading.articles import Article
from topicwire.pipeline.reading.dates import time_of

_MIN_ARTICLES_APART = 25

Mark = tuple[int, float]


class Calendar:
    """`marks` are (article count, seconds since 1970), by ascending count. The times need not be in order."""

    def __init__(self, marks: Sequence[Mark] = ()) -> None:
        self.marks = list(marks)

    def note_batch(self, articles: Sequence[Article], assignments: Sequence[Assignment]) -> None:
        """Date a batch as often as the model's history has periods, so that even a stream of one batch gets dates."""
        if articles:
            for index in (*range(0, len(articles), period_length(assignments[-1].articles)), -1):
                self.note(assignments[index].articles, articles[index])

    def note(self, model_articles: int, article: Article) -> None:
        """The model reached this count with this article."""
        marks = self.marks
        seconds = time_of(article) or 0
        if seconds <= 0 or (marks and marks[-1][0] >= model_articles):
            return
        if len(marks) > 1 and marks[-1][0] - marks[-2][0] < _MIN_ARTICLES_APART:
            marks.pop()
        marks.append((model_articles, seconds))
        if len(marks) > MAX_PERIODS:
            del marks[least_telling([count for count, _ in marks])]
