"""From a fetched schema to confluent-kafka's deserializer for it. Nothing here waits, so a failure is the message's."""

import base64
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import urljoin

import msgspec
from confluent_kafka.schema_registry import RegisteredSchema, Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pool, empty_pb2, json_format, message_factory  # type: ignore[import-untyped]
from google.protobuf.descriptor_pb2 import FileDescriptorProto  # type: ignore[import-untyped]

from topicwire.pipeline.reading.articles import Reason, Unreadable

References = dict[tuple[str, int], RegisteredSchema]

_MAX_DETAIL_CHARACTERS = 200


@dataclass(frozen=True)
class FetchedSchema:
    """A schema with all that it refers to. It answers a deserializer in the registry's place."""

    schema: Schema
    references: References

    def get_schema(self, *_: object) -> Schema:
        return self.schema

    get_schema_by_guid = get_schema

    def get_version(self, subject: str, version: int, *_: object) -> RegisteredSchema:
        return self.references[subject, version]

    def by_name(self) -> dict[str, str]:
        """The text of each schema that is referred to, by the name that it is imported under."""
        schemas = [self.schema, *(registered.schema for registered in self.references.values())]
        return {
            item.name or "": self.references[item.subject or "", item.version or 0].schema.schema_str or ""
            for schema in schemas
            for item in schema.references or ()
        }


class SchemaDecoder:
    """Gives a message's content as plain values, or `Unreadable`."""

    def __init__(self, name: str, fetched: FetchedSchema) -> None:
        self._name, self._fetched = name, fetched
        self._kind = fetched.schema.schema_type or "AVRO"
        self._decode: Callable[[bytes], object] | None = None

    def __call__(self, framed: bytes) -> object:
        try:
            self._decode = self._decode or _DECODERS[self._kind](self._fetched)
            return self._decode(framed)
        # The three libraries meet bad bytes with errors of every kind.
        except Exception as error:
            why = (str(error) or type(error).__name__)[:_MAX_DETAIL_CHARACTERS]
            return Unreadable(
                Reason.INVALID_SCHEMA_DATA, f"cannot be read with {self._kind} schema {self._name}: {why}"
            )


def _avro(fetched: FetchedSchema) -> Callable[[bytes], object]:
    payload = io.BytesIO()

    def open_payload(framed: bytes, _: object, schema_id: SchemaId) -> io.BytesIO:
        nonlocal payload
        payload = schema_id.from_bytes(io.BytesIO(framed))
        return payload

    deserialize = AvroDeserializer(cast(SchemaRegistryClient, fetched), conf={"schema.id.deserializer": open_payload})

    def decode(framed: bytes) -> object:
        content = deserialize(framed)
        # Avro has no tags, so bytes that were written with another schema often show only by their length.
        if payload.read(1):
            raise ValueError("bytes are left over")
        # Logical types become text: ISO 8601 times, decimals and UUIDs.
        return msgspec.to_builtins(content, builtin_types=[bytes])

    return decode


def _json(fetched: FetchedSchema) -> Any:
    config = {"validate": _is_self_contained(fetched), "subject.name.strategy": lambda *_: None}
    return JSONDeserializer(None, schema_registry_client=cast(SchemaRegistryClient, fetched), conf=config)


def _is_self_contained(fetched: FetchedSchema) -> bool:
    """The validator would download any other `$ref`, and that site's outage would then make dead letters."""
    texts = {"": fetched.schema.schema_str or "", **fetched.by_name()}
    roots = {name: json.loads(text) for name, text in texts.items()}
    bases = {name: root.get("$id", name) if type(root) is dict else name for name, root in roots.items()}
    return all(
        urljoin(bases[name], target) in {*texts, *bases.values()}
        for name, root in roots.items()
        for target in re.findall(r'"\$ref": "([^"#]+)', json.dumps(root))
    )


def _protobuf(fetched: FetchedSchema) -> Callable[[bytes], object]:
    pool = _Pool(fetched.by_name())
    root = _parse_file(fetched.schema.schema_str or "")
    pool.add("topicwire/input.proto", root)
    deserializers: dict[tuple[int, ...], ProtobufDeserializer] = {}

    def decode(framed: bytes) -> object:
        schema_id = SchemaId("PROTOBUF")
        schema_id.from_bytes(io.BytesIO(framed))
        path = tuple(schema_id.message_indexes or ())
        if path not in deserializers:
            deserializers[path] = ProtobufDeserializer(pool.message_class(root, path))
        return json_format.MessageToDict(
            deserializers[path](framed),
            always_print_fields_with_no_presence=True,
            preserving_proto_field_name=True,
            descriptor_pool=pool,
        )

    return decode


def _parse_file(text: str) -> FileDescriptorProto:
    if "{" in text:
        raise ValueError("the registry gives only its source text, and not the format `serialized`")
    return FileDescriptorProto.FromString(base64.b64decode(text))


class _Pool:
    """Message classes made from the registry's descriptors, so that none has to be generated."""

    def __init__(self, imports: dict[str, str]) -> None:
        self._imports = imports
        self._pool = descriptor_pool.DescriptorPool()
        self._added: set[str] = set()

    def add(self, name: str, file: FileDescriptorProto) -> None:
        self._added.add(name)
        for needed in file.dependency:
            if needed not in self._added:
                self.add(needed, self._imported(needed))
        file.name = name
        self._pool.Add(file)

    def _imported(self, name: str) -> FileDescriptorProto:
        if name in self._imports:
            return _parse_file(self._imports[name])
        # A registry leaves out Google's and Confluent's own files, which importing the deserializer has loaded.
        return FileDescriptorProto.FromString(descriptor_pool.Default().FindFileByName(name).serialized_pb)

    def message_class(self, file: FileDescriptorProto, path: tuple[int, ...]) -> Any:
        names, messages = [file.package], file.message_type
        for index in path:
            if not 0 <= index < len(messages):
                raise ValueError(f"it has no message at the index {list(path[:8])}")
            names.append(messages[index].name)
            messages = messages[index].nested_type
        return message_factory.GetMessageClass(self._pool.FindMessageTypeByName(".".join(filter(None, names))))

    def FindMessageTypeByName(self, name: str) -> Any:
        """Asked for the content of an `Any`. One of an unknown type must not cost the article."""
        try:
            return self._pool.FindMessageTypeByName(name)
        except KeyError:
            return empty_pb2.Empty.DESCRIPTOR


_DECODERS = {"AVRO": _avro, "JSON": _json, "PROTOBUF": _protobuf}
