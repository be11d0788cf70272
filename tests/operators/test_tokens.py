"""Tokens in order: their ids, their places as written, their capitals and the gaps between them."""

import unicodedata
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.operators import reference_tokenizer as reference
from tests.operators.test_tokenizer_rules import texts
from topicwire.operators.kernels.jit import kernel
from topicwire.operators.text.gaps import DASH, HYPHEN, LINE, OVERLAP, PAUSE, SENTENCE, SPACE
from topicwire.operators.text.passages import start_of
from topicwire.operators.text.tokenizer import Tokenizer
from topicwire.operators.text.tokens import (
    MAX_PLACED,
    STOP,
    UNKNOWN,
    new_tokens,
    read_tokens,
    scan_space,
    token_capacity,
)


class Token(NamedTuple):
    word: int
    written: str | None
    gap: int
    capital: bool


@kernel
def read(passage, article, rules, table, text, space, tokens):
    return read_tokens(passage, article, rules, table, 0, text, space, tokens), start_of(passage.written, article)


def tokens_of(text, before=(), tokenizer=None):
    """Of a text that follows others in its passage."""
    tokenizer = Tokenizer([], 0) if tokenizer is None else tokenizer
    [passage] = tokenizer.passages([*before, text])
    tokens, vocabulary = new_tokens(token_capacity(passage)), tokenizer.vocabulary
    scratch = np.empty_like(passage.scanned.data), scan_space(vocabulary.capacity)
    count, first = read(passage, len(before), tokenizer.rules, vocabulary.table, *scratch, tokens)
    data = passage.written.data[first:].tobytes()
    return [
        Token(word, data[start:end].decode(errors="surrogatepass") if number < MAX_PLACED else None, gap, capital)
        for number, (word, start, end, gap, capital) in enumerate(zip(*(a[:count] for a in tokens), strict=True))
    ]


def test_words_are_ids_or_say_why_not():
    tokens = tokens_of("The gas and oil, coal", tokenizer=Tokenizer(["the", "and"], 5, b"oil\ngas\n"))
    assert [token.word for token in tokens] == [STOP, 1, STOP, 0, UNKNOWN]


@pytest.mark.parametrize("before", [[], ["“Straße” ﬁrm"], ["中国经济", ""]])
@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("The U.K.'s oil, OPEC's U.S.A", "The U.K. oil OPEC U.S.A"),
        ("“Fußball” – l’Économie’s ﬁrm…", "Fußball Économie ﬁrm"),
        ("\ufeffeco\u00adnomy E\u0301cole ＯＩＬ İzmir", "eco\u00adnomy E\u0301cole ＯＩＬ İzmir"),
        ("中国经济的ｶﾞｽ，G7峰会", "中国 国经 经济 ｶﾞｽ G7 峰会"),
        ("ﷺ Москва", "ﷺ ﷺ ﷺ ﷺ Москва"),
    ],
)
def test_places_are_in_the_text_as_written(text, written, before):
    assert [token.written for token in tokens_of(text, before)] == written.split()


def test_capitals_in_any_script():
    tokens = tokens_of("Oil iPhone Élan élan l'Italie Москва река Ελλάδα ǅep 中国 5G 𠮷田")
    assert [token.written for token in tokens if token.capital] == ["Oil", "Élan", "Italie", "Москва", "Ελλάδα", "ǅep"]


GAPS = {
    SPACE: [" ", "   ", "\t", "\u00a0"],
    HYPHEN: ["-", "\u2011"],
    PAUSE: [", ", " “", "” ", "'s ", " l'", " a ", " 3.5 ", " 10:30 ", " F. ", " Ж. ", "™ ", "؛ "],
    DASH: ["--", " - ", "—", " – ", " | ", " 2026 - "],
    SENTENCE: [". ", ".", "! ", "?” ", ": ", " 1987. ", "'s. ", "。", "। ", "؟ ", "。2020 "],
    LINE: ["\n", ".\r\n", " 12 \n ", "\u2028"],
}


@pytest.mark.parametrize(("between", "gap"), [(between, gap) for gap in GAPS for between in GAPS[gap]])
def test_gap(between, gap):
    assert [token.gap for token in tokens_of(f"oil{between}gas")] == [LINE, gap]


@pytest.mark.parametrize(
    ("text", "gaps"),
    [
        ("the U.S. Army", [SPACE, SPACE]),
        ("the U.S.-led war", [SPACE, HYPHEN, SPACE]),
        ("see https://example.com/?a=b now", [PAUSE]),
        ("中国经济 央行的利率：5日G7峰会", [OVERLAP, OVERLAP, SPACE, PAUSE, SENTENCE, OVERLAP]),
    ],
)
def test_gaps_in_a_phrase(text, gaps):
    assert [token.gap for token in tokens_of(text)] == [LINE, *gaps]


def test_gaps_are_right_throughout_a_long_article():
    gaps = [token.gap for token in tokens_of("“Long-term oil,” he said. " * 1000)]
    assert gaps[1:] == ([SENTENCE, HYPHEN, SPACE, PAUSE, SPACE] * 1000)[1:]


def test_a_plug_ins_tokens_are_its_lines():
    tokens = tokens_of("New York|é|Ça", ["“x”|y"], Tokenizer([], 0, split=lambda text: text.split("|")))
    assert [token[1:] for token in tokens] == [("New York", LINE, True), ("é", SPACE, False), ("Ça", SPACE, True)]


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(text=texts, before=st.lists(texts, max_size=2))
def test_each_place_holds_its_word_whatever_comes_before(text, before):
    tokens = tokens_of(text, before)
    assert tokens == tokens_of(text)
    for token, word in zip(tokens, reference.split(text), strict=True):
        # A character that expands may hold only part of a word, or several.
        if token.written and all(len(unicodedata.normalize("NFKC", c)) == 1 for c in token.written):
            assert word[-1:].lower().replace("ς", "σ") in reference.fold(token.written).lower()
        assert token.written != ""
