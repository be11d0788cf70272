"""Input that changes shape, has gaps or disappears, and settings that change between a snapshot and its replay."""

import json
import time

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, Producer, TopicPartition

from tests.servers.process import wait_for
from tests.service.checker import check, check_outcomes
from tests.service.rig import Sent


def label_then_crash(rig, *options, **arguments):
    replica = rig.start(*options, **arguments)
    rig.wait_for_outcomes()
    replica.kill()


def recover_with_loss(rig, **arguments):
    """Return how many articles the service says that its model lacks."""
    replica = rig.start(**arguments).wait_for_log("The model is not the one in the journal")
    rig.wait_for_outcomes()
    unlearned = replica.metric("unlearned_articles_total", cause="recovery")
    replica.stop()
    check_outcomes(rig)
    return unlearned


def test_partitions_added_while_running_and_while_stopped(rig):
    rig.send_articles(30)
    replica = rig.start()
    rig.wait_for_outcomes()
    rig.add_partitions(4)
    rig.send_articles(40)
    rig.wait_for_outcomes()
    replica.kill()
    rig.add_partitions(6)
    rig.send_articles(60)
    rig.drain()
    check(rig)


def test_transactional_input(rig):
    upstream = Producer(rig.client_config | {"transactional.id": rig.name})
    upstream.init_transactions()
    replica = rig.start()
    for committed in (True, False, True, False):
        upstream.begin_transaction()
        for partition in (0, 1, 2) * 10:
            sent = rig.next_article()
            rig.send(sent, producer=upstream) if committed else upstream.produce(rig.input, sent.value, None, partition)
        upstream.flush()
        upstream.commit_transaction() if committed else upstream.abort_transaction()
    rig.wait_for_outcomes()
    # Aborted records and transaction markers at the end are not a backlog.
    replica.wait_until(lambda: 'lag_messages{partition="2"} 0.0' in replica.get("/metrics")[1], "no lag")
    replica.kill()
    rig.drain()
    check(rig)


def test_input_that_is_compacted_before_the_replay(make_rig):
    eager = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    rig = make_rig(partitions=1, input_config=eager | {"min.compaction.lag.ms": "3600000"})
    for number in range(100):
        rig.send(rig.next_article()._replace(key=b"story-%d" % (number % 10)))
    rig.producer.flush()
    label_then_crash(rig)
    time.sleep(0.2)
    rig.send_articles(1)
    rig.configure(rig.input, {"min.compaction.lag.ms": "0"})
    wait_for(lambda: rig.first_input_message().offset() == 90, "compaction")
    assert recover_with_loss(rig) == 90
    assert rig.saved_state().operator.articles == 11


@pytest.mark.long
def test_input_that_expires_before_the_replay(rig):
    rig.send_articles(90)
    label_then_crash(rig)
    rig.expire_input()
    rig.send_articles(30)
    assert recover_with_loss(rig) == 90
    assert rig.saved_state().operator.articles == 30


def test_input_that_expires_before_it_is_read(rig):
    rig.send_articles(30)
    rig.drain()
    read = set(rig.sent)
    rig.send_articles(45)
    expired = rig.sent.keys() - read
    rig.expire_input()
    rig.send_articles(30)
    replica = rig.start()
    rig.wait_for_outcomes(60)
    assert replica.metric("lost_offsets_total") == 45
    assert "Input was lost" in replica.stop().log
    check(rig, without=expired)


def test_an_input_topic_that_is_recreated_is_read_from_its_start(rig):
    rig.send_articles(30)
    replica = rig.start()
    rig.wait_for_outcomes()
    old = [sent.id for sent in rig.sent.values()]
    rig.recreate_input()
    rig.send_articles(90)
    rig.wait_for_outcomes(120)
    assert replica.metric("input_resets_total", cause="recreated") == 1
    replica.stop()
    assert sorted(record["id"] for record in rig.records()) == sorted(old + [sent.id for sent in rig.sent.values()])


def test_an_upgrade_that_changes_results_keeps_the_output_whole(rig):
    rig.send_articles(200)
    label_then_crash(rig)
    rig.send_articles(50)
    assert recover_with_loss(rig, sabotage="upgrade") == 0
    assert rig.saved_state().operator.articles == 250


def test_a_replay_reads_fields_as_the_leader_that_wrote_the_journal_did(rig):
    def send(field):
        for _ in range(30):
            sent = rig.next_article()
            fields = {"one": "decoy", "two": "decoy", "id": sent.id, field: sent.text}
            rig.send(Sent(sent.id, f"\n{sent.text}", None, json.dumps(fields).encode()))
        rig.producer.flush()

    for field in ("one", "two"):
        send(field)
        label_then_crash(rig, "--text-field", field)
    assert "after replaying 60 messages" in rig.drain("--all-topics").log
    check(rig)


def test_resetting_the_groups_offsets_has_no_effect(rig):
    rig.send_articles(30)
    rig.drain()
    group = ConsumerGroupTopicPartitions(rig.group, [TopicPartition(rig.input, p) for p in range(3)])
    committed = rig.admin.list_consumer_group_offsets([group])[rig.group].result().topic_partitions
    assert [item.offset for item in committed] == [10, 10, 10]
    reset = ConsumerGroupTopicPartitions(rig.group, [TopicPartition(rig.input, p, 0) for p in range(3)])
    rig.admin.alter_consumer_group_offsets([reset])[rig.group].result()
    assert "`topicwire seek` moves it" in rig.drain().log
    check(rig)
