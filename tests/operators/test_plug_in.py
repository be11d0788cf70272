import pytest

from tests.operators.planted import plant
from topicwire.operators import SnapshotError, TopicOperator


def at_bars(text):
    return iter(text.split("|"))


def test_tokens_are_taken_as_they_come():
    operator = TopicOperator(2, tokenizer=at_bars)
    text = f"New York|C++|x|1987|οδοσ|the|The|| |a\nb\0|c\ud800d|{'é' * 65}|New York"
    assert operator.process([text])[0].tokens == 9
    words = ["New York", "C++", "x", "1987", "οδοσ", "The", "a b", "c d"]
    assert sorted(TopicOperator.from_bytes(operator.to_bytes(), tokenizer=at_bars).export().words) == sorted(words)


def test_the_same_words_give_the_same_model():
    texts = plant(articles=1500).texts * 2
    own, built_in = TopicOperator(8, max_words=300, tokenizer=str.split), TopicOperator(8, max_words=300)
    assert own.process(texts) == built_in.process(texts)
    assert own.copy().infer(texts) == built_in.infer(texts)


@pytest.mark.parametrize(
    ("saved", "given", "message"), [(at_bars, None, "tokenizer=..."), (None, at_bars, "built-in tokenizer")]
)
def test_a_snapshot_needs_the_kind_of_tokenizer_that_made_it(saved, given, message):
    with pytest.raises(ValueError, match=message) as caught:
        TopicOperator.from_bytes(TopicOperator(2, tokenizer=saved).to_bytes(), tokenizer=given)
    assert not isinstance(caught.value, SnapshotError)


@pytest.mark.parametrize("result", ["oil", None, [b"oil"]])
def test_a_tokenizer_that_fails_changes_nothing(result):
    operator = TopicOperator(2, tokenizer=lambda text: text.split() or result)
    before = operator.to_bytes()
    with pytest.raises(TypeError, match="tokenizer must return"):
        operator.process(["oil"] * 2000 + [""])
    assert operator.to_bytes() == before


def test_a_tokenizer_must_be_callable():
    with pytest.raises(TypeError, match="tokenizer must be a function"):
        TopicOperator(tokenizer="jieba")
