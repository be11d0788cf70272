from itertools import product
from random import Random

import pytest

from tests.operators.planted import plant
from topicwire.operators import TopicOperator
from topicwire.operators.snapshot import dump_model
from topicwire.operators.text import repeats

TEXTS = plant().texts
STORY = " ".join(TEXTS[:4])


def flags(texts, ids=None):
    return [assignment.repeat for assignment in TopicOperator(4).process(texts, ids=ids)]


def test_a_repeat_is_labelled_afresh_and_teaches_nothing():
    operator = TopicOperator(8)
    operator.process(TEXTS, ids=map(str, range(len(TEXTS))))
    before, texts = operator.copy(), [TEXTS[0], TEXTS[1] + " corrected"]
    for found, inferred in zip(operator.process(texts, ids=[None, "1"]), before.infer(texts), strict=True):
        assert (found.repeat, inferred.repeat, found.articles) == (True, False, len(TEXTS))
        assert (found.topics, found.fit, found.unknown) == (inferred.topics, inferred.fit, inferred.unknown)
    assert operator.export().words == before.export().words
    assert dump_model(operator._model) | {"fingerprints": b""} == dump_model(before._model) | {"fingerprints": b""}


def test_case_spacing_and_punctuation_are_ignored():
    texts = ["Café's oil rises 5%", "  CAFÉ’S OIL\n\n— RISES, 5!", "cafe\u0301's oil rises 5"]
    assert flags(texts) == [False, True, True]


def test_separators_of_any_length_are_alike_wherever_they_fall():
    random = Random(0)
    for _ in range(20):
        words = ["".join(random.choices("az09é", k=random.choice([1, 2, 7, 63, 64, 130]))) for _ in range(30)]
        gaps = ["".join(random.choices(" ,\n@[`{/:", k=random.choice([1, 1, 2, 63, 64, 130]))) for _ in words]
        spread = "".join(gap + word.upper() for gap, word in zip(gaps, words, strict=True))
        assert flags([" ".join(words), spread, spread + "a", "".join(words)]) == [False, True, False, False]


def test_different_headlines_are_never_confused():
    texts = ["Man bites dog", "Dog bites man", "Rates up 1.5%", "Rates up 15%", "now here", "nowhere", "油价", "金价"]
    texts += [" ".join(letters) for letters in product("abcdefghijklmnopqrstuvwxyz0123456789", repeat=3)]
    assert not any(flags(texts))


def test_nothing_stands_in_for_an_id_or_a_text():
    assert flags(["oil", "gas", "coal", "wind", "", "", "sun"], [None, None, "", "", None, None, "oil"]) == [False] * 7


def test_an_alert_that_grows_into_a_story_is_learned_again():
    versions = ["", "Quake hits coast", "Strong quake hits the coast", STORY, STORY + " corrected", "Withdrawn", ""]
    assert flags(versions, ["\ud800é"] * 7) == [False, False, True, False, True, True, True]


def test_a_syndicated_copy_and_its_revisions_are_repeats():
    assert flags([STORY, STORY, STORY + " more", STORY + " more"], ["a", "b", "b", "c"]) == [False, True, True, True]


def test_a_live_blog_is_learned_a_few_times():
    assert flags([" ".join(TEXTS[:posts]) for posts in range(1, 301)], ["blog"] * 300).count(False) == 4


def test_the_window_is_bounded_and_keeps_what_is_resent(monkeypatch):
    monkeypatch.setattr(repeats, "WINDOW", 80)
    texts = ["resent" if number % 50 == 0 else f"text {number}" for number in range(600)] + ["text 1", "text 560"]
    whole, operator = TopicOperator(2), TopicOperator(2)
    expected = whole.process(texts)
    assert [number for number, found in enumerate(expected) if found.repeat] == [*range(50, 600, 50), 601]
    assert len(whole._model.window.dump()) <= 8 * 80
    for start in range(0, len(texts), 7):
        operator = TopicOperator.from_bytes(operator.to_bytes())
        assert operator.process(texts[start : start + 7]) == expected[start : start + 7]
    assert operator.to_bytes() == whole.to_bytes()


def test_a_flood_of_one_text_pushes_nothing_out(monkeypatch):
    monkeypatch.setattr(repeats, "WINDOW", 80)
    assert flags(["first", *["flood"] * 1000, "first"])[-1]


def test_a_snapshot_holds_sixteen_bytes_an_article_and_no_id():
    operator = TopicOperator(2)
    operator.process(["oil", "gas"], ids=["secret-1", "secret-2"])
    assert len(operator._model.window.dump()) == 32
    assert b"secret" not in operator.to_bytes().replace(b"\0", b"")
    assert TopicOperator.from_bytes(operator.to_bytes()).process(["coal"], ids=["secret-2"])[0].repeat


@pytest.mark.parametrize(("ids", "error"), [("ab", TypeError), (["a", 0], TypeError), (["a"], ValueError)])
def test_bad_ids_change_nothing(ids, error):
    operator = TopicOperator(2)
    with pytest.raises(error, match="ids"):
        operator.process(["oil", "gas"], ids=ids)
    assert operator.to_bytes() == TopicOperator(2).to_bytes()
