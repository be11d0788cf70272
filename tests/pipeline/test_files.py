"""Every kind of file, as people and programs save it, gives the same articles."""

import bz2
import csv
import gzip
import io
import json
import logging
import lzma
import shutil
import sys

import pytest

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.reading import sources
from topicwire.pipeline.reading.files import FileReader
from topicwire.pipeline.settings import FieldSettings

ARTICLES = [
    {"id": "a", "title": "Café prices; up, again", "text": '"They rose," she said.\nBy {a lot} [sic] \\'},
    {"id": "b", "title": "Tea", "text": "Steady\tas ever."},
    {"id": "c", "title": "Cocoa", "text": "Down | out."},
]
EXPECTED = [(article["id"], f"{article['title']}\n{article['text']}") for article in ARTICLES]
LINES = "".join(json.dumps(article) + "\n" for article in ARTICLES)


def table(separator=",", header=("id", "title", "text"), **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows([header, *(article.values() for article in ARTICLES)])
    return text.getvalue()


SPELLINGS = {
    "lines.jsonl": LINES,
    "lines.json": LINES,
    "windows.JSONL": "\ufeff" + LINES.replace("\n", "\r\n"),
    "mac.ndjson": LINES.replace("\n", "\r"),
    "gaps.txt": "\n" + LINES.replace("\n", "\n \n").rstrip(),
    "commas.jsonl": LINES.replace("\n", ",\n"),
    "array.json": json.dumps(ARTICLES),
    "pretty.json": "\ufeff" + json.dumps(ARTICLES, indent=2).replace("\n", "\r\n"),
    "unindented.txt": json.dumps(ARTICLES, indent=0),
    "raw line breaks.json": json.dumps(ARTICLES).replace("\\n", "\n"),
    "one after another.json": "\n".join(json.dumps(article, indent=2) for article in ARTICLES),
    "answer.json": json.dumps({"status": "ok", "totalResults": 3, "articles": ARTICLES}),
    "nested answer.json": json.dumps({"response": {"pages": 1, "results": ARTICLES}}, indent=2),
    "search.json": json.dumps({"hits": {"hits": [{"_id": item["id"], "_source": item} for item in ARTICLES]}}),
    "feed.json": json.dumps({"title": "The Wire", "description": "News", "items": ARTICLES}, indent=1),
    "pages.jsonl": "\n".join(json.dumps({"bulletins": page}) for page in (ARTICLES[:2], ARTICLES[2:])),
    "plain.csv": table(),
    "excel.CSV": "\ufeffsep=;\r\n" + table(";", (" ID", "Headline ", "Body Text"), quoting=csv.QUOTE_ALL),
    "titled.csv": "Story,,\r\n\r\nExported on Monday,,\r\n" + table().replace("\r\n", "\r\n,,\r\n\r\n"),
    "padded.csv": table().replace("\r\n", ",,\r"),
    "totals.csv": table().replace("\n", ",views\n,,,(thousands)\n", 1).replace("\r,", ",").replace("\r", ",5")
    + "Total,,,15",
    "header again.csv": table() + "id,title,text\n",
    "tabs.tsv": table("\t", lineterminator="\n"),
    "tabs.txt": table("\t"),
    "bars.csv": table("|"),
}


@pytest.fixture
def load(tmp_path, monkeypatch, caplog):
    """Write a file, and return its articles with their lines."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("topicwire"), "handlers", [])

    def load_file(name, content=None, **fields):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [pair for chunk in FileReader([name], FieldSettings(**fields)).chunks() for pair in chunk.articles]

    return load_file


def texts(pairs):
    return [(article.id, article.text) for _, article in pairs]


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_of_one_file(load, caplog, monkeypatch, name):
    content = SPELLINGS[name].encode()
    assert texts(load(name, content)) == EXPECTED
    for suffix, compress in {".gz": gzip.compress, ".bz2": bz2.compress, ".XZ": lzma.compress}.items():
        assert texts(load(name + suffix, compress(content))) == EXPECTED
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert texts(load("-")) == EXPECTED
    assert caplog.messages == []


@pytest.mark.parametrize("name", SPELLINGS)
def test_where_blocks_end_makes_no_difference(load, monkeypatch, name):
    whole = load(name, SPELLINGS[name])
    for size in (1, 2, 3, 7, 64):
        monkeypatch.setattr(sources, "BLOCK_BYTES", size)
        assert load(name) == whole


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_a_folder_has_an_article_in_each_text_file(load, caplog, tmp_path, packing):
    files = {
        "9.txt": b"\xef\xbb\xbfNine\r\n\r\nlives\r\n",
        "10.txt.gz": gzip.compress(b"Ten"),
        ".DS_Store": b"\0",
        "more/page.html": b"<p>A</p><p>page</p>",
        "more/photo.png": b"\x89PNG\r\n\x1a\n\0",
        "more/rows.csv": b"id,text\nr,Row\n",
    }
    for name, content in files.items():
        (tmp_path / "news" / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "news" / name).write_bytes(content)
    place = shutil.make_archive("news", packing, "news") if packing else "news"
    assert {article.id.removeprefix(place): article.text.split() for _, article in load(place)} == {
        "/9.txt": ["Nine", "lives"],
        "/10.txt.gz": ["Ten"],
        "/more/page.html": ["A", "page"],
        "r": ["Row"],
    }
    assert [message.split(": ")[0] for message in caplog.messages] == [f"{place}/more/photo.png:1"]
    if packing != "gztar":
        assert load(place)[0][1].id == f"{place}/9.txt"


@pytest.mark.parametrize(
    ("name", "content", "good", "bad"),
    [
        ("a.jsonl", '{"text": "cut\n{"text": "a"}\nprose\n[1]\n{"text": "b"}', [2, 5], [1, 3, 4]),
        ("a.json", '[\n{"text": "a"},\n{"text": "cut\n{"text": oops},\n5,\n{"text": "b"}\n]', [2, 6], [3, 4, 5]),
        ("a.json", '[\n {\n  "text": "a",\n {\n  "text": "b"\n }\n]', [4], [2]),
        ("a.json", '// "Exported" today\n[\n{"text": "a"}\n]', [3], [1]),
        ("a.json", '[{"text": "a"},\n{"text": "b"},\n', [1, 2], [3]),
        ("a.json", '[\n["a", "b"],\n{"text": "c"}]', [3], [2]),
        ("a.csv", 'id,text\n1,"two\nlines"\n2,too,many\n3\n4,fine', [2, 6], [4, 5]),
        ("a.csv", 'id,text\n1,"never closed\n2,fine\n3,"fine, too"\n4,"nor this\n5,fine', [3, 4, 6], [2, 5]),
        ("a.csv", b"id,text\n1,caf\xe9\n2,fine\n", [3], [2]),
        ("a.tsv", 'id\ttext\n1\t"Quoted," she said\n2\t"Half a quotation\n3\t5" of rain\n', [2, 3, 4], []),
        ("a.csv", 'Text\nCommas, unquoted\n"Quoted, too"\n', [2, 3], []),
        ("a.txt", "[Update] prose\nText, for one, is fine\n", [1, 2], []),
    ],
)
def test_a_bad_line_is_named_and_spoils_no_other(load, caplog, name, content, good, bad):
    assert [line for line, _ in load(name, content)] == good
    assert [message.split(": ")[0] for message in caplog.messages] == [f"{name}:{line}" for line in bad]


def test_a_table_without_a_text_column_is_refused_with_its_columns(load):
    content = "Ref;Copy\n1;words\n"
    with pytest.raises(UserError, match=r"columns found: Ref, Copy\). Name it with --text-field"):
        load("a.csv", content)
    assert texts(load("a.csv", text_field="copy", id_field="ref")) == [("1", "\nwords")]


def test_a_row_is_not_taken_for_a_header_that_lacks_its_first_name(load):
    content = ",headline,type\n0,Copper climbs,video\n1,Zinc falls,article\n2,Oil steady,video\n"
    assert [text for _, text in texts(load("a.csv", content))] == ["Copper climbs\n", "Zinc falls\n", "Oil steady\n"]


def test_a_feed_without_an_xml_declaration_is_refused_too(load):
    with pytest.raises(UserError, match="is XML"):
        load("feed.xml", "<rss>\n<channel>\n</channel>\n</rss>\n")


def test_articles_that_share_a_line_get_ids_of_their_own(load):
    assert [article.id for _, article in load("a.json", '["a", "b", "c"]')] == [None, "a.json:1:2", "a.json:1:3"]


@pytest.mark.parametrize(
    ("ids", "rule", "are_row_numbers"),
    [([0, 1], None, True), ([1, 5], None, True), ([1, 2, 3], "id=3", True), ([7, 1], None, False)],
)
def test_ids_are_row_numbers_if_the_first_is_its_place(load, ids, rule, are_row_numbers):
    pairs = load("a.json", json.dumps([{"id": number, "text": "words"} for number in ids]), filter=rule)
    assert {bool(article.id_scope) for _, article in pairs} == {are_row_numbers}


def test_wrong_settings_are_named_at_once_and_without_a_flood(load, caplog):
    assert load("a.jsonl", '{"ref": 1, "copy": "words"}\n' * 5000) == []
    assert "1024 of the last 1024 articles could not be read" in caplog.messages[0]
    assert "(fields found: ref, copy)" in caplog.messages[0]
    assert len(caplog.messages) == 4


@pytest.mark.parametrize(
    ("rule", "taken", "said"),
    [
        ("language=en", 0, "left out 100 of the first 100 articles. The commonest values there: English, French."),
        ("lang=en", 0, "None has that field (fields found: language, text)."),
        ("language=french", 5, None),
    ],
)
def test_a_filter_that_takes_nothing_is_pointed_out(load, caplog, rule, taken, said):
    lines = [json.dumps({"language": language, "text": "words"}) for language in ["English"] * 95 + ["French"] * 5]
    assert len(load("a.jsonl", "\n".join([*lines, ""]), filter=rule)) == taken
    assert [said in message for message in caplog.messages] == ([True] if said else [])
