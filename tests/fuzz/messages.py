"""Any bytes, as a message or as a file, give a reading or a clear refusal, and the same one by every route."""

import io
import json
import logging
import sys
from contextlib import suppress
from unittest import mock

import msgpack

from tests.pipeline.shapes import DELETIONS, HTML, SHAPES, TEXT
from tests.pipeline.test_files import SPELLINGS
from topicwire.operators.assignment import Assignment
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.reading import sources
from topicwire.pipeline.reading.articles import Article, Reading
from topicwire.pipeline.reading.dates import published_at
from topicwire.pipeline.reading.decoding import decode, decode_all
from topicwire.pipeline.reading.files import FileReader
from topicwire.pipeline.reading.messages import ArticleReader, id_in_key
from topicwire.pipeline.records import FileSource, RecordEncoder, make_records
from topicwire.pipeline.settings import FieldSettings, RecordSettings

_FIELDS = [
    FieldSettings(),
    FieldSettings(filter="tags.language!=en"),
    FieldSettings(filter="type=post,", text_field="body"),
    FieldSettings(id_field="after.id[0]", title_field="text", text_field="content.0.value"),
    FieldSettings(id_field="url", title_field="Type", text_field="summary"),
]
_READERS = [ArticleReader(fields) for fields in _FIELDS]
_ENCODERS = [RecordEncoder(RecordSettings(embed_article=True), kind) for kind in ("json", "msgpack")]
_KEYS = """id _id url title Headline text body content summary description payload data after before op type __deleted
fields _source value rendered role items schema specversion @graph data_base64 date tags language en-GB copy""".split()  # noqa: SIM905
_VALUES = [
    None,
    True,
    0,
    7.5,
    float("nan"),
    "",
    "d",
    "en",
    "post",
    "[Removed]",
    "__debezium_unavailable_value",
    b"\xff",
]
_VALUES += [TEXT, TEXT * 4, HTML, '{"text": "inner"}', "2026-03-02", "a &amp; b… [+5 chars]", 2**64 - 1]
_MESSAGE, _BUILT, _MARKUP, _FILE = range(4)

SEEDS = [
    *(bytes([_MESSAGE]) + json.dumps(shape).encode() for shape in (*SHAPES.values(), *DELETIONS.values())),
    *(bytes([_FILE]) + content.encode() for content in SPELLINGS.values()),
    *(bytes([_BUILT + 4 * number, *range(number, 256, 5 + number)]) for number in range(10)),
    bytes([_MESSAGE])
    + msgpack.packb(SHAPES["WordPress"] | {"date": msgpack.Timestamp(5), "x": msgpack.ExtType(1, b"")}),
    bytes([_MARKUP]) + f"{HTML}<!-- --><table><b x='>' hidden><svg/><select><option>&#x41;<![CDATA[]]><A.N>".encode(),
]


def run(data):
    choice, route = divmod(data[0] if data else 0, 4)
    body, fields, reader = data[1:], _FIELDS[choice % len(_FIELDS)], _READERS[choice % len(_FIELDS)]
    if route == _FILE:
        assert _read_file(body, fields, 1 << 20) == _read_file(body, fields, 1 + choice)
        return
    if route == _BUILT:
        body = msgpack.packb(_built(iter(body), 6, 7))
    elif route == _MARKUP:
        body = json.dumps({"text": "<p>" + body.decode(errors="surrogateescape")}).encode()
    reading = reader.read(body)
    assert isinstance(reading, Reading)
    if isinstance(item := decode(body), dict):
        assert repr(reader.search(item)) == repr(reading), "the shortcut and the search disagree"
    pieces = body.split(b",", 2)
    assert repr(decode_all(pieces)) == repr(list(map(decode, pieces))), "a batch is not decoded as its messages are"
    id_in_key(body, fields)
    if isinstance(reading, Article):
        assert reading.text.endswith(reader.explain(reading).text.value)
        published_at(reading.original)
        for encoder in _ENCODERS:
            assignments = iter([Assignment([], 0, 0, 0, True)])
            records = make_records(["id"], [reading], [FileSource("file", 1)], assignments, "model")
            (record,) = encoder.encode_all(records, [reading])
            assert isinstance(record, bytes), "an article that cannot be embedded lost its assignment"


def _built(choices, depth, size):
    """An object under the names that mean something, which mutated bytes would seldom spell."""

    def value(choice):
        if depth and choice >= 192:
            return _built(choices, depth - 1, choice % 4)
        if depth and choice >= 176:
            return list(_built(choices, depth - 1, choice % 3).values())
        return _VALUES[choice % len(_VALUES)]

    return {_KEYS[key % len(_KEYS)]: value(next(choices, 0)) for _, key in zip(range(size), choices, strict=False)}


def _read_file(content, fields, block_bytes):
    stdin, articles = io.TextIOWrapper(io.BytesIO(content)), []
    with (
        mock.patch.object(sys, "stdin", stdin),
        mock.patch.object(sources, "BLOCK_BYTES", block_bytes),
        mock.patch.object(logging.getLogger("topicwire"), "disabled", True),
        suppress(UserError),
    ):
        for chunk in FileReader(["-"], fields).chunks():
            articles += [(line, article.id, article.text) for line, article in chunk.articles]
    return articles
