"""Reads messages that name a schema in a Schema Registry. Any other message is read as usual."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from topicwire.pipeline.errors import UserError
from topicwire.pipeline.kafka.properties import Kind, Properties
from topicwire.pipeline.reading.articles import MAX_MESSAGE_BYTES, TOO_LARGE, Reason, Unreadable
from topicwire.pipeline.reading.decoding import Decoded, decode, unless_too_deep
from topicwire.pipeline.reading.messages import ArticleReader
from topicwire.pipeline.settings import FieldSettings

if TYPE_CHECKING:
    from topicwire.pipeline.registry.client import RegistryClient

# Makes a request that raises `UnavailableError` in an outage, as often as the caller cares to.
Patience = Callable[[Callable[[], Any]], Any]
Decoder = Callable[[bytes], object]

_ID_HEADER = "__value_schema_id"
# By its first byte, how long a message's prefix is: a schema's number follows, or its UUID.
_PREFIX_BYTES = {b"\0": 5, b"\1": 17}
_MAX_SCHEMAS = 1000
_FORGET_FAILURE_SECONDS = 10


def open_registry(url: str | None, properties: Properties, patience: Patience) -> Registry | None:
    """None if no registry is named. Nothing is asked of it until a message needs a schema."""
    if not (url := url or properties.of(Kind.REGISTRY).get("url")):
        return None
    try:
        from topicwire.pipeline.registry.client import RegistryClient
    except ImportError as error:
        raise UserError(
            f"a Schema Registry is named, but its libraries are not installed ({error})",
            "Install topicwire with the extra `registry`, as in: pip install '.[registry]'",
        ) from error
    return Registry(RegistryClient(url, properties), patience)


class Registry:
    """A schema never changes, so it is fetched once. An outage only holds up the first message of a new one."""

    def __init__(self, client: RegistryClient, patience: Patience) -> None:
        self.client = client
        self._patience = patience
        self._decoders: dict[bytes, Decoder] = {}
        self._failures: dict[bytes, Unreadable] = {}
        self._forget_at = 0.0

    def decode(self, framed: bytes) -> object:
        """The message's content, or `Unreadable`."""
        length = _PREFIX_BYTES.get(framed[:1])
        if length is None or len(framed) < length:
            return Unreadable(Reason.INVALID_SCHEMA_DATA, "its schema id is malformed or cut short")
        decoder = self._decoders.get(framed[:length]) or self._fetch(framed[:length])
        return decoder if isinstance(decoder, Unreadable) else decoder(framed)

    def _fetch(self, prefix: bytes) -> Decoder | Unreadable:
        if time.monotonic() > self._forget_at:
            self._failures, self._forget_at = {}, time.monotonic() + _FORGET_FAILURE_SECONDS
        if failure := self._failures.get(prefix):
            return failure
        found: Decoder | Unreadable = self._patience(lambda: self.client.decoder_for(prefix))
        if isinstance(found, Unreadable):
            self._failures[prefix] = found
            return found
        if len(self._decoders) >= _MAX_SCHEMAS:
            del self._decoders[next(iter(self._decoders))]
        self._decoders[prefix] = found
        return found


class _RegistryReader(ArticleReader):
    def __init__(self, fields: FieldSettings, registry: Registry) -> None:
        super().__init__(fields)
        self._registry = registry

    def decode_all(self, values: Sequence[bytes], headers: Sequence[Any]) -> list[Decoded]:
        return list(map(self._decode, values, headers, strict=False))

    def _decode(self, value: bytes, headers: Any) -> Decoded:
        # A header holds just what would otherwise stand in front of the message.
        prefix = headers and dict(headers).get(_ID_HEADER)
        if not prefix and value[:1] not in _PREFIX_BYTES:
            return decode(value)
        if len(value) > MAX_MESSAGE_BYTES:
            return TOO_LARGE
        match self._registry.decode(prefix + value if prefix else value):
            case dict() as record:
                return unless_too_deep(record)
            case Unreadable() as problem:
                return problem
            case str() as text:
                return decode(text.encode(errors="replace"))
            case bytes() as data:
                return decode(data)
            case other:
                return Unreadable(Reason.NOT_AN_ARTICLE, f"expected a record or text, found a {type(other).__name__}")


def make_reader(fields: FieldSettings, registry: Registry | None) -> ArticleReader:
    return _RegistryReader(fields, registry) if registry else ArticleReader(fields)
