import numpy as np

from tests.operators.planted import varied_texts
from topicwire.operators import TopicOperator
from topicwire.operators.srem.births import retire
from topicwire.operators.srem.likeness import Likeness


def test_following_retirements_equals_measuring_afresh():
    operator = TopicOperator(20)
    operator.process(varied_texts(2000))
    statistics, slots = operator._parts.model.statistics, np.arange(20)
    likeness = Likeness(statistics)
    for slot, successor in ((0, 17), (3, 1), (17, 1)):
        assert likeness.cosines(slots)[:, slot].any()
        retire(statistics, slot, successor)
        likeness.follow(slot, successor)
        slots = slots[slots != slot]
        np.testing.assert_allclose(likeness.cosines(slots), Likeness(statistics).cosines(slots), atol=1e-5)


def test_words_that_left_with_a_topic_are_compared_no_more():
    operator = TopicOperator(3)
    operator.process(["oil gas coal"])
    operator.replace_topics(np.array([[50.0, 0, 0], [0, 50, 50], [0, 50, 50]]), np.ones(3))
    statistics = operator._parts.model.statistics
    likeness = Likeness(statistics)
    likeness.cosines(np.array([0]))
    retire(statistics, 0, None)
    likeness.follow(0, None)
    np.testing.assert_allclose(likeness.cosines(np.array([1])), [[0, 0, 1]], atol=1e-6)
