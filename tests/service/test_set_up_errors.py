"""Each mistake in the set-up ends in one line that names the cause and the remedy."""

import socket

import pytest
from confluent_kafka.admin import AclOperation, ResourceType

from tests.command import error_line
from tests.servers.kafka import TEST_CONFIG, LocalKafka
from tests.servers.process import free_port
from tests.service.checker import check


def test_a_wrong_broker_address(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    line = error_line("run", "--brokers", address, "--input-topic", "a", "--output-topic", "b", "--state", tmp_path)
    assert f"no Kafka broker answers at {address}" in line
    assert "Connection refused" in line
    assert "Check --brokers" in line


def test_a_missing_input_topic(rig):
    line = error_line("run", *rig.options, "--input-topic", "artciles")
    assert "the input topic 'artciles' does not exist" in line
    assert not {"artciles", rig.output} & rig.admin.list_topics(timeout=10).topics.keys()


def test_an_unwritable_store(rig, s3, monkeypatch):
    (rig.folder / "file").touch()
    assert "a folder that this user may write to" in error_line("run", *rig.options, "--state", rig.folder / "file/x")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
    line = error_line("run", *rig.options, "--state", "s3://snapshots/x")
    assert "cannot write to --state s3://snapshots/x" in line
    assert "SignatureDoesNotMatch" in line
    assert "wrong-secret" not in line


def test_a_metrics_port_that_is_taken(rig):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Change --metrics-port" in error_line("run", *rig.options, "--metrics-port", taken.getsockname()[1])


def test_a_journal_that_kafka_would_expire(rig):
    rig.create_topic(rig.journal)
    assert "--add-config cleanup.policy=delete,retention.ms=-1" in error_line("run", *rig.options)


@pytest.mark.parametrize("resource", ["output", "input", "transactional id", "election"])
def test_denied_access_names_the_acls(rig, resource):
    rule = {
        "output": (ResourceType.TOPIC, rig.output),
        "input": (ResourceType.TOPIC, rig.input, AclOperation.READ),
        "transactional id": (ResourceType.TRANSACTIONAL_ID, rig.group),
        "election": (ResourceType.GROUP, f"{rig.group}-election", AclOperation.READ),
    }[resource]
    rig.send_articles(10)
    with rig.denied(*rule):
        assert f"transactional ids that begin with {rig.group}" in error_line("run", *rig.options, "--num-topics", 8)
    rig.drain()
    check(rig)


@pytest.mark.long
def test_output_that_is_blocked_later_is_waited_out_and_shows_in_the_metrics(rig):
    with rig.trickle():
        replica = rig.start()
        rig.wait_for_more()
        open_files = replica.metric("process_open_fds")
        with rig.denied(ResourceType.TOPIC, rig.output):
            replica.wait_until(lambda: replica.metric("recoveries_total") > 4, "several attempts")
            replica.wait_until(lambda: replica.metric("process_open_fds") < open_files / 2, "old clients to be closed")
            lag = replica.metric("lag_messages")
            replica.wait_until(lambda: replica.metric("lag_messages") > lag, "the lag to keep growing")
            assert replica.metric("transaction_retries_total", error="TOPIC_AUTHORIZATION_FAILED")
    rig.finish()
    check(rig)


@pytest.mark.long
def test_a_lone_broker_with_a_stock_transaction_log_and_no_right_to_create_topics(make_rig, tmp_path):
    config = {name: value for name, value in TEST_CONFIG.items() if not name.startswith("transaction.state.log")}
    broker = LocalKafka(tmp_path / "kafka", config).start()
    try:
        rig = make_rig(broker.address)
        assert "transaction.state.log.replication.factor=1" in error_line("run", *rig.options)
        create = AclOperation.CREATE
        with rig.denied(ResourceType.BROKER, "kafka-cluster", create), rig.denied(ResourceType.TOPIC, "new", create):
            line = error_line("run", *rig.options, "--output-topic", "new")
        assert f"kafka-topics.sh --bootstrap-server {broker.address} --create --topic new --partitions 3" in line
    finally:
        broker.kill()
