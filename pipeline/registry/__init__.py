"""Avro, Protobuf and JSON Schema, through a Schema Registry."""
