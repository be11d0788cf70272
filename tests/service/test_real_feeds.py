"""Change events, a shared feed and oversized messages, on real Kafka."""

import json
import random

from tests.pipeline.shapes import ROW, SHAPES
from tests.schemas import schema, validate
from tests.service.checker import check
from tests.service.rig import Sent
from topicwire.pipeline.reading.articles import Reason


def produce(rig, message, key=None, headers=None):
    rig.producer.produce(rig.input, None if message is None else json.dumps(message), key, 0, headers=headers)
    rig.producer.flush()


def test_every_kind_of_message_has_its_outcome_and_fits_the_schemas(make_rig):
    rig = make_rig(partitions=1, input_config={"max.message.bytes": "5000000"})
    rig.create_topic(rig.output, 1, {"max.message.bytes": "20000"})
    rig.create_topic(rig.dead_letters, 1, {"max.message.bytes": "20000"})

    def noise(size):
        return random.Random(size).randbytes(size // 2).hex()

    produce(rig, {"articles": [{"title": "Oil", "text": "oil"}, {"title": "Gas", "text": "gas"}]}, key="a list")
    for shape in SHAPES.values():
        produce(rig, shape)
    produce(rig, {"id": "large", "text": "oil", "padding": noise(2_000_000)})
    # Only the broker can tell that these two are too much together.
    produce(rig, {"id": "crowded", "text": "gas", "padding": noise(14_000)}, headers=[("padding", noise(14_002))])
    produce(rig, {"id": "other desk", "text": "goal", "desk": "Sport"})
    produce(rig, ROW | {"op": "u", "after": {"id": "f-1", "text": "__debezium_unavailable_value"}})
    produce(rig, {"copy": "taken down before the redrive"}, key='{"id": 7}')
    produce(rig, {"copy": noise(100_000)})
    produce(rig, {"before": {"id": "f-1", "desk": "sport"}, "after": None, "op": "d"})
    produce(rig, {"before": None, "after": None, "op": "d"}, key='{"id": 7}')
    produce(rig, None, key="f-1")
    replica = rig.start("--embed-article", "--filter", "desk!=sport")
    replica.wait_until(lambda: replica.metric("tombstones_total"), "the last message")
    counts = [replica.metric("passed_over_total", reason=reason) for reason in ("filtered", "unchanged")]
    assert [*counts, replica.metric("deletions_total"), replica.metric("dead_letters_total")] == [1, 1, 2, 3]
    replica.stop()

    *shapes, large, crowded, deletion, deletion_by_key = records = rig.records()
    assert [(record["id"], record["article"]) for record in shapes] == [("f-1", shape) for shape in SHAPES.values()]
    for record, name in ((large, "large"), (crowded, "crowded")):
        assert (record["id"], record["article_omitted"], bool(record["story"])) == (name, True, True)
    assert (deletion, deletion_by_key["id"]) == ({"id": "f-1", "deleted": True, "topics": []}, "7")
    assert rig.received[rig.output][-1].value() is None

    letters = [{name: value.decode() for name, value in m.headers()} for m in rig.received[rig.dead_letters]]
    assert ["topicwire.minimal" in letter for letter in letters] == [False, False, True]
    assert "a list of 2 articles" in letters[0]["topicwire.detail"]
    validate("assignment", records)
    validate("dead-letter", letters)
    assert schema("dead-letter")["properties"]["topicwire.reason"]["enum"] == list(Reason)
    assert "Moved 2 dead letters" in (said := rig.command("redrive").stderr)
    assert "dropped 1 that were taken down" in said


def test_a_replay_filters_as_the_leader_that_wrote_the_journal_did(rig):
    for wanted, outcomes in (("en", 15), ("fr", 30)):
        for language in ("en-GB", "fr") * 15:
            sent = rig.next_article(language=language)
            rig.send(sent if language.startswith(wanted) else Sent(None, None, sent.key, sent.value))
        rig.producer.flush()
        replica = rig.start("--filter", f"language={wanted}")
        rig.wait_for_outcomes(outcomes)
        replica.wait_until(lambda replica=replica: replica.metric("passed_over_total") == 15, "every skip").kill()
    passed_over = [at for at, sent in rig.sent.items() if sent.text is None]
    assert "after replaying 60 messages" in rig.drain().log
    check(rig, without=passed_over)


def test_wrong_settings_are_named_at_once_and_only_once(rig):
    for number in range(200):
        rig.send(Sent(None, None, None, json.dumps({"ref": number, "copy": "words"}).encode()))
    rig.producer.flush()
    log = rig.drain("--batch-size", 20).log
    (alarm,) = (line for line in log.splitlines() if "the settings are probably wrong" in line)
    assert "(fields found: ref, copy); name it with --text-field" in alarm
    assert log.count("fields found") < 5
