"""Messages as real feeds send them."""

import datetime
import decimal
import json
import os
import random
import uuid
from pathlib import Path

import msgpack
import pytest

from tests.pipeline.shapes import BRIEF, DELETIONS, EVENT, HTML, PLAIN, ROW, SHAPES, TEXT, TITLE, URL
from tests.pipeline.test_articles import read
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.reading.articles import Article, Deletion, PassedOver
from topicwire.pipeline.reading.dates import published_at
from topicwire.pipeline.reading.markup import visible_text
from topicwire.pipeline.reading.messages import ArticleReader, id_in_key
from topicwire.pipeline.reading.paths import value_at
from topicwire.pipeline.settings import FieldSettings


def parts(article):
    found = ArticleReader(FieldSettings()).explain(article)
    assert article.text == f"{found.title.value}\n{found.text.value}"
    return article.id, " ".join(found.title.value.split()), " ".join(found.text.value.split())


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_gives_the_same_article(name):
    assert parts(read(SHAPES[name])) == ("f-1", TITLE, TEXT)
    assert read(msgpack.packb(SHAPES[name])) == read(SHAPES[name])


@pytest.mark.parametrize("name", DELETIONS)
@pytest.mark.parametrize("rule", [None, "desk=sport"])
def test_delete_events_are_known_and_pass_any_filter(name, rule):
    assert read(DELETIONS[name], filter=rule) == Deletion("f-1")


def test_a_tombstone_in_connects_envelope_is_a_deletion_by_key():
    assert read({"schema": None, "payload": None}) == Deletion(None)


def test_a_file_of_shapes_reads_as_it_states():
    path = os.environ.get("MESSAGE_SHAPES")
    if not path:
        pytest.skip("MESSAGE_SHAPES names no JSON Lines file of messages with their expected readings")
    for case in map(json.loads, Path(path).read_text().splitlines()):
        reading, expected = read(case["message"]), case["expect"]
        if isinstance(expected, str):
            assert reading.reason == ("unchanged" if expected.startswith("skipped") else "no_text"), case["shape"]
        elif expected.get("deleted"):
            assert reading == Deletion(expected["id"])
        else:
            assert parts(reading) == (expected.get("id"), expected["title"], expected["text"]), case["shape"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"url": URL, "title": TITLE, "socialimage": URL * 20}, (URL, TITLE, "")),
        ({"schema": {}, "payload": {"id": 7.0, "title": TITLE}}, ("7", TITLE, "")),
        (EVENT | {"data": {"headline": TITLE}}, ("event-9", TITLE, "")),
        (EVENT | {"data": TEXT}, ("event-9", "", TEXT)),
        ({"schema": {"type": "string"}, "payload": TEXT}, (None, "", TEXT)),
        ({"id": "NULL", "link": URL, "title": "[Removed]", "text": TEXT}, (URL, "", TEXT)),
        ({"story_id": "cluster", "url": URL, "text": TEXT}, (URL, "", TEXT)),
        ({"title": TITLE, "usageterms": "Do not copy. " * 20}, (None, TITLE, "")),
        ({"title": TITLE, "summary": TEXT, "data": {"title": "A chart"}}, (None, TITLE, TEXT)),
        ({"title": TITLE, "images": [{"title": "Quay", "text": BRIEF}]}, (None, TITLE, "")),
        (PLAIN | {"type": "D", "event": "Statue removed", "action": "cancelled", "deleted": 0}, ("f-1", TITLE, TEXT)),
        (ROW | {"after": PLAIN | {"title": "__debezium_unavailable_value"}}, ("f-1", "", TEXT)),
    ],
)
def test_partial_articles_and_false_friends(message, expected):
    assert parts(read(message)) == expected


@pytest.mark.parametrize("text", ["__debezium_unavailable_value", ["__debezium_unavailable_value"]])
def test_an_update_without_its_text_leaves_the_earlier_assignment(text):
    row = PLAIN | {"text": text, "summary": BRIEF}
    assert read(row).reason == read(ROW | {"after": row, "op": "u"}).reason == "unchanged"


