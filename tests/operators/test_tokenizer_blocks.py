"""Which words a block covers, and what the words of an older vocabulary become."""

import time

import pytest

from topicwire.operators.text.hashing import digests
from topicwire.operators.text.tokenizer import Tokenizer


def blocking(*spellings, stop_words=("who",), words=b"", split=None):
    """The spellings are hashed as they stand, so they may be those of snapshot format 1."""
    tokenizer = Tokenizer(stop_words, 1000, words, split)
    tokenizer.blocked = frozenset(digests("".join(f"{word}\n" for word in spellings).encode()).tolist())
    return tokenizer


@pytest.mark.parametrize(
    ("stored", "covered", "free"),
    [
        ("smith", "Smith SMITHS Smith's Smith'in", "smithy smit smithss"),
        ("films", "film films", "fil filmed"),
        ("strasse", "Straße", "strass"),
        ("οδοσ", "ΟΔΟΣ", "οδο"),
        ("œuvres", "œuvre oeuvre Œuvres", "ouvre"),
        ("пётр", "Пётр Петр", "петра"),
        ("трёхзвёздочное", "трехзвездочное", "трехзвездочный"),
        ("ştiinţă", "știință ştiinţă", "stiinta"),
        ("știință", "știință ştiinţă", "stiinta"),
        ("آمریکایی", "آمریکایی امريكايي", "آمریکا"),
        ("والإسرائيليات", "والاسرائيليات", "اسرائيل"),
        ("erdoğan'ın", "Erdoğan'ın Erdoğan", "erdoğanlar"),
        ("kund", "Kund:innen Kund*in", "kundin kunde"),
        ("lecció", "col·lecció", "col·legi"),
        ("ארה", 'ארה"ב', 'צה"ל'),
        ("ורג", "ג׳ורג׳", "ג׳ון"),
        ("uu", "EE.UU.", "CC.OO."),
        ("mig", "MiG-29 MiG", "migrant Su-29"),
        ("pg", "PG&E", "P&G"),
        ("g7", "G-7 G7", "G-20"),
        ("3M", "3M", "4K"),
        ("WHO", "WHO", "whole"),
        ("who", "WHO", "whole"),
        ("EU", "EU", "euro"),
    ],
)
def test_a_block_covers_the_forms_of_its_word(stored, covered, free):
    tokenizer = blocking("other", stored, "another")
    for text, is_covered in [*((text, True) for text in covered.split()), *((text, False) for text in free.split())]:
        [word] = tokenizer.spell(text)
        assert tokenizer.is_blocked([word]) == [is_covered], text
        assert tokenizer.mentions_blocked(f"About {text} today") == is_covered
        assert tokenizer.encode([text], grow=True).unknown.tolist() == [is_covered]
        assert tokenizer.blocks_on(word) == tokenizer.digests([stored]) * is_covered


def test_known_words_that_a_new_block_covers_are_found():
    words = "films\noil\nfilm\nпетр\ngas\n".encode()
    assert blocking("film", "пётр", words=words).unblocked_ids().tolist() == [1, 4]
    assert blocking(words=words).unblocked_ids().tolist() == [0, 1, 2, 3, 4]


def test_any_string_may_be_asked_about():
    assert blocking("oil").is_blocked(["", "s", "x" * 1000, "oils"]) == [False, False, False, True]
    assert blocking("oil").is_blocked([]) == []


def test_checking_a_block_leaves_the_vocabulary_whole():
    tokenizer, words = blocking("oil"), [f"{'е' * 60}{number}" for number in range(30)]
    bags = tokenizer.encode([f"{word} oils" for word in words], grow=True)
    assert tokenizer.words(bags.words) == words


def test_words_with_countless_spellings_are_quick():
    tokenizer = blocking("oil")
    tokenizer.is_blocked(["gas"])
    started = time.process_time()
    assert not any(tokenizer.is_blocked(["ا" * 64] * 1000))
    assert time.process_time() - started < 5


def test_an_older_vocabulary_is_respelled():
    changes = {
        "oil": "oil",
        "οδος": "οδος",
        "пётр": "петр",
        "türkiye'nin": "türkiye",
        "WHO": "WHO",
        "IT": "it",
        "5g": "5g",
        "中国": "中国",
        "x'te": None,
        "says": None,
        "films": None,
    }
    tokenizer = blocking("film", stop_words=["who", "says"], words=b"gas\n")
    assert tokenizer.respelled(list(changes)) == list(changes.values())
    assert (tokenizer.respelled([]), tokenizer.words()) == ([], ["gas"])


def test_a_plug_ins_words_are_not_split_again():
    tokenizer = blocking("Film", split=str.split)
    assert tokenizer.respelled(["New York", "Пётр", "who", "Films"]) == ["New York", "Пётр", None, None]
