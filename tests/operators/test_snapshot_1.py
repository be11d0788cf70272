"""What a model of the released format 1 does once it has opened."""

from pathlib import Path

import pytest

from tests.operators.newsroom import Newsroom
from topicwire.operators import EditError, TopicOperator
from topicwire.operators.edits import Name
from topicwire.operators.envelope import seal, unseal

[SNAPSHOT] = (Path(__file__).parents[1] / "fixtures" / "snapshot-1-journal-1").glob("*.snapshot")


def opened(*blocked):
    body = unseal("topicwire model", 1, unseal("topicwire snapshot", 1, SNAPSHOT.read_bytes())["model"])
    body["blocked"] += [TopicOperator(2, stop_words=[]).digest(word) for word in blocked]
    return TopicOperator.from_bytes(seal("topicwire model", 1, body))


def test_one_headline_does_not_become_a_topics_label():
    operator = opened()
    topic = max((topic for topic in operator.topics() if not topic.named and not topic.hidden), key=lambda t: t.share)
    [found] = operator.process([f"Jane Quibble accused of {topic.words[0]} affair\n{' '.join(topic.words)}"])
    assert found.topics[0].id == topic.id
    assert not {"jane", "quibble", "affair"} & set(found.topics[0].label.lower().replace(",", "").split())


def test_a_blocked_word_that_has_become_a_stop_word_stays_out():
    operator = opened("till")
    last = operator.process(Newsroom().reports(50, "{}, Emmett till memorial, {}", 5))[-1]
    assert "Emmett" in last.story.label
    assert "till" not in last.story.label
    with pytest.raises(EditError, match="blocked word"):
        operator.edit(Name(operator.topics()[0].id, "Emmett Till"))
