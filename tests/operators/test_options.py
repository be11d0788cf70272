import numpy as np
import pytest

from topicwire.operators import ModelOptions, TopicOperator


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_topics": 1}, "num_topics .* 2 to 10,000"),
        ({"num_topics": 10_001}, "num_topics .* 2 to 10,000"),
        ({"num_topics": 2.0}, "num_topics"),
        ({"seed": -1}, "seed"),
        ({"seed": 2**63}, "seed"),
        ({"seed": True}, "seed"),
        ({"max_words": 0}, "max_words .* 1 to 10,000,000"),
        ({"num_topics": 10_000, "max_words": 200_000}, "set max_words to 100,000 or less"),
        ({"language": None}, "language"),
        ({"language": "en,"}, "language"),
        ({"stop_words": "the"}, "stop_words"),
        ({"stop_words": [1]}, "stop_words"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        ModelOptions(**options)


def test_the_same_languages_are_the_same_option():
    assert ModelOptions(language="fr, EN,en-GB").language == ModelOptions(language="en,fr").language == "en,fr"
    assert TopicOperator(language="fr,en").process(["the oil et le gaz"])[0].tokens == 2


def test_options_take_one_form_and_travel_with_the_snapshot():
    operator = TopicOperator(np.int64(3), seed=9, language="de", stop_words={"b", "c", "a"}, max_words=50)
    assert TopicOperator.from_bytes(operator.to_bytes()).options == ModelOptions(3, 9, "de", ("a", "b", "c"), 50)
