"""Invariants that hold for any operator, whatever its options. `make` builds a new one."""

from itertools import accumulate, cycle

import pytest

from topicwire.operators import TopicOperator


def check_batch_sizes_do_not_matter(make, texts):
    whole = make()
    expected = whole.process(texts)
    for sizes in ([1], [7], [0, 64, 1, 200]):
        operator, assignments, batch_sizes = make(), [], cycle(sizes)
        while len(assignments) < len(texts):
            assignments += operator.process(texts[len(assignments) :][: next(batch_sizes)])
        assert assignments == expected
        assert operator.to_bytes() == whole.to_bytes()


def check_restoring_at_any_article_changes_nothing(make, texts):
    whole, operator = make(), make()
    for number, (text, expected) in enumerate(zip(texts, whole.process(texts), strict=True)):
        if number < 100 or number % 7 == 0:
            operator = TopicOperator.from_bytes(operator.to_bytes())
        assert operator.process([text]) == [expected]
    assert operator.to_bytes() == whole.to_bytes()
    assert operator.topics() == whole.topics()


def check_reading_changes_nothing(make, texts):
    half = len(texts) // 2
    undisturbed, operator = make(), make()
    expected = undisturbed.process(texts)
    operator.process(texts[:half])
    before = operator.to_bytes()
    operator.infer([*texts, "words never seen before"])
    operator.topics()
    operator.export()
    operator.catalogue()
    operator.shares()
    operator.stories()
    assert operator.to_bytes() == before
    assert operator.process(texts[half:]) == expected[half:]


def check_inference_ignores_the_batch(make, texts):
    operator = make()
    operator.process(texts[: len(texts) // 2])
    expected = operator.infer(texts)
    assert [operator.infer([text])[0] for text in texts] == expected
    assert operator.infer(texts[::-1]) == expected[::-1]


def check_a_copy_is_independent(make, texts):
    half = len(texts) // 10
    operator = make()
    operator.process(texts[:half])
    twin, before = operator.copy(), operator.to_bytes()
    expected = operator.process([*texts[half:], "quite new words"])
    assert twin.to_bytes() == before
    assert twin.process([*texts[half:], "quite new words"]) == expected
    assert twin.to_bytes() == operator.to_bytes()


def check_assignments_are_well_formed(make, texts):
    operator = make()
    brief, full = operator.process(texts), make().process(texts, all_topics=True)
    catalogued = {entry.id for entry in operator.catalogue()}
    numbers = accumulate(not assignment.repeat for assignment in brief)
    for number, short, long in zip(numbers, brief, full, strict=True):
        assert (short.tokens, short.fit, short.articles) == (long.tokens, long.fit, number)
        assert 0 <= short.fit <= 1
        assert 0 <= short.unknown <= short.tokens
        assert short.story == long.story
        assert short.topics[:1] == long.topics[: len(short.topics[:1])]
        assert all(topic in long.topics and topic.weight >= 0.05 for topic in short.topics)
        if long.topics:
            weights = [topic.weight for topic in long.topics]
            assert weights == sorted(weights, reverse=True)
            assert sum(weights) == pytest.approx(1, abs=1e-3)
            assert len({topic.id for topic in long.topics}) == len(weights) <= operator.options.num_topics
            assert {topic.id for topic in long.topics} <= catalogued
            assert all(topic.label and not topic.label.startswith("topic ") for topic in short.topics)
        if not short.repeat:
            assert (short.perplexity > 0) == (short.story is not None) == (short.tokens > 0)
    assert sum(bool(short.topics) for short in brief) > len(texts) / 5


ALL_CHECKS = [check for name, check in list(globals().items()) if name.startswith("check_")]
