import numpy as np
import pytest

from topicwire.operators.kernels.byte_ops import PADDING
from topicwire.operators.text.tokenizer import Tokenizer
from topicwire.operators.text.vocabulary import Vocabulary


def test_entries_survive_growth():
    vocabulary = Vocabulary()
    vocabulary.load(b"oil\ngas\n")
    vocabulary.reserve(1000, 10 * PADDING)
    vocabulary.load("été\n".encode())
    assert (len(vocabulary), vocabulary.lines(np.array([1, 1])), vocabulary.dump(1)) == (
        3,
        b"gas\ngas\n",
        "gas\nété\n".encode(),
    )
    with pytest.raises(ValueError, match="'oil' twice"):
        vocabulary.load(b"oil\n")


def test_words_that_differ_only_in_length_or_one_byte_stay_apart():
    words = ["a" * length for length in range(2, 129)]
    words += ["a" * place + "b" + "a" * (length - place - 1) for length in range(2, 129) for place in range(length)]
    tokenizer = Tokenizer([], len(words))
    for grow in (True, False):
        assert np.array_equal(tokenizer.encode(words, grow=grow).words, np.arange(len(words)))
    assert tokenizer.words() == words


@pytest.mark.parametrize(
    ("dump", "message"),
    [
        (b"oil\ngas", "middle of a word"),
        (b"oil\n\ngas\n", "empty"),
        (b"\n", "empty"),
        (b"a" * 129 + b"\n", "over 128 bytes"),
        (b"oil\n\xff\n", "not UTF-8 at byte 4"),
        (b"oil\0\n", "control character"),
        (b"oil\ngas\noil\n", "'oil' twice"),
    ],
)
def test_a_malformed_dump_is_refused(dump, message):
    with pytest.raises(ValueError, match=message):
        Vocabulary().load(dump)
