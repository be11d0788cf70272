import pytest

from topicwire.pipeline.retention import worth_keeping


def left_after(times, keep=5, spacing=300):
    """Each snapshot is named by its time, and pruning follows each."""
    kept = []
    for time in times:
        kept = worth_keeping({name: name for name in [*kept, time]}, keep, spacing)
    return kept


def test_on_schedule_the_newest_stay():
    assert left_after(range(0, 3000, 300)) == [1500, 1800, 2100, 2400, 2700]


def test_a_burst_of_any_length_takes_two_places():
    assert left_after([0, 300, 600, 900, 1200, *range(1210, 1400, 10)]) == [600, 900, 1200, 1380, 1390]


def test_a_burst_that_never_ends_still_lets_the_oldest_go():
    assert left_after(range(0, 3000, 10)) == [2100, 2400, 2700, 2980, 2990]


def test_nothing_goes_while_there_is_room():
    assert left_after(range(5)) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("keep", "spacing"), [(1, 300), (2, 300), (4, 0)])
def test_with_few_places_or_no_spacing_only_the_newest_stay(keep, spacing):
    saved_at = {"a": 9, "b": 1, "c": 1, "d": 2, "e": 3, "f": 4}
    assert worth_keeping(saved_at, keep, spacing) == list(saved_at)[-keep:]
