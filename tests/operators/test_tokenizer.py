"""The tokenizer as a whole: ids, counts, saving, limits and determinism."""

import doctest
import random
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.operators.test_tokenizer_rules import assert_matches_reference, unpack
from topicwire.operators.text import folding
from topicwire.operators.text import tokenizer as tokenizer_module
from topicwire.operators.text.tokenizer import Tokenizer


def generated_articles(count):
    generator = random.Random(0)
    words = ["".join(generator.choices("abcdeéЖя\u0301中カ", k=generator.randint(2, 12))) for _ in range(5000)]
    return [" ".join(generator.choices(words, k=generator.randint(0, 200))) for _ in range(count)]


def test_the_example_in_the_docstring():
    assert doctest.testmod(tokenizer_module) == (0, 3)


def test_the_vocabulary_does_not_show_the_order_of_an_articles_words():
    words = generated_articles(1)[0].split()
    forwards, backwards = Tokenizer(["ab"], 1000), Tokenizer(["ab"], 1000)
    forwards.encode([" ".join(words)], grow=True)
    backwards.encode([" ".join(reversed(words))], grow=True)
    assert len(forwards) > 50
    assert forwards.dump() == backwards.dump()


def test_an_article_of_new_words_alone_is_quick():
    words = [f"w{number}" for number in range(500_000)]
    tokenizer = Tokenizer([], len(words))
    started = time.process_time()
    bags = tokenizer.encode([" ".join(words)], grow=True)
    assert time.process_time() - started < 5
    assert tokenizer.words(bags.words) == words


def test_ids_follow_the_articles_and_bags_follow_first_use():
    tokenizer = Tokenizer([], 10)
    bags = tokenizer.encode(["oil oil", "gas oil", "", "coal gas"], grow=True)
    assert [array.tolist() for array in bags] == [[0, 1, 3, 3, 5], [0, 1, 0, 2, 1], [2, 1, 1, 1, 1], [0, 0, 0, 0]]
    assert [array.dtype for array in bags] == [np.int64, np.int32, np.int32, np.int32]
    assert (len(tokenizer), tokenizer.words([2, 0]), tokenizer.words([])) == (3, ["coal", "oil"], [])


def test_an_empty_batch():
    assert [array.tolist() for array in Tokenizer([], 10).encode([], grow=True)] == [[0], [], [], []]


def test_stop_words_are_normalised_and_count_nowhere():
    tokenizer = Tokenizer(["THE", "Don’t", "U\u0308ber", "New York"], 1)
    bags = tokenizer.encode(["The oil don't DON’T über york the's"], grow=True)
    assert unpack(bags) == [([(0, 1)], 0)]
    assert tokenizer.words() == ["oil"]


@pytest.mark.parametrize(("max_words", "grow"), [(10, False), (1, True)], ids=["frozen", "full"])
def test_new_words_are_unknown(max_words, grow):
    tokenizer = Tokenizer([], max_words, b"oil\n")
    assert unpack(tokenizer.encode(["gas oil gas 1987", "oil"], grow=grow)) == [([(0, 1)], 2), ([(0, 1)], 0)]
    assert tokenizer.dump() == b"oil\n"


def test_a_copy_is_independent():
    original = Tokenizer(["the"], 10)
    original.encode(["oil"], grow=True)
    twin = original.copy()
    twin.encode(["the gas"], grow=True)
    original.encode(["coal", "gas"], grow=True)
    assert (original.words(), twin.words()) == (["oil", "coal", "gas"], ["oil", "gas"])


@pytest.mark.parametrize("batch_size", [1, 37, 600])
def test_batch_boundaries_and_restoring_change_nothing(batch_size):
    articles = generated_articles(600)
    whole = Tokenizer(["ab"], 3000)
    expected = unpack(whole.encode(articles, grow=True))
    dump, found = b"", []
    for start in range(0, len(articles), batch_size):
        restored = Tokenizer(["ab"], 3000, dump)
        found += unpack(restored.encode(articles[start : start + batch_size], grow=True))
        dump = restored.dump()
    assert (found, dump, len(whole)) == (expected, whole.dump(), 3000)


def test_a_batch_of_many_chunks_matches_the_reference():
    assert_matches_reference([(generated_articles(500), True)], max_words=3000)


def test_more_clusters_than_are_remembered():
    marks = [chr(code) for code in range(0x300, 0x332)]
    text = " ".join(f"xa{first}{second}{third}" for first in marks for second in marks for third in marks[:41])
    assert_matches_reference([([text], True), (["café " + text[:600]], True)])


def test_threads_may_share_a_frozen_tokenizer():
    articles = generated_articles(500)
    tokenizer = Tokenizer([], 3000)
    expected = unpack(tokenizer.encode(articles, grow=True))
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: tokenizer.encode(articles, grow=False), range(8)))
    assert all(unpack(bags) == expected for bags in results)


def test_ctrl_c_while_the_folder_forgets_leaves_it_working(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    tokenizer = Tokenizer([], 100)
    assert tokenizer.spell("Ελλάδα") == ["ελλάδα"]
    with monkeypatch.context() as patch:
        patch.setattr(folding, "_MAX_REMEMBERED", 0)
        patch.setattr(folding, "_Answers", lambda **_: interrupt())
        with pytest.raises(KeyboardInterrupt):
            tokenizer.spell("Ελλάδα")
    assert tokenizer.spell("Zürich Ελλάδα") == ["zürich", "ελλάδα"]
