"""Makes Kafka clients with the user's properties, and explains why they cannot connect."""

import logging
import time
from collections.abc import Callable
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from topicwire.pipeline.errors import UnavailableError, UserError
from topicwire.pipeline.kafka.properties import Kind, Properties
from topicwire.pipeline.logs import log, occasional_log

_outage_log = occasional_log("brokers", 30)


class _DebugLog(logging.Logger):
    """librdkafka's own lines would break the JSON log, and would not be redacted."""

    def handle(self, record: logging.LogRecord) -> None:
        log.info("librdkafka: %s", record.getMessage())


_DEBUGGING = {"logger": _DebugLog("librdkafka"), "log_level": 7}
# error_cb gets all that matters.
_QUIET = {"logger": logging.Logger("librdkafka", logging.CRITICAL + 1), "log_level": 0}

# By what librdkafka's error says. The first that fits is taken.
_REMEDIES = {
    "not valid in current SASL state": "That listener takes no SASL: check security.protocol, and the port.",
    "Unsupported SASL mechanism": "Set sasl.mechanism to one that the broker supports.",
    "OAUTHBEARER": "Check the sasl.oauthbearer properties in --kafka-config.",
    "SASL ": "Check sasl.mechanism, sasl.username and sasl.password in --kafka-config.",
    "certificate verify failed": "Set ssl.ca.location to the PEM file of the authority that signed the broker's "
    "certificate, and use a host name that is in that certificate.",
    "SSL alert": "The broker may want a client certificate that it trusts: set ssl.certificate.location and "
    "ssl.key.location.",
    # Which of the two it says depends on how the broker's hanging up arrives.
    **dict.fromkeys(
        ("SSL handshake failed", "in state SSL_HANDSHAKE"),
        "That listener may not use TLS: check security.protocol, and the port.",
    ),
}
_ADDRESS = "Check --brokers, and that the broker is up and advertises an address that this machine can reach."
# A broker that expects TLS or SASL, and gets neither, just hangs up.
_HANG_UP_REMEDIES = {
    "plaintext": "That listener may need TLS or SASL: set security.protocol to SSL or SASL_SSL in --kafka-config.",
    "sasl_plaintext": "That listener may need TLS: set security.protocol=SASL_SSL in --kafka-config.",
    "ssl": "That listener may need a login: set security.protocol=SASL_SSL in --kafka-config.",
}


class Clients:
    def __init__(self, brokers: str, properties: Properties) -> None:
        self.protocol = properties.of(Kind.ADMIN).get("security.protocol", "plaintext").lower()
        self.have_connected = False
        self._brokers, self._properties = brokers, properties
        self._last_error = ""
        self._turned_away_at = 0.0

    def make[Client](self, kind: Kind, create: Callable[[dict[str, Any]], Client], own: dict[str, Any]) -> Client:
        """The user's properties win, since those that must not were refused."""
        given = self._properties.of(kind)
        defaults = {
            "client.id": "topicwire",
            "error_cb": self._on_error,
            "socket.nagle.disable": True,
            "socket.keepalive.enable": True,
            "reconnect.backoff.max.ms": 2000,
            "topic.metadata.refresh.interval.ms": 5000,
            **(_DEBUGGING if "debug" in given else _QUIET),
        }
        try:
            return create(defaults | own | given | {"bootstrap.servers": self._brokers})
        except KafkaException as exception:
            complaint = exception.args[0].str()
        except (TypeError, ValueError) as error:
            complaint = str(error)
        origin = self._properties.origin_of(kind, complaint)
        raise UserError(
            f"{origin}, which Kafka's client refuses: {complaint}" if origin else f"Kafka's client fails: {complaint}",
            "Correct it; the properties are librdkafka's, not the Java client's.",
        )

    def _on_error(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_error = error.str()
        if error.code() in (KafkaError._ALL_BROKERS_DOWN, KafkaError._AUTHENTICATION):
            self._turned_away_at = time.monotonic()
            if self.have_connected:
                _outage_log.warning("No Kafka broker answers: %s", self._last_error or "the connection was lost")

    def turned_away_since(self, moment: float) -> bool:
        return self._turned_away_at > moment

    def why_not_connected(self) -> UnavailableError:
        if remedy := next((remedy for sign, remedy in _REMEDIES.items() if sign in self._last_error), None):
            return UnavailableError(f"cannot connect to Kafka at {self._brokers}: {self._last_error}", remedy)
        if self._turned_away_at and not (self._last_error or self.have_connected):
            return UnavailableError(
                f"the server at {self._brokers} hangs up on a {self.protocol.upper()} client",
                _HANG_UP_REMEDIES.get(self.protocol, _ADDRESS),
            )
        cause = self._last_error or "timed out"
        return UnavailableError(f"no Kafka broker answers at {self._brokers}: {cause}", _ADDRESS)
