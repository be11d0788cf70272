"""The pipeline on Apache Kafka with TLS and a login, allowed only what the manual lists."""

import base64
import json
import re
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.command import error_line, topicwire
from tests.servers.kafka import java_command
from tests.servers.process import wait_for
from tests.servers.registry import SmallRegistry
from tests.servers.secured_kafka import PASSWORD, USER, SecuredKafka
from tests.service import manual_acls
from tests.service.checker import check, check_outcomes
from tests.service.rig import QUICK
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.kafka.cluster import Cluster
from topicwire.pipeline.kafka.permissions import topic_needs
from topicwire.pipeline.settings import KafkaSettings


@pytest.fixture(scope="module")
def kafka(tmp_path_factory):
    broker = SecuredKafka(tmp_path_factory.mktemp("secured")).start()
    yield broker
    broker.kill()


def write_properties(folder, properties):
    path = folder / "client.properties"
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    return str(path)


@pytest.fixture
def rig(kafka, make_rig, monkeypatch):
    """Its commands log in, with the password from a variable. The rig's own clients do not."""
    rig = make_rig(kafka.address)
    login = {name: value for name, value in kafka.login.items() if value != PASSWORD}
    path = write_properties(rig.folder, login | {"bootstrap.servers": kafka.sasl_address})
    monkeypatch.setenv("TOPICWIRE_KAFKA_CONFIG", path)
    monkeypatch.setenv("TOPICWIRE_KAFKA_SASL_PASSWORD", PASSWORD)
    rig.brokers = ""
    return rig


def manual_grants(rig):
    return map(manual_acls.grants, manual_acls.commands(rig.input, rig.output))


def allow_only(kafka, grants):
    kafka.allow_only([manual_acls.binding(*grant) for grant in grants])


def test_the_table_the_commands_and_the_code_agree():
    needs = topic_needs(KafkaSettings(input_topic="in", output_topic="out"))
    names = {f"{item.kind.capitalize()} topic": topic for topic, item in needs.items()}
    prefixed = {"Groups with the prefix `ID`": "group", "Transactional ids with the prefix `ID`": "transactional-id"}
    resources = {title: ("topic", topic, "literal") for title, topic in names.items()}
    resources |= {title: (kind, "topicwire-out-journal", "prefixed") for title, kind in prefixed.items()}
    rows = [list(map(str.strip, line.split("|")[1:4])) for line in re.findall(r"^\|.+", manual_acls.SECTION, re.M)[2:]]
    for column, lines in enumerate(manual_acls.commands("in", "out"), 1):
        grants = manual_acls.grants(lines)
        assert grants == {(*resources[row[0]], name) for row in rows for name in re.findall(r"[A-Z]\w+", row[column])}
        in_code = {(topic, name) for topic, item in needs.items() for name in item[column]}
        assert in_code == {(topic, name) for kind, topic, _, name in grants if kind == "topic" and name != "Create"}


def test_the_required_acls_carry_a_crash_the_commands_and_the_roles_and_no_secret_shows(kafka, rig, monkeypatch):
    required, _ = manual_grants(rig)
    allow_only(kafka, required)
    with rig.trickle():
        topicwire("check", *rig.options)
        with monkeypatch.context() as debugging:
            debugging.setenv("TOPICWIRE_KAFKA_DEBUG", "conf,security,broker")
            leader = rig.start()
        rig.wait_for_more()
        exposed = leader.get("/metrics")[1]
        rig.start().wait_for_phase("standby")
        leader.kill()
        rig.wait_for_more(500)
    rig.finish()
    check(rig)
    assert "librdkafka: " in leader.log
    assert all(json.loads(line)["message"] for line in leader.log.splitlines()[:-1])

    rig.command("seek", "latest")
    rig.command("rollback", rig.snapshots()[-1])
    rig.send_articles(200)
    rig.command("skip", 0, max(offset for partition, offset in rig.sent if partition == 0))
    rig.start("--role", "learn", "--snapshot-seconds", 1)
    rig.start("--role", "label")
    rig.finish()
    check_outcomes(rig)

    written = [path.read_bytes() for path in Path(rig.state).iterdir()]
    written += [message.value() or b"" for messages in rig.received.values() for message in messages]
    written += [text.encode() for text in (exposed, *(replica.log for replica in rig.replicas))]
    assert not any(PASSWORD[:7].encode() in data for data in written)

    rig.state += "-lost"
    rig.wait_for_empty_election()
    rig.command("adopt")
    assert "`redrive` access" in error_line("redrive", *rig.kafka_options)


@pytest.mark.long
def test_the_optional_acls_carry_redrive_edit_and_trimming(kafka, rig, monkeypatch):
    required, optional = manual_grants(rig)
    allow_only(kafka, required | optional)
    rig.send_articles(50, unreadable_every=25)
    replica = rig.start("--keep-snapshots", 2, "--snapshot-messages", 1)
    rig.wait_for_outcomes()
    topicwire("edit", "block", "election", "--state", rig.state)
    assert "Moved 2 dead letters" in rig.command("redrive").stderr
    rig.wait_for_outcomes(52)
    replica.stop()
    monkeypatch.undo()
    cluster = Cluster(KafkaSettings(brokers=kafka.address, input_topic=rig.input, output_topic=rig.output))
    assert all(cluster.first_offsets(topic, [0])[0] for topic in (rig.journal, cluster.settings.edits_topic))


