import base64
import json
import random

import numpy as np
import pytest

from tests.report.overviews import crowded, entry, overview, period
from topicwire.pipeline.report.content import MAX_SHARES, content_of, trusted_marks


def history_of(model):
    content = json.loads(content_of(model))
    roots = np.frombuffer(base64.b64decode(content["shares"]), "<u2").reshape(len(model.entries), -1)
    return content["bounds"], (roots / 0xFFFF) ** 2


def test_a_forgotten_topic_keeps_its_part_of_a_period():
    bounds, shares = history_of(
        overview([entry(1, "oil"), entry(3, "goal")], [period(50, {3: 5, 0: 10, 1: 25, 9: 10})])
    )
    assert bounds == [0, 50]
    assert shares[:, 0] == pytest.approx([0.5, 0.1], abs=1e-4)


def test_articles_without_a_topic_count_in_the_whole():
    _, shares = history_of(overview([entry(0, "oil")], [period(50, {0: 5}), period(250, {0: 50})]))
    assert shares[0] == pytest.approx([0.1, 0.25], abs=1e-4)


def test_joining_periods_keeps_each_topics_articles_and_the_newest_detail():
    model = crowded(9000, 0)
    bounds, shares = history_of(model)
    assert MAX_SHARES / 2 < shares.size <= MAX_SHARES
    assert (bounds[0], bounds[-1]) == (0, model.articles)
    assert bounds[-1] - bounds[-2] < 2000
    assert np.allclose(shares @ np.diff(bounds), sum(period.amounts for period in model.periods), rtol=0.02)


def test_the_history_of_a_fitted_model_begins_after_its_archive():
    entries = [entry(0, "oil"), entry(1, "goal")]
    periods = [period(50_030, {0: 30}), period(50_200, {1: 170})]
    assert history_of(overview(entries, periods))[0] == [50_000, 50_030, 50_200]
    assert json.loads(content_of(overview(entries, periods[:1])))["bounds"] == []


def test_dates_are_trusted_only_where_the_stream_is_in_order():
    in_order = [(25 * count, 1e9 + count // 3) for count in range(1, 61)]
    assert trusted_marks(in_order) == in_order
    strays = {10: (275, 5e8), 40: (1025, 2e9)}
    with_strays = [strays.get(index, mark) for index, mark in enumerate(in_order)]
    assert trusted_marks(with_strays) == [mark for index, mark in enumerate(in_order) if index not in strays]
    assert trusted_marks([(count, -seconds) for count, seconds in in_order]) == trusted_marks([]) == []
    for seed in range(20):
        rng = random.Random(seed)
        assert trusted_marks([(count, rng.random()) for count in range(rng.randrange(12, 240))]) == []
