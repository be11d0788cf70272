import math
import random
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from tests.operators.newsroom import DAY, MONDAY, Newsroom, trained, words_of
from topicwire.operators import Story, TopicOperator
from topicwire.operators.clusters.state import SLOT_BITS
from topicwire.operators.edits import Block
from topicwire.operators.stories.roster import MAX_STORIES

ERUPTION = "{} as Mount Tarvo eruption closes {} airport"
HEADLINES = [
    "Quake levels harbour town as rescuers dig through rubble",
    "Harbour quake toll climbs, mayor pleads for aid",
]


def clock(operator):
    return operator._model.stories.clock["day"].item()


def one_offs(count, start=0):
    return [f"x{number}a x{number}b x{number}c x{number}d" for number in range(start, start + count)]


def test_an_event_is_counted_and_named_by_its_third_article():
    operator, room = trained(), Newsroom()
    first_id, found = operator.next_story_id, []
    for report in room.reports(50, ERUPTION, 6):
        found.append(operator.process([report])[0].story)
        operator.process(room.stream(range(6), 20)[0])
    assert [(story.id, story.articles) for story in found] == [(first_id, count) for count in range(1, 7)]
    assert [story.label for story in found[:2]] == [None, None]
    assert all("Mount Tarvo" in story.label for story in found[2:])
    assert found[-1] in operator.stories()


def test_a_repeat_is_not_counted_and_inference_creates_nothing():
    operator = trained()
    first, second, other = *Newsroom().reports(50, ERUPTION, 2), Newsroom().article(60)
    story = operator.process([first])[0].story
    assert operator.process([first])[0].story == operator.infer([second])[0].story == Story(story.id, None, 1)
    assert operator.infer([other])[0].story is None
    assert operator.next_story_id == story.id + 1
    assert operator.process(["", "12 of the"])[1].story is None


@pytest.mark.parametrize(("days", "is_same"), [(0.1, True), (-0.1, True), (30, False), (-30, False)])
def test_a_loose_match_needs_a_recent_story(days, is_same):
    operator = TopicOperator()
    first = operator.process(HEADLINES[:1], times=[MONDAY])[0].story
    second = operator.process(HEADLINES[1:], times=[MONDAY + days * DAY])[0].story
    assert (first.id == second.id) == is_same


@pytest.mark.parametrize(("between", "is_same"), [(10, True), (4000, False)])
def test_without_dates_stories_age_by_count(between, is_same):
    first, *_, second = TopicOperator().process([HEADLINES[0], *one_offs(between), HEADLINES[1]])
    assert (first.story.id == second.story.id) == is_same


@pytest.mark.parametrize("wild", [4_070_908_800.0, 0.0, -1e18, math.inf, math.nan, None])
def test_no_wild_date_moves_the_clock(wild):
    times = [MONDAY + 60 * number for number in range(40)]
    steady, upset = TopicOperator(), TopicOperator()
    steady.process(one_offs(40), times=times)
    upset.process(one_offs(40), times=[wild if number % 10 == 0 else time for number, time in enumerate(times)])
    assert clock(upset) == pytest.approx(clock(steady), abs=0.01)


def test_the_clock_never_goes_back_and_outruns_a_lagging_partition():
    operator, readings, rng = TopicOperator(), [], random.Random(0)
    for number, text in enumerate(one_offs(300)):
        operator.process([text], times=[MONDAY + number * 3600 - 20 * DAY * (rng.random() < 0.4)])
        readings.append(clock(operator))
    assert readings == sorted(readings)
    assert readings[-1] - readings[20] == pytest.approx(280 / 24, abs=1)


@pytest.mark.parametrize("dating", ["a hundred a day", "200,000 a day", "day only", "shuffled", "all in 2099 at first"])
def test_an_event_holds_together_at_any_pace(dating):
    room, rng = Newsroom(), random.Random(0)
    texts = room.stream(range(6), 600)[0]
    texts[300:500:20] = room.reports(50, ERUPTION, 10)
    times = {
        "a hundred a day": lambda number: number * DAY / 100,
        "200,000 a day": lambda number: number * DAY / 200_000,
        "day only": lambda number: number // 100 * DAY,
        "shuffled": lambda _: rng.uniform(0, 2 * DAY),
        "all in 2099 at first": lambda number: 27_000 * DAY if number < 50 else number * DAY / 100,
    }[dating]
    found = TopicOperator().process(texts, times=[MONDAY + times(number) for number in range(600)])
    assert [assignment.story.articles for assignment in found[300:500:20]] == list(range(1, 11))