def test_check_names_every_missing_acl_in_one_run(kafka, rig):
    required, _ = manual_grants(rig)
    rig.create_topic(rig.catalogue)
    missing = {(rig.catalogue, "Write"), (rig.journal, "Create"), (rig.group, "Read"), (rig.group, "Write")}
    allow_only(kafka, {grant for grant in required if (grant[1], grant[3]) not in missing})
    result = topicwire("check", "--json", *rig.options, check=False)
    findings = [json.loads(line) for line in result.stdout.splitlines()]
    failed = {item["subject"]: item["remedy"] for item in findings if item["verdict"] == "failed"}
    assert (result.returncode, list(failed)) == (1, ["catalogue topic", "journal topic", "transactions", "groups"])
    assert failed["catalogue topic"].endswith(f"User:NAME --operation Write --topic {rig.catalogue}")
    assert f"--create --topic {rig.journal}" in failed["journal topic"]
    assert {"retention", "output topic"} <= {item["subject"] for item in findings if item["verdict"] == "unverified"}


def connect(folder, brokers, properties):
    config = write_properties(folder, properties)
    Cluster(KafkaSettings(brokers=brokers, input_topic="in", output_topic="out", kafka_config=config)).connect()


def test_each_mistake_in_a_login_is_named(kafka, tmp_path):
    login, tls = kafka.login, {"security.protocol": "SSL", "ssl.ca.location": kafka.certificate}
    mistakes = [
        (kafka.sasl_address, login | {"sasl.password": "mistaken"}, "invalid credentials.*sasl.password"),
        (kafka.sasl_address, login | {"sasl.mechanism": "PLAIN"}, "SCRAM-SHA-512.*Set sasl.mechanism"),
        (kafka.sasl_address, login | {"ssl.ca.location": kafka.client_certificate}, "Set ssl.ca.location"),
        (kafka.sasl_address, {}, "hangs up on a PLAINTEXT client.*may need TLS"),
        (kafka.sasl_address, tls, "may need a login"),
        (kafka.tls_address, tls, "client certificate"),
        (kafka.address, login, "may not use TLS"),
    ]
    for brokers, properties, expected in mistakes:
        with pytest.raises(UserError, match=expected):
            connect(tmp_path, brokers, properties)
    identity = {"ssl.certificate.location": kafka.client_certificate, "ssl.key.location": kafka.client_key}
    connect(tmp_path, kafka.tls_address, tls | identity)


def test_a_login_by_openid_connect(kafka, tmp_path):
    claims = ({"alg": "none"}, {"sub": USER, "exp": int(time.time()) + 3600})
    token = "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in claims)
    with closing(SmallRegistry()) as provider:
        provider.fault = (200, {"access_token": token})
        oidc = {"method": "oidc", "client.id": USER, "client.secret": "made-up", "token.endpoint.url": provider.url}
        login = {"security.protocol": "SASL_SSL", "ssl.ca.location": kafka.certificate, "sasl.mechanism": "OAUTHBEARER"}
        login |= {f"sasl.oauthbearer.{name}": value for name, value in oidc.items()}
        connect(tmp_path, kafka.sasl_address, login)
        provider.fault = (401, {"error": "invalid_client"})
        with pytest.raises(UserError, match=r"invalid_client.*sasl\.oauthbearer"):
            connect(tmp_path, kafka.sasl_address, login)


@pytest.mark.long
def test_the_commands_of_the_manual_work_with_kafkas_own_tool(kafka, rig):
    allow_only(kafka, ())
    tool = [*java_command("org.apache.kafka.tools.AclCommand"), "--bootstrap-server", kafka.address]
    required, optional = manual_acls.commands(rig.input, rig.output)
    for line in required + optional:
        subprocess.run([*tool, "--add", "--allow-principal", f"User:{USER}", *line], check=True, capture_output=True)
    expected = {manual_acls.binding(*grant) for grant in manual_acls.grants(required + optional)}
    wait_for(lambda: set(kafka.acls()) == expected, "the same ACLs as the other tests grant")


@pytest.mark.long
@pytest.mark.parametrize("missing", sorted(manual_acls.grants(manual_acls.commands("IN", "OUT")[0])), ids=" ".join)
def test_each_required_acl_is_needed(kafka, rig, missing):
    required, _ = manual_grants(rig)
    kind, name, *rest = missing
    required.remove((kind, name.replace("OUT", rig.output).replace("IN", rig.input), *rest))
    allow_only(kafka, required)
    rig.send_articles(300, unreadable_every=100)
    run = ("run", *rig.options, *QUICK, "--until-idle", 3)
    if missing == ("topic", "OUT-catalogue", "literal", "Read"):
        # The first start finds the catalogue empty, and has nothing to read.
        topicwire(*run)
    assert re.search("denied access|cannot be created", error_line(*run))
