from topicwire.operators import Assignment
from topicwire.operators.topics.history import MAX_PERIODS, period_length
from topicwire.pipeline.calendar import Calendar
from topicwire.pipeline.reading.articles import Article

UNDATED = Article(None, "", {})


def test_an_articles_own_date_comes_before_the_fallback():
    calendar = Calendar()
    calendar.note(100, Article(None, "", {"published": "2001-09-09T01:46:40Z"}), 5000)
    calendar.note(200, UNDATED, 7000)
    calendar.note(300, UNDATED, -1)
    calendar.note(400, UNDATED)
    assert calendar.marks == [(100, 1e9), (200, 7)]


def test_one_large_batch_is_dated_throughout():
    calendar, counts = Calendar(), range(1, 2001)
    assignments = [Assignment([], 0, 0, count, False) for count in counts]
    calendar.note_batch([UNDATED] * len(counts), assignments, lambda index: 1000 * counts[index])
    assert calendar.marks == [(count, count) for count in (*counts[:: period_length(2000)], 2000)]


def test_it_stays_bounded_and_always_knows_the_latest_count():
    calendar = Calendar()
    for count in range(1, 20_000):
        calendar.note(count, UNDATED, 1000 * count)
        assert calendar.marks[-1] == (count, count)
    assert len(calendar.marks) == MAX_PERIODS
    assert calendar.marks[0][0] < 2000
