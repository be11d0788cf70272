import json

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topicwire.pipeline.reading.articles import Article, Unreadable
from topicwire.pipeline.reading.decoding import decode, decode_all
from topicwire.pipeline.reading.messages import ArticleReader
from topicwire.pipeline.settings import FieldSettings

ARTICLE = {"id": "a-1", "title": "Café prices", "text": "They rose."}


def read(value, **fields):
    return ArticleReader(FieldSettings(**fields)).read(
        value if isinstance(value, bytes) else json.dumps(value).encode()
    )


@pytest.mark.parametrize(
    "value",
    [
        ARTICLE,
        msgpack.packb(ARTICLE),
        msgpack.packb(ARTICLE | {f"extra{number}": number for number in range(20)}),
        b"\xef\xbb\xbf \r\n" + json.dumps(ARTICLE, indent=2, ensure_ascii=False).encode() + b"\r\n",
        {"ID": "a-1", "Headline": "Café prices", "BODY": "They rose."},
        ARTICLE | {"text": None, "content": "", "summary": "They rose."},
        ARTICLE | {"summary": "Shorter.", "score": float("nan")},
        ARTICLE | {"text": ["They rose."]},
    ],
)
def test_spellings_of_one_article(value):
    article = read(value)
    assert (article.id, article.text) == ("a-1", "Café prices\nThey rose.")


@pytest.mark.parametrize(
    ("value", "identifier", "text"),
    [
        (b"Plain words", None, "Plain words"),
        (b"[Update] Plain words", None, "[Update] Plain words"),
        (b'"Quoted," she said', None, '"Quoted," she said'),
        (b'"A JSON\\nstring"', None, "A JSON\nstring"),
        ("ދިވެހި".encode(), None, "ދިވެހި"),
        (b"", None, ""),
        (b'{"text": "raw\nline break"}', None, "\nraw\nline break"),
        (b'{"text": "cut emoji \\ud83d"}', None, "\ncut emoji \ud83d"),
        ({"id": 0, "title": "Headline only"}, "0", "Headline only\n"),
        ({"id": float("nan"), "text": "x"}, None, "\nx"),
        ({"id": None, "text": ""}, None, "\n"),
    ],
)
def test_other_readable_messages(value, identifier, text):
    article = read(value)
    assert (article.id, article.text) == (identifier, text)


@pytest.mark.parametrize(
    ("value", "reason", "detail"),
    [
        (b'{"text": "cut', "invalid_json", "Unterminated string"),
        (b'[{"text": "cut', "invalid_json", "Unterminated string"),
        (b'{"a":' * 100_000, "over_limit", "100 levels"),
        ("Café".encode("latin-1"), "not_utf8", "byte 3"),
        ('{"text": "a"}'.encode("utf-16-le"), "not_utf8", "NUL"),
        (msgpack.packb(ARTICLE)[:-3], "invalid_msgpack", "incomplete"),
        ([ARTICLE], "not_an_article", "an array"),
        (None, "not_an_article", "null"),
        (json.dumps(ARTICLE), "not_an_article", "encoded twice"),
        ({"id": 1, "story_copy": "x"}, "no_text", "(fields found: id, story_copy); name it with --text-field"),
        ({"title": "x", "text": {"words": "y"}}, "no_text", "no text in the field 'text'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unreadable_messages_say_why(value, reason, detail):
    problem = read(value)
    assert problem.reason == reason
    assert detail in problem.detail


def test_named_fields_replace_the_usual_ones():
    fields = {"id_field": "guid", "title_field": "hed", "text_field": "Copy"}
    article = read(ARTICLE | {"guid": 9, "hed": "Oil", "copy": "fell"}, **fields)
    assert (article.id, article.text) == ("9", "Oil\nfell")
    assert read(ARTICLE, text_field="cpoy").reason == "no_text"


@pytest.mark.parametrize(
    "messages",
    [
        [b'{"a": 1}', b'{"b": [{}]}\r\n'],
        [b'{"a": [', b'{"b": 1}]} {"c": 1}'],
        [b'{"a":', b"}", b"{} 0 0 {}"],
        [b"{} 0 0 {}", b""],
        [b"{} 0 0", b" ", b"{}"],
        [b'{"a": "', b'"} 0 0 {}'],
        [b"{}", b'"text"'],
        [b"{}", b'{"a":' * 101 + b"1" + b"}" * 101],
    ],
)
def test_no_message_changes_how_its_neighbours_are_decoded(messages):
    assert decode_all(messages) == list(map(decode, messages))


values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | st.text() | st.binary(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["id", "title", "text", "x"]), inner),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(values, st.integers(0, 200), st.binary(max_size=3))
def test_no_bytes_make_the_reader_raise(value, cut, noise):
    for whole in (msgpack.packb(value), json.dumps(value, default=repr).encode()):
        for message in (whole, whole[:cut], whole[:cut] + noise + whole[cut + len(noise) :]):
            assert isinstance(read(message), Article | Unreadable)
