import numpy as np

from tests.operators.planted import varied_texts
from topicwire.operators import TopicOperator
from topicwire.operators.lda.births import retire
from topicwire.operators.lda.likeness import Likeness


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
