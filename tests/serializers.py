"""Articles as confluent-kafka's own serializers write them."""

import json
import uuid

from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import any_pb2, descriptor_pool, message_factory, text_format, timestamp_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorProto

_NAMES = ("id", "title", "text")
AVRO = {"type": "record", "name": "Article", "fields": [{"name": name, "type": ["null", "string"]} for name in _NAMES]}
JSON = {"title": "Article", "type": "object", "properties": {name: {"type": "string"} for name in _NAMES}}
_BYLINE_FILE = """
name: "people/byline.proto" package: "people" syntax: "proto3"
message_type { name: "Byline" field { name: "full_name" number: 1 type: TYPE_STRING } }
"""
_ARTICLE_FILE = """
name: "news.proto" package: "news" syntax: "proto3"
dependency: ["people/byline.proto", "google/protobuf/timestamp.proto", "google/protobuf/any.proto"]
message_type { name: "Note" field { name: "text" number: 1 type: TYPE_STRING } }
message_type {
  name: "Feed"
  nested_type {
    name: "Article"
    field { name: "id" number: 1 type: TYPE_STRING }
    field { name: "title" number: 2 type: TYPE_STRING }
    field { name: "text" number: 3 type: TYPE_STRING }
    field { name: "byline" number: 4 type_name: ".people.Byline" }
    field { name: "published_at" number: 5 type_name: ".google.protobuf.Timestamp" }
    field { name: "extra" number: 6 type_name: ".google.protobuf.Any" }
  }
}
"""
_pool = descriptor_pool.DescriptorPool()
for _module in (any_pb2, timestamp_pb2):
    _pool.AddSerializedFile(_module.DESCRIPTOR.serialized_pb)
for _file in (_BYLINE_FILE, _ARTICLE_FILE):
    _pool.Add(text_format.Parse(_file, FileDescriptorProto()))
Note, ProtobufArticle = (
    message_factory.GetMessageClass(_pool.FindMessageTypeByName(name)) for name in ("news.Note", "news.Feed.Article")
)


def writer(url, kind, schema=None, *, id_in_header=False):
    """A function from an article to a message's value and headers."""
    client, topic = SchemaRegistryClient({"url": url}), uuid.uuid4().hex
    conf = {"subject.name.strategy.type": "TOPIC"}
    conf |= {"schema.id.serializer": header_schema_id_serializer} if id_in_header else {}
    if kind == "avro":
        serialize = AvroSerializer(client, schema or json.dumps(AVRO), conf=conf)
    elif kind == "json":
        serialize = JSONSerializer(schema or json.dumps(JSON), client, conf=conf | {"validate": False})
    else:
        schema = schema or ProtobufArticle
        serialize = ProtobufSerializer(schema, client, conf)

    def write(article):
        context = SerializationContext(topic, MessageField.VALUE, [])
        return serialize(schema(**article) if kind == "protobuf" else article, context), context.headers

    return write
