"""Fetches schemas, and tells a registry that lacks one from a registry that is failing."""

import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from topicwire.pipeline.errors import UnavailableError, UserError
from topicwire.pipeline.kafka.properties import Kind, Properties
from topicwire.pipeline.reading.articles import Reason, Unreadable
from topicwire.pipeline.redaction import keep_secret, redacted
from topicwire.pipeline.registry.decoders import FetchedSchema, References, SchemaDecoder

_TIMEOUT_SECONDS = 30
_MAX_ID = 2**31 - 1
# The registry's own codes for a subject, a version and a schema that it lacks. A wrong URL gives none of them.
_NOT_FOUND = {40401, 40402, 40403}
_SECOND_LOOK_SECONDS = 1
_SECOND_LOOK_EVERY_SECONDS = 10
_LOGIN = "basic.auth.user.info"


class RegistryClient:
    def __init__(self, url: str, properties: Properties) -> None:
        config = _config(url, properties)
        self.url = config["url"]
        try:
            config["timeout"] = float(config.get("timeout", _TIMEOUT_SECONDS))
            self._client = SchemaRegistryClient(config)
        except (ValueError, TypeError, OSError) as error:
            raise UserError(
                f"the Schema Registry's client refuses its properties: {error}",
                "Correct those that begin with schema.registry., basic.auth. or bearer.auth.",
            ) from error
        self._second_look_at = 0.0

    def probe(self) -> None:
        """Raises `UnavailableError` unless a registry is at the URL. A user may be allowed only certain subjects."""
        with self._explaining():
            try:
                if not isinstance(self._client.get_schema_types(), list):
                    raise ValueError("its answer is not a registry's")
            except SchemaRegistryError as error:
                if error.http_status_code != HTTPStatus.FORBIDDEN:
                    raise

    def decoder_for(self, prefix: bytes) -> SchemaDecoder | Unreadable:
        """Raises `UnavailableError` unless the registry gives the schema, or clearly says that it has none."""
        key = int.from_bytes(prefix[1:]) if prefix[0] == 0 else str(uuid.UUID(bytes=prefix[1:]))
        fetched = self._fetch(key)
        if fetched is None and time.monotonic() > self._second_look_at:
            # One node of a registry may not have heard yet of a schema that another has just taken.
            time.sleep(_SECOND_LOOK_SECONDS)
            self.probe()
            fetched = self._fetch(key)
            self._second_look_at = time.monotonic() + _SECOND_LOOK_EVERY_SECONDS
        if fetched is None:
            return Unreadable(Reason.INVALID_SCHEMA_DATA, f"the registry lacks schema {key}, or one that it refers to")
        return SchemaDecoder(str(key), fetched)

    def _fetch(self, key: int | str) -> FetchedSchema | None:
        if isinstance(key, int) and key > _MAX_ID:
            # A registry would not take it for an id, and would answer as a wrong URL does.
            return None
        references: References = {}
        with self._explaining():
            try:
                schema, form = self._get(key, None), None
                if schema.schema_type == "PROTOBUF":
                    schema, form = self._get(key, "serialized"), "serialized"
                self._gather(schema, form, references)
            except SchemaRegistryError as error:
                if error.error_code in _NOT_FOUND or (isinstance(key, str) and _knows_no_uuids(error)):
                    return None
                raise
        return FetchedSchema(schema, references)

    def _get(self, key: int | str, form: str | None) -> Schema:
        client = self._client
        # It would keep a wrong answer, and would give a schema again in whichever format it first fetched.
        client.clear_caches()
        schema = client.get_schema(key, fmt=form) if isinstance(key, int) else client.get_schema_by_guid(key, form)
        if not schema.schema_str:
            raise ValueError("its answer holds no schema")
        return schema

    def _gather(self, schema: Schema, form: str | None, found: References) -> None:
        for reference in schema.references or ():
            key = (reference.subject or "", reference.version or 0)
            if key not in found:
                found[key] = self._client.get_version(*key, True, form)
                self._gather(found[key].schema, form, found)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        # Whatever answers at that URL may send anything, and the client then fails in any way.
        except Exception as error:
            status = getattr(error, "http_status_code", None)
            if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                remedy = f"Check {_LOGIN} in --kafka-config, and that this user may read the input's subject."
            elif "CERTIFICATE_VERIFY_FAILED" in str(error):
                remedy = "Set schema.registry.ssl.ca.location to the PEM file of its certificate's authority."
            else:
                remedy = "Check --schema-registry, and that the registry is up."
            cause = f"HTTP {status}: {error}" if status else f"{type(error).__name__}: {error}"
            raise UnavailableError(
                f"the Schema Registry at {self.url} fails: {redacted(cause)[:200]}", remedy
            ) from error


def _knows_no_uuids(error: SchemaRegistryError) -> bool:
    """Such a registry says that the path is unknown, but in its own format, which a proxy would not use."""
    return error.http_status_code == HTTPStatus.NOT_FOUND and error.error_code not in (None, error.UNKNOWN)


def _config(url: str, properties: Properties) -> dict[str, Any]:
    """A login is taken out of the URL, so that the URL can be shown."""
    config: dict[str, Any] = properties.of(Kind.REGISTRY)
    if config.pop("basic.auth.credentials.source", "").upper() == "SASL_INHERIT":
        kafka = properties.of(Kind.ADMIN)
        config[_LOGIN] = f"{kafka.get('sasl.username')}:{kafka.get('sasl.password')}"
    addresses = []
    for address in re.split(r",\s*(?=https?://)", url.strip()):
        if not (match := re.fullmatch(r"(https?://)(?:(.*)@)?([^@?\s]+)", address)):
            raise UserError("--schema-registry is not a registry's URL", "Give one such as https://registry:8081.")
        scheme, login, rest = match.groups()
        if login:
            config[_LOGIN] = unquote(login)
            keep_secret(login, unquote(login).partition(":")[2])
        addresses.append(scheme + rest)
    # Retries are the caller's, where a stop can end them.
    return config | {"url": ",".join(addresses), "max.retries": 0}
