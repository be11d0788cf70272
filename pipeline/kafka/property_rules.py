"""Which client properties a user may set. docs/security.md lists the ones that are refused."""

from topicwire.pipeline.errors import UserError

_ALIASES = {
    "auto.commit.enable": "enable.auto.commit",
    "compression.codec": "compression.type",
    "delivery.timeout.ms": "message.timeout.ms",
    "max.in.flight": "max.in.flight.requests.per.connection",
    "max.partition.fetch.bytes": "fetch.message.max.bytes",
    "message.send.max.retries": "retries",
    "metadata.broker.list": "bootstrap.servers",
    "queue.buffering.max.ms": "linger.ms",
    "request.required.acks": "acks",
    "sasl.mechanisms": "sasl.mechanism",
    "sasl.oauthbearer.client.credentials.client.id": "sasl.oauthbearer.client.id",
    "sasl.oauthbearer.client.credentials.client.secret": "sasl.oauthbearer.client.secret",
    # The one name with an underscore, which a variable cannot tell from a dot.
    "log.level": "log_level",
}
_BEGIN_WITH_TOPIC = ("topic.metadata.", "topic.blacklist")

_OFF, _ON = ("false", "f", "0"), ("true", "t", "1")
_IDS = "topicwire derives its ids from the journal's name, so that replicas fence each other"
_GROUPS = "leadership and partitions are handed over by topicwire's own group settings"
_OFFSETS = "offsets are committed only in the transaction that holds their records"
_BATCHES = "a transaction holds a whole batch, which --batch-size limits"
# Why each is refused, and the values that only repeat topicwire's own and so do no harm.
REFUSED: dict[str, tuple[str, tuple[str, ...]]] = {
    "acks": ("a record that is not on every replica can be lost", ("all", "-1")),
    "allow.auto.create.topics": ("a topic that a client creates has the wrong retention", _OFF),
    "auto.offset.reset": ("input would be passed over or repeated unnoticed; `topicwire seek` moves in it", ("error",)),
    "check.crcs": ("damaged input would be learned", _ON),
    "delivery.report.only.error": ("a leader has to learn where its journal entry went", _OFF),
    "enable.auto.commit": (_OFFSETS, _OFF),
    "enable.auto.offset.store": (_OFFSETS, _OFF),
    "enable.idempotence": ("a record that is sent again would be doubled", _ON),
    "enable.partition.eof": ("a replay could not find the journal's end", _ON),
    "group.id": (_IDS, ()),
    "group.instance.id": (_GROUPS, ()),
    "group.protocol": (_GROUPS, ("classic",)),
    "group.protocol.type": (_GROUPS, ("consumer",)),
    "group.remote.assignor": (_GROUPS, ()),
    "isolation.level": ("articles from aborted transactions would be labelled", ("read_committed",)),
    "message.max.bytes": ("the broker alone decides which records are too large", ()),
    "offset.store.method": (_OFFSETS, ("broker",)),
    "partition.assignment.strategy": (_GROUPS, ()),
    "partitioner": ("records would not be in the partitions that joins expect", ("murmur2_random",)),
    "queue.buffering.max.kbytes": (_BATCHES, ()),
    "queue.buffering.max.messages": (_BATCHES, ()),
    "test.mock.num.brokers": ("the mock broker has no real transactions", ("0",)),
    "topic.blacklist": ("a topic that it hides would seem to be deleted", ()),
    "transaction.timeout.ms": ("each role needs its own, or it could never commit or would hold readers up", ()),
    "transactional.id": (_IDS, ()),
}

_FROM_TRUSTSTORE = "ssl.ca.location, a PEM file (keytool -list -rfc -keystore FILE prints one)"
_FROM_KEYSTORE = "ssl.certificate.location and ssl.key.location (PEM), or ssl.keystore.location (PKCS #12)"
_OAUTH = "sasl.oauthbearer.method=oidc with sasl.oauthbearer.client.id, .client.secret and .token.endpoint.url"
_JAVA_EQUIVALENTS = {
    "sasl.jaas.config": "sasl.username and sasl.password",
    "sasl.login.callback.handler.class": _OAUTH,
    "ssl.keystore.certificate.chain": "ssl.certificate.pem",
    "ssl.keystore.key": "ssl.key.pem",
    "ssl.keystore.type": _FROM_KEYSTORE,
    "ssl.truststore.certificates": "ssl.ca.pem",
    "ssl.truststore.location": _FROM_TRUSTSTORE,
    "ssl.truststore.password": _FROM_TRUSTSTORE,
    "ssl.truststore.type": _FROM_TRUSTSTORE,
}


def canonical(name: str) -> str:
    """librdkafka knows many properties by two names, and those of a topic also with `topic.` in front."""
    while name.startswith("topic.") and not name.startswith(_BEGIN_WITH_TOPIC):
        name = name.removeprefix("topic.")
    return _ALIASES.get(name, name)


def repeats_our_own(name: str, value: str) -> bool:
    return name in REFUSED and value.lower() in REFUSED[name][1]


def vet(name: str, value: str, origin: str) -> None:
    """`name` is canonical, and `origin` says where and how the user wrote it."""
    if name in REFUSED:
        raise UserError(f"{origin}, which is refused: {REFUSED[name][0]}", "Remove it.")
    if "AWS_MSK_IAM" in value or "software.amazon.msk" in value:
        raise UserError(
            f"{origin} for MSK's IAM plug-in, which only Java clients have",
            "Use the cluster's SASL/SCRAM or mutual TLS listener.",
        )
    equivalent = _JAVA_EQUIVALENTS.get(name)
    if name == "sasl.jaas.config" and "OAuthBearer" in value:
        equivalent = _OAUTH
    elif name == "ssl.keystore.location" and value.lower().endswith(".jks"):
        equivalent = _FROM_KEYSTORE
    if equivalent:
        raise UserError(f"{origin} in a way that only Java clients know", f"In its place, give {equivalent}.")
    if name.endswith((".serializer", ".deserializer")):
        raise UserError(f"{origin}, which only Java clients know", "Remove it; --schema-registry decodes schemas.")
