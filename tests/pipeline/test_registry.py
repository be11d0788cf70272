"""Messages with a schema, read through a registry."""

import json
import sys
import uuid
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient

from tests import serializers
from tests.servers.registry import Apicurio, SmallRegistry
from topicwire.pipeline.errors import UnavailableError, UserError
from topicwire.pipeline.kafka.properties import load_properties
from topicwire.pipeline.reading.articles import Reason, Unreadable
from topicwire.pipeline.reading.messages import ArticleReader
from topicwire.pipeline.registry import client as registry_client
from topicwire.pipeline.registry.reader import make_reader, open_registry
from topicwire.pipeline.settings import FieldSettings

ARTICLE = {"id": "a-1", "title": "Oil rises", "text": "Crude gained for a third day in Zürich."}
EXPECTED = ArticleReader(FieldSettings()).read(json.dumps(ARTICLE).encode())
KINDS = ("avro", "json", "protobuf")


@pytest.fixture(autouse=True)
def _quick_second_look(monkeypatch):
    monkeypatch.setattr(registry_client, "_SECOND_LOOK_SECONDS", 0)


@pytest.fixture
def small():
    with closing(SmallRegistry()) as registry:
        yield registry


def reader_for(url, config=None):
    return make_reader(FieldSettings(), open_registry(url, load_properties(config), lambda request: request()))


def is_the_article(reading):
    assert type(reading) is not Unreadable, reading
    return (reading.id, reading.text) == (EXPECTED.id, EXPECTED.text)


def is_dead_letter(reading, detail=""):
    return type(reading) is Unreadable and reading.reason is Reason.INVALID_SCHEMA_DATA and detail in reading.detail


def with_reference(url, kind, name, referred, root):
    client, subject = SchemaRegistryClient({"url": url}), uuid.uuid4().hex
    client.register_schema(subject, Schema(json.dumps(referred), kind.upper()))
    return Schema(json.dumps(root), kind.upper(), [SchemaReference(name, subject, 1)])


def avro_with_byline(url):
    byline = {"type": "record", "name": "people.Byline", "fields": [{"name": "name", "type": "string"}]}
    root = serializers.AVRO | {"fields": [*serializers.AVRO["fields"], {"name": "byline", "type": "people.Byline"}]}
    return with_reference(url, "avro", "people.Byline", byline, root)


def test_a_real_registry(tmp_path):
    server = Apicurio(tmp_path).start()
    try:
        reader = reader_for(server.url)
        for kind in ("avro", "json"):
            assert is_the_article(reader.read(*serializers.writer(server.url, kind)(ARTICLE)))
        write = serializers.writer(server.url, "avro", avro_with_byline(server.url))
        assert is_the_article(reader.read(*write(ARTICLE | {"byline": {"name": "Desk"}})))
        for prefix in (b"\0\0\0\1\0", b"\0\xff\xff\xff\xff", b"\1" * 17):
            assert is_dead_letter(reader.read(prefix + b"content"), "lacks schema")
        with pytest.raises(UnavailableError, match="HTTP 404"):
            reader_for(server.url.removesuffix("/ccompat/v6")).read(b"\0\0\0\0\1content")
    finally:
        server.kill()


