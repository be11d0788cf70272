"""Properties files as people have them, and the secrets in them."""

import re
from pathlib import Path

import pytest
from confluent_kafka import KafkaError

from tests.servers.process import free_port
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.kafka.clients import Clients
from topicwire.pipeline.kafka.cluster import Cluster
from topicwire.pipeline.kafka.properties import Kind, Properties, load_properties
from topicwire.pipeline.kafka.property_rules import REFUSED
from topicwire.pipeline.logs import configure_logs, log
from topicwire.pipeline.settings import KafkaSettings
from topicwire.pipeline.store import Store


@pytest.fixture
def write(tmp_path):
    def write(*lines):
        path = tmp_path / "client.properties"
        path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        return str(path)

    return write


def refusal(call, *arguments):
    with pytest.raises(UserError) as failure:
        call(*arguments)
    return str(failure.value)


def cluster_with(path, brokers=""):
    return Cluster(KafkaSettings(brokers=brokers, input_topic="in", output_topic="out", kafka_config=path))


def test_a_file_as_a_cloud_console_gives_it(write):
    properties = load_properties(
        write(
            "# Connection",
            "bootstrap.servers=127.0.0.1:1,\\",
            "    127.0.0.1:2",
            "",
            "! Another comment \\",
            "security.protocol = SASL_SSL  ",
            "sasl.mechanisms: PLAIN",
            "sasl.password=a#b=c:d\\e==",
            "ssl.ca.pem=first\\nsecond",
            "ssl.endpoint.identification.algorithm=",
            "session.timeout.ms=45000",
            "acks=all",
            "schema.registry.url=http://127.0.0.1:3",
            "basic.auth.user.info=key:value",
        )
    )
    assert properties.of(Kind.PRODUCER) == {
        "bootstrap.servers": "127.0.0.1:1,127.0.0.1:2",
        "security.protocol": "SASL_SSL",
        "sasl.mechanism": "PLAIN",
        "sasl.password": "a#b=c:d\\e==",
        "ssl.ca.pem": "first\nsecond",
    }
    assert properties.of(Kind.REGISTRY) == {"url": "http://127.0.0.1:3", "basic.auth.user.info": "key:value"}
    assert "a#b" not in repr(properties)


def test_variables_win_over_the_file_and_one_kind_of_client_over_all(write, monkeypatch):
    variables = {"SASL_MECHANISM": "PLAIN\n", "LOG_LEVEL": "3", "CLIENT_ID": "all", "SASL_USERNAME": ""}
    not_properties = {"CONFIG": "x", "SERVICE_HOST": "x", "PORT": "x", "PORT_9092_TCP_ADDR": "x", "UI_PORT": "x"}
    for name, value in (variables | not_properties).items():
        monkeypatch.setenv(f"TOPICWIRE_KAFKA_{name}", value)
    properties = load_properties(write("consumer.client.id=reads", "sasl.mechanisms=GSSAPI", "sasl.username=me"))
    shared = {"sasl.mechanism": "PLAIN", "log_level": "3", "sasl.username": "me"}
    assert properties.of(Kind.CONSUMER) == shared | {"client.id": "reads"}
    assert properties.of(Kind.ADMIN) == shared | {"client.id": "all"}


@pytest.mark.parametrize(
    "line",
    [
        "isolation.level=read_uncommitted",
        "Enable.Idempotence=false",
        "request.required.acks=1",
        "topic.request.required.acks=1",
        "producer.topic.acks=0",
        "topic.auto.offset.reset=latest",
        "auto.commit.enable=true",
        "consumer.group.id=mine",
        "topic.blacklist=.*",
    ],
)
def test_every_spelling_of_a_property_that_breaks_the_guarantee_is_refused(write, line):
    message = refusal(load_properties, write("topic.metadata.refresh.interval.ms=9000", line))
    assert re.match(rf"line 2 of \S+ sets {line.partition('=')[0]}, which is refused", message)


def test_one_error_names_every_problem_and_its_equivalent(write, monkeypatch):
    monkeypatch.setenv("TOPICWIRE_KAFKA_TRANSACTIONAL_ID", "mine")
    jaas = ["sasl.jaas.config=PlainLoginModule required \\", "  username='me' \\", "  password='jaas-made-up';"]
    message = refusal(load_properties, write(*jaas, "ssl.truststore.location=ca.jks", "ssl.keystore.location=me.JKS"))
    for expected in ("sasl.username and sasl.password", "ssl.ca.location", "ssl.key.location", "TRANSACTIONAL_ID"):
        assert expected in message
    assert "made-up" not in message
    assert "SASL/SCRAM" in refusal(load_properties, write("sasl.mechanism=AWS_MSK_IAM"))


def test_the_manual_lists_what_is_refused():
    page = (Path(__file__).parents[2] / "docs" / "security.md").read_text()
    rows = re.findall(r"^\| (`.+?) \|", page.partition("### Refused")[2].partition("\n#")[0], re.MULTILINE)
    assert set(re.findall(r"`(.+?)`", " ".join(rows))) == REFUSED.keys()


def test_what_the_client_refuses_is_named_with_its_line_and_without_its_value(write):
    brokers = f"127.0.0.1:{free_port()}"
    assert "no Kafka broker is named" in refusal(cluster_with, write())
    assert cluster_with(write(f"metadata.broker.list={brokers}")).settings.brokers == brokers
    assert cluster_with(write("bootstrap.servers=127.0.0.1:1"), brokers).settings.brokers == brokers
    for line in ("sasl.pasword=made-up", "ssl.ca.location=/no/such/file", "stats.cb=1", "bWFkZS11cA==", "made-up"):
        message = refusal(cluster_with, write("security.protocol=SSL", line), brokers)
        assert message.startswith("line 2 of")
        assert not re.search("made-up|bWFk", message)
    assert "cannot be read" in refusal(load_properties, "/no/such/file")


def test_a_listener_that_closes_in_the_handshake_may_not_use_tls():
    clients = Clients("host:1", Properties())
    said = "sasl_ssl://host:1/bootstrap: Disconnected: SSL connection closed by peer (after 1ms in state SSL_HANDSHAKE)"
    clients._on_error(KafkaError(KafkaError._TRANSPORT, said))
    assert "may not use TLS" in clients.why_not_connected().remedy


@pytest.mark.parametrize("service", [False, True])
def test_a_log_line_holds_no_secret(write, capsys, monkeypatch, service):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "hidden-token")
    Store("s3://bucket")
    load_properties(write('ssl.key.password=hidden"é\\x', "basic.auth.user.info=me:hidden-too"))
    configure_logs(service=service)
    try:
        raise ValueError("hidden-too")
    except ValueError:
        log.exception("%s at %s", 'hidden"é\\x hidden-token', "https://me:hidden@host/ eyJhbGci.hidden.hidden")
    shown = capsys.readouterr().err
    assert "*** *** at https://***@host/ ***" in shown
    assert "ValueError: ***" in shown


@pytest.mark.parametrize("url", ["s3://key:hid/den@bucket/x", "az://container/x?sig=hidden", "ftp://hidden@host"])
def test_credentials_in_the_url_of_a_store_are_refused_unseen(url):
    assert not re.search("hid|den\\b", refusal(Store, url))