def test_a_time_may_be_a_datetime_and_a_title_may_come_apart():
    moment = datetime.fromtimestamp(MONDAY, UTC)
    expected = TopicOperator()
    expected.process([f"Oil and gas\n{text}" for text in one_offs(4)], times=[MONDAY] * 4)
    operator = TopicOperator()
    times = [moment, moment.replace(tzinfo=None), moment.astimezone(timezone(timedelta(hours=9))), int(MONDAY)]
    operator.process(one_offs(4), titles=["Oil and\ngas "] * 4, times=times)
    assert operator.to_bytes() == expected.to_bytes()


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"times": ["2026"]}, TypeError),
        ({"times": []}, ValueError),
        ({"titles": "a"}, TypeError),
        ({"titles": []}, ValueError),
    ],
)
def test_bad_times_and_titles_change_nothing(options, error):
    operator = TopicOperator()
    with pytest.raises(error, match=r"time|titles"):
        operator.process(["oil"], **options)
    assert operator.articles == 0


def test_stories_are_bounded_and_an_active_one_outlasts_a_flood():
    operator, room, counts = TopicOperator(), Newsroom(), []
    for flood, report in enumerate(room.reports(50, ERUPTION, 8)):
        counts.append(operator.process([report], times=[MONDAY])[0].story.articles)
        operator.process(one_offs(1500, 1500 * flood), times=[MONDAY] * 1500)
    assert counts == list(range(1, 9))
    assert operator.live_stories == len({story.id for story in operator.stories()}) == MAX_STORIES
    assert operator.next_story_id == 12_001


def test_a_deletion_drops_a_story_that_only_that_article_made():
    operator, room = trained(), Newsroom()
    lone, shared = room.article(60), room.reports(50, ERUPTION, 2)
    gone, _, kept = (found.story for found in operator.process([lone, *shared], ids=["lone", "first", "second"]))
    operator.delete(["lone", "first", "second", "unknown", ""])
    operator = TopicOperator.from_bytes(operator.to_bytes())
    assert [found.story for found in operator.infer([lone, shared[0]])] == [None, kept]
    assert gone.id not in {story.id for story in operator.stories()}
    own_words = [number for number, word in enumerate(operator.export().words) if word in words_of(60)]
    assert own_words
    assert not operator._model.stories.clusters.cells["weight"][own_words].any()


def test_a_deletion_may_name_the_key():
    operator, room = trained(), Newsroom()
    texts = [room.article(60), room.article(61), room.article(62), *room.reports(50, ERUPTION, 2)]
    operator.process(texts, ids=[None, "own", None, None, None], keys=["a", "b", "c", "d", "d"])
    operator.delete(["a", "b", "d"])
    assert [found.story is None for found in operator.infer(texts)] == [True, True, False, False, False]


def test_deletions_and_story_ids_outlast_a_rollback():
    older, room = trained(), Newsroom()
    lone = room.article(60)
    older.process([lone], ids=["lone"])
    later = older.copy()
    later.delete(["lone"])
    later.process(one_offs(10))
    older.take_over_from(later)
    assert older.infer([lone])[0].story is None
    assert older.process(one_offs(1, 99))[0].story.id == later.next_story_id


def test_doubtful_stories_are_dropped():
    operator = TopicOperator()
    operator.process(one_offs(5))
    operator.reserve_story_ids(100, drop_from=3)
    assert ([story.id for story in operator.stories()], operator.next_story_id) == ([2, 1, 0], 100)
    with pytest.raises(ValueError, match="below"):
        operator.reserve_story_ids(2**63)


@pytest.mark.parametrize("word", ["tarvo", "Eruptions"])
def test_a_blocked_word_leaves_every_story_and_phrase(word):
    operator, room = trained(), Newsroom()
    stem = word.lower().removesuffix("s")
    assert stem in operator.process(room.reports(50, ERUPTION, 6))[-1].story.label.lower()
    operator.edit(Block(operator.digest(word)))
    shown = operator.stories(), operator.catalogue(), operator.process(room.reports(50, ERUPTION, 6))
    assert shown[2][-1].story.articles == 12
    assert stem not in repr(shown).lower()
    assert stem.encode() not in operator.to_bytes().lower()


def test_a_slot_whose_generations_begin_again_revives_no_old_story():
    operator = TopicOperator()
    operator.process(["alpha beta gamma"], ids=["old"])
    clusters = operator._model.stories.clusters
    clusters.cells["tag"][:3, 0] = 1 << SLOT_BITS
    clusters.tags[0] = np.iinfo(np.int32).max >> SLOT_BITS << SLOT_BITS
    operator.delete(["old"])
    assert clusters.tags[0] == 1 << SLOT_BITS
    assert not (clusters.cells["tag"] == clusters.tags[0]).any()