@pytest.mark.parametrize("id_in_header", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_each_format_reads_as_plain_json_does_and_its_schema_is_fetched_once(small, kind, id_in_header):
    value, headers = serializers.writer(small.url, kind, id_in_header=id_in_header)(ARTICLE)
    assert bool(headers) == id_in_header
    reader = reader_for(small.url)
    assert is_the_article(reader.read(value, headers))
    small.fault = "hang up"
    assert is_the_article(reader.read(value, headers))
    assert is_the_article(reader.read(json.dumps(ARTICLE).encode()))


def test_avro_unions_references_and_logical_types_become_plain_values(small):
    types = {
        "at": ["null", {"type": "long", "logicalType": "timestamp-millis"}],
        "price": {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2},
        "key": {"type": "string", "logicalType": "uuid"},
        "desk": {"type": "enum", "name": "Desk", "symbols": ["world", "sport"]},
    }
    fields = [*serializers.AVRO["fields"], *({"name": name, "type": kind} for name, kind in types.items())]
    write, key = serializers.writer(small.url, "avro", json.dumps(serializers.AVRO | {"fields": fields})), uuid.uuid4()
    values = {"at": datetime(2026, 3, 2, 9, tzinfo=UTC), "price": Decimal("12.50"), "key": key, "desk": "sport"}
    reading = reader_for(small.url).read(*write(ARTICLE | values))
    assert reading.original == ARTICLE | {
        "at": "2026-03-02T09:00:00Z",
        "price": "12.50",
        "key": str(key),
        "desk": "sport",
    }
    write = serializers.writer(small.url, "avro", avro_with_byline(small.url))
    assert (
        reader_for(small.url).read(*write(ARTICLE | {"byline": {"name": "Desk"}})).original["byline"]["name"] == "Desk"
    )
    assert (
        "Bare text" in reader_for(small.url).read(*serializers.writer(small.url, "avro", '"string"')("Bare text")).text
    )


def test_protobuf_imports_nested_messages_and_an_any_of_an_unknown_type(small):
    extra = {"type_url": "type.googleapis.com/not.Known", "value": b"\x08\x01"}
    parts = {"byline": {"full_name": "Desk"}, "published_at": {"seconds": 1772442000}, "extra": extra}
    reader = reader_for(small.url)
    reading = reader.read(*serializers.writer(small.url, "protobuf")(ARTICLE | parts))
    assert is_the_article(reading)
    assert reading.original["byline"] == {"full_name": "Desk"}
    assert reading.original["published_at"] == "2026-03-02T09:00:00Z"
    assert (
        "A note" in reader.read(*serializers.writer(small.url, "protobuf", serializers.Note)({"text": "A note"})).text
    )


def test_json_is_validated_against_references_but_no_other_site_is_asked(small):
    def schema_with(reference):
        return serializers.JSON | {"properties": {"id": {"$ref": reference}}}

    write = serializers.writer(
        small.url, "json", with_reference(small.url, "json", "id.json", {"type": "string"}, schema_with("id.json"))
    )
    reader = reader_for(small.url)
    assert is_the_article(reader.read(*write(ARTICLE)))
    assert is_dead_letter(reader.read(*write(ARTICLE | {"id": 7})), "7 is not of type 'string'")
    with closing(SmallRegistry()) as site:
        write = serializers.writer(small.url, "json", json.dumps(schema_with(f"{site.url}/id.json")))
        assert is_the_article(reader.read(*write(ARTICLE)))
        assert site.requests == 0


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_bytes_are_a_dead_letter_and_never_an_error(small, kind, rng):
    value, _ = serializers.writer(small.url, kind)(ARTICLE)
    reader = reader_for(small.url)
    for damaged in (value[:3], value[:-4], value + b"\xff"):
        assert is_dead_letter(reader.read(damaged))
    for _ in range(300):
        at = rng.randrange(5, len(value))
        assert reader.read(value[:at] + rng.randbytes(rng.randrange(1, 12)) + value[at + rng.randrange(4) :])


def test_a_recursive_avro_record_that_is_nested_without_end_is_a_dead_letter(small):
    node = serializers.AVRO | {"fields": [{"name": "next", "type": ["null", "Article"]}, *serializers.AVRO["fields"]]}
    value, _ = serializers.writer(small.url, "avro", json.dumps(node))(ARTICLE | {"next": ARTICLE | {"next": None}})
    assert is_the_article(reader_for(small.url).read(value))
    assert is_dead_letter(reader_for(small.url).read(value[:5] + b"\2" * 900_000 + b"\0"), "recursion")


def test_a_schema_that_the_registry_lacks_is_not_asked_for_with_every_message(small):
    reader = reader_for(small.url)
    assert all(is_dead_letter(reader.read(b"\0\0\0\0\x63content"), "lacks schema 99") for _ in range(50))
    assert small.requests < 5


@pytest.mark.parametrize(
    "fault",
    [
        "hang up",
        *((status, {"error_code": status, "message": "No"}) for status in (401, 403, 404, 429, 500, 503)),
        (404, b"<html>Not found</html>"),
        (404, {"error_code": 40403, "message": "Said of every path"}),
        (200, b"<html>Sign in</html>"),
        (200, {}),
        (302, b""),
    ],
    ids=str,
)
@pytest.mark.parametrize("id_in_header", [False, True])
def test_a_failing_registry_never_makes_a_dead_letter(small, fault, id_in_header):
    message = serializers.writer(small.url, "avro", id_in_header=id_in_header)(ARTICLE)
    reader, small.fault = reader_for(small.url), fault
    for _ in range(2):
        with pytest.raises(UnavailableError, match="the Schema Registry at"):
            reader.read(*message)
    small.fault = None
    assert is_the_article(reader.read(*message))


def test_a_login_comes_from_the_url_or_the_properties_and_is_never_shown(small, tmp_path):
    message = serializers.writer(small.url, "avro")(ARTICLE)
    small.login = "reader:made/up@registry"
    for login in (small.login, "reader:made%2Fup%40registry"):
        assert is_the_article(reader_for(small.url.replace("://", f"://{login}@")).read(*message))
    config = tmp_path / "client.properties"
    lines = [f"schema.registry.url={small.url}", "basic.auth.credentials.source=USER_INFO"]
    config.write_text("\n".join([*lines, f"basic.auth.user.info={small.login}"]))
    assert is_the_article(reader_for(None, config).read(*message))
    with pytest.raises(UnavailableError, match=r"HTTP 401.*basic\.auth\.user\.info") as failure:
        reader_for(small.url.replace("://", "://reader:mis/taken@")).read(*message)
    assert "taken" not in str(failure.value)


def test_mistakes_are_reported_before_any_message(monkeypatch):
    with pytest.raises(UserError, match="not a registry's URL"):
        reader_for("127.0.0.1:8081")
    monkeypatch.setenv("TOPICWIRE_KAFKA_SCHEMA_REGISTRY_COLOUR", "red")
    with pytest.raises(UserError, match="Unrecognized properties: colour"):
        reader_for("http://127.0.0.1:1")
    monkeypatch.delitem(sys.modules, registry_client.__name__)
    monkeypatch.setitem(sys.modules, "confluent_kafka.schema_registry", None)
    with pytest.raises(UserError, match="the extra `registry`"):
        reader_for("http://127.0.0.1:1")