@pytest.mark.parametrize(
    ("message", "detail"),
    [
        ({"payload": {"id": 1, "copy": TEXT}, "schema": 1}, "(fields found: payload.id, payload.copy, schema)"),
        ({"title": TITLE, "words": TEXT * 4}, "'words' may be it"),
        ({"title": TITLE, "wire_copy": TEXT}, "'wire_copy' may be it"),
        ({"id": 1, "copy": TEXT, "image": {"title": "Quay", "description": BRIEF}}, "no text field"),
        ({"status": "ok", "articles": [PLAIN, PLAIN]}, "'articles' holds a list of 2 articles"),
        ({"title": "A feed", "description": BRIEF, "items": [PLAIN]}, "'items' holds a list of 1 articles"),
        (b"\0\0\0\0\7avro", "--schema-registry"),
    ],
)
def test_what_is_not_guessed(message, detail):
    assert detail in read(message).detail


@pytest.mark.parametrize(
    ("markup", "visible"),
    [
        ("<ul><li>one</li><li>two</li></ul>three<br>four<BR>five", "one two three four five"),
        ("<table><tr><td>oil<td>gas</table><h2>coal</h2><news-box>tin</news-box>ore", "oil gas coal tin ore"),
        ("<p>un<b class='x'>believ</b><a href=\"/?a>b\">able</a></p>", "unbelievable"),
        ("<html><head><title>Site</title><style>p{}</style></head><body><p>seen<!-- not --></p></body>", "seen"),
        ("<p>a</p><script>if (x<y) hide()</script><noscript>enable</noscript><svg><text>1</text></svg>b", "a b"),
        ("<p hidden>no</p><div style='display: none'><p hidden>no</p></div><p class='a hidden'>yes</p>", "yes"),
        ("<head><title/><style/></head><p>one</p><script src='a.js'/><p><span hidden=''/>two</p>", "one two"),
        ("<p>one<svg class='icon'/>two</p>", "one two"),
        ("<p>one<VIDEO>no</VIDEO><SCRIPT>no</Script><span STYLE='DISPLAY:NONE'>no</span>two</p>", "one two"),
        ("<p class='none'>none is <i title='it is hidden here'>hidden</i></p>", "none is hidden"),
        ("<p>IBM <IBM.N> rose &amp; 1 < 2</p>", "IBM <IBM.N> rose & 1 < 2"),
        ("Caf&eacute; &#8216;Q&amp;A&#x2019; isn&amp;#39;t", "Café ‘Q&A’ isn't"),
        ('Cut short <a href="https://wire.example/a', "Cut short"),
        ('Cut <figure class="x"><h2 id="a">short', "Cut short"),
        ("<p>half an emoji \ud83d</p>", "half an emoji"),
        ("<p>word</p>" * 5000, " ".join(["word"] * 5000)),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_html_is_reduced_to_what_a_reader_sees(markup, visible):
    assert parts(read({"title": markup, "text": markup})) == (None, visible, visible)
    assert " ".join(read(json.dumps(markup).encode()).text.split()) == visible


def test_html_that_is_spared_the_parser_has_the_words_that_the_parser_finds():
    names = ("a", "b", "p", "li", "h1", "br", "td", "option", "button", "form", "meta", "x-y", "table", "title", "pre")
    pieces = [f"<{slash}{name}>" for name in names for slash in ("", "/")]
    pieces += ["one", "twö ", "\r", "\0", "&amp;", "&am", "p;", "&eacute", "&#65", "&#128;", "< ", "<!--c-->", "<?x>"]
    rng = random.Random(0)
    for _ in range(2000):
        markup = "<p>" + "".join(rng.choices(pieces, k=8))
        assert visible_text(markup).split() == visible_text(f"<i hidden></i>{markup}").split(), markup


@pytest.mark.parametrize(
    "prose",
    [
        "IBM <IBM.N> and <Acme Holdings Inc> rose, while Burlington <BR>, Phillips <P> and Entertainment <em> fell",
        "if a<b and c>d then x <y; <3; <jo@wire.example> wrote",
        "AT&T, R&D, ?a=1&copy=2 &notice; and S&P;",
    ],
)
def test_prose_with_brackets_and_ampersands_is_untouched(prose):
    assert read({"title": prose, "text": prose}).text == f"{prose}\n{prose}"


def test_paths_name_fields_from_the_message_or_from_inside_its_envelope():
    row = {"ref": {"codes": ["a", "b"]}, "Hed": TITLE, "parts": [{"copy": "<p>one</p>"}, {"copy": "two"}], "text": "no"}
    for prefix in ("", "payload.after.", "$.payload.after."):
        fields = {
            "id_field": f"{prefix}ref.codes[1]",
            "title_field": f"{prefix}hed",
            "text_field": f"{prefix}parts.copy",
        }
        article = read({"payload": ROW | {"after": row}}, **fields)
        assert (article.id, article.text.split()) == ("b", [*TITLE.split(), "one", "two"])
        assert read({"payload": {"before": row, "after": None, "op": "d"}}, **fields) == Deletion("b")
    assert value_at({"Meta.Desk": "sport"}, "meta.desk") == "sport"
    assert value_at(row, "ref.codes.2") is None


def test_explain_names_the_fields():
    found = ArticleReader(FieldSettings()).explain(read({"payload": SHAPES["Guardian"]}))
    assert [part.field for part in found] == ["payload.id", "payload.webTitle", "payload.fields.body"]


def test_values_that_only_a_schema_can_carry():
    reader, identifier = ArticleReader(FieldSettings()), uuid.UUID(int=5)
    item = {"id": identifier, "title": TITLE.encode(), "body": HTML.encode(), "date": datetime.date(2026, 3, 2)}
    article, *others = reader.read_decoded([item, item | {"id": decimal.Decimal(12)}, item | {"id": b"\xff\0"}])
    assert parts(article) == (str(identifier), TITLE, TEXT)
    assert [other.id for other in others] == ["12", "ff00"]


@pytest.mark.parametrize("key", [{"id": 5}, {"schema": {}, "payload": {"id": 5}}, {"id": '{"$oid": "5"}'}])
def test_a_change_events_key_names_its_row(key):
    assert id_in_key(json.dumps(key).encode(), FieldSettings()) == "5"


@pytest.mark.parametrize(
    ("rule", "fields", "matches"),
    [
        ("language=en,fr", {"language": "fr"}, True),
        (" Language = EN , fr", {"language": "en"}, True),
        ("language=en", {"language": "en-GB"}, True),
        ("language=en-gb", {"language": "en_GB"}, True),
        ("language=en-GB", {"language": "en"}, False),
        ("language=en", {"language": "enm"}, False),
        ("desk=us", {"desk": "us-news"}, False),
        ("desk=World News", {"desk": ["sport", "world news"]}, True),
        ("tags.name=ports", {"tags": [{"name": "pay"}, {"name": "Ports"}]}, True),
        ("desk=ports", {"desk": {"code": 4, "name": "Ports"}}, True),
        ("desk=sport", {"meta": {"desk": "sport"}}, True),
        ("urgency=3", {"urgency": 3.0}, True),
        ("paid=true", {"paid": True}, True),
        ("desk=sport", {}, False),
        ("desk=sport", {"desk": None}, False),
        ("desk=sport,", {"desk": []}, True),
    ],
)
def test_every_article_passes_a_filter_or_its_opposite(rule, fields, matches):
    for message in (PLAIN | fields, {"payload": ROW | {"after": PLAIN | fields}}):
        kinds = [type(read(message, filter=spelling)) for spelling in (rule, rule.replace("=", "!="))]
        assert kinds == ([Article, PassedOver] if matches else [PassedOver, Article])


def test_a_filter_comes_before_the_need_for_a_text():
    assert read({"kind": "video"}, filter="kind=story").reason == "filtered"
    assert read(b"plain words", filter="kind=story").reason == "filtered"


@pytest.mark.parametrize("rule", ["language", "=en", "a=b,c=d", "words>=5"])
def test_a_filter_that_is_no_rule_is_refused(rule):
    with pytest.raises(UserError, match="language=en,fr"):
        read(PLAIN, filter=rule)


@pytest.mark.parametrize(
    "date",
    [
        *("2026-03-02T09:00:00Z", "2026-03-02 10:00:00+01:00", "Mon, 02 Mar 2026 09:00:00 GMT", "20260302T090000Z"),
        *("20260302090000", 1772442000, "1772442000000", datetime.datetime(2026, 3, 2, 9)),
    ],
)
def test_publication_dates(date):
    assert published_at({"time": "2027-01-01", "data": {"updated": "2026-05-05", "pubDate": date}}) == 1772442000


@pytest.mark.parametrize("date", ["02/03/2026", "None", "0001-01-01", 0, 2026, True, float("nan"), ["2026-03-02"]])
def test_doubtful_dates_are_left_alone(date):
    assert published_at({"date": date}) is None


GONE = {"id": "f-1", "title": TITLE, "text": TEXT}


@pytest.mark.parametrize(
    ("message", "deleted"),
    [
        ({"specversion": "1.0", "id": "event-9", "type": "com.example.article.deleted.v1", "subject": "f-1"}, "f-1"),
        ({"specversion": "1.0", "id": "event-9", "type": "com.example.article.deleted"}, None),
        ({"id": "event-1", "event": {"op": "DELETE", "data": {"old": GONE, "new": None}}}, "f-1"),
        ({"type": "DELETE", "record": None, "old_record": GONE}, "f-1"),
        ({"id": 7, "type": "DELETE", "data": [GONE]}, "f-1"),
        ({"id": 7, "type": "DELETE", "data": [GONE, GONE | {"id": "f-2"}]}, None),
        ({"data": GONE, "metadata": {"operation": "delete"}}, "f-1"),
        ({"uuid": "event-2", "payload": GONE, "source_metadata": {"is_deleted": True}}, "f-1"),
        (GONE | {"op_type": "D"}, "f-1"),
        (GONE | {"_fivetran_deleted": True}, "f-1"),
        (GONE | {"_ab_cdc_deleted_at": "2026-03-02T09:00:00Z"}, "f-1"),
    ],
)
def test_a_deletion_names_the_article_and_never_the_event(message, deleted):
    assert read(message) == Deletion(deleted)


@pytest.mark.parametrize(
    "message",
    [
        GONE | {"event": "CEO_removed"},
        GONE | {"deleted_at": "0001-01-01T00:00:00Z"},
        {"specversion": "1.0", "id": "event-9", "type": "article.tag.deleted", "data": GONE},
        {"id": "event-1", "event": {"op": "UPDATE", "data": {"old": GONE | {"text": "Older"}, "new": GONE}}},
        {"id": "f-1", "title": TITLE, "summary": TEXT, "story": "a-slug", "document": URL},
        {"id": "f-1", "title": TITLE, "summary": BRIEF, "story": TEXT},
        {"id": "f-1", "title": TITLE, "summary": TEXT, "items": [{"title": "Related"}]},
    ],
)
def test_an_article_is_not_mistaken_for_something_else(message):
    assert parts(read(message)) == ("f-1", TITLE, TEXT)


def test_prose_deep_under_unknown_names_is_not_dropped_in_silence():
    assert "'sections.text' may be it" in read({"title": TITLE, "sections": [{"text": "word " * 60}]}).detail
    assert read({"title": TITLE, "images": [{"text": "word " * 60}]}).text == f"{TITLE}\n"


def test_a_table_in_columns_is_not_one_article():
    assert "lists of columns" in read({"id": [1, 2], "title": [TITLE, TITLE], "text": [TEXT, TEXT]}).detail
