from topicwire.operators import Assignment
from topicwire.operators.topics.history import MAX_PERIODS, period_length
from topicwire.pipeline.calendar import Calendar
from topicwire.pipeline.reading.articles import Article


def undated(sent_at=None):
    return Article(None, "", {}, sent_at=sent_at)


def test_an_articles_own_date_comes_before_its_messages():
    calendar = Calendar()
    calendar.note(100, Article(None, "", {"published": "2001-09-09T01:46:40Z"}, sent_at=5))
    calendar.note(200, undated(7))
    calendar.note(300, Article(None, "", {"published": "1912-04-15"}))
    calendar.note(400, undated())
    assert calendar.marks == [(100, 1e9), (200, 7)]


def test_one_large_batch_is_dated_throughout():
    calendar, counts = Calendar(), range(1, 2001)
    assignments = [Assignment([], 0, 0, count, False) for count in counts]
    calendar.note_batch(list(map(undated, counts)), assignments)
    assert calendar.marks == [(count, count) for count in (*counts[:: period_length(2000)], 2000)]


def test_it_stays_bounded_and_always_knows_the_latest_count():
    calendar = Calendar()
    for count in range(1, 20_000):
        calendar.note(count, undated(count))
        assert calendar.marks[-1] == (count, count)
    assert len(calendar.marks) == MAX_PERIODS
    assert calendar.marks[0][0] < 2000
