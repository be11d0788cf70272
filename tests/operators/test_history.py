from collections import Counter

import numpy as np
import pytest

from tests.operators.planted import breaking_story
from topicwire.operators import TopicOperator
from topicwire.operators.topics.history import MAX_PERIODS, History


def test_each_period_sums_the_weights_that_were_reported_in_it():
    texts, _, _ = breaking_story()
    operator = TopicOperator(12)
    assignments, start = operator.process(texts), 0
    for end, ids, amounts in operator.history():
        reported = Counter()
        for assignment in assignments[start:end]:
            reported.update({topic.id: topic.weight for topic in assignment.topics})
        assert dict.fromkeys(reported, 0) | dict(zip(ids, amounts, strict=True)) == pytest.approx(reported, abs=0.5)
        start = end
    assert start == len(texts)


def test_an_endless_history_is_bounded_and_finest_at_its_end():
    history = History()
    for period in range(1, 5001):
        history.add(1000 * period, [0, period], np.array([600.0, 400.0]))
    lengths = np.diff([0, *(period.end for period in history.periods)])
    assert (len(lengths), lengths[-20:].max(), lengths.sum()) == (MAX_PERIODS, 1000, 5_000_000)
    assert lengths.max() < lengths.sum() / 10
    assert max(len(period.ids) for period in history.periods) == 4
    assert [period.amounts[period.ids == 0][0] for period in history.periods] == pytest.approx(0.6 * lengths)


def test_a_period_that_is_closed_twice_can_be_stored():
    history = History()
    history.add(25, [0], np.array([24.0]))
    history.add(25, [1], np.array([1.0]))
    [(end, ids, amounts)] = History.load(history.dump(), 25).periods
    assert (end, ids.tolist(), amounts.tolist()) == (25, [0, 1], [24, 1])


def test_renumbered_topics_keep_their_history():
    operator = TopicOperator(4)
    operator.process(breaking_story(200, 0)[0])
    before = operator.history()
    operator.reserve_ids(10, renumber_from=2)
    assert [period.ids.tolist() for period in operator.history()] == [
        [{2: 10, 3: 11}.get(topic, topic) for topic in period.ids] for period in before
    ]


def test_fitted_topics_get_the_history_of_their_archive():
    texts, subjects, start = breaking_story(600, 400)
    operator = TopicOperator(8)
    operator.process(texts)
    bags = operator.encode(texts)
    counts = np.zeros((operator.vocabulary_size, 8))
    np.add.at(counts, (bags.words, np.repeat(subjects, np.diff(bags.starts))), bags.counts)
    operator.replace_topics(counts, np.bincount(subjects).astype(float), bags)
    periods = TopicOperator.from_bytes(operator.to_bytes()).history()
    early, late = (
        sum(p.amounts[p.ids == 0].sum() for p in periods if (p.end > start) == side) for side in (False, True)
    )
    assert (periods[-1].end, early < 5, late) == (1000, True, pytest.approx(sum(subjects == 0), rel=0.15))
