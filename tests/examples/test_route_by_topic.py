import json
import signal

from confluent_kafka import Producer

from tests.examples.running import example
from tests.servers.process import wait_for
from tests.service.rig import Sent


def decisions_of(router):
    return [json.loads(line) for line in router.log.splitlines(keepends=True) if line[0] + line[-2:] == "{}\n"]


def start_router(rig, *routes, name="router"):
    options = ["--brokers", rig.brokers, "--output-topic", rig.output, "--group", rig.name]
    options += [part for route in routes for part in ("--route", *route)]
    return example("route_by_topic.py", *options, log_path=rig.folder / name).start()


def wait_for_decisions(router, count):
    wait_for(lambda: len(decisions_of(router)) >= count or not router.running, lambda: router.log)
    assert router.running, router.log
    return decisions_of(router)


def test_it_routes_the_services_output(rig):
    rig.send_articles(600)
    rig.send(rig.next_article(id="wordless", title="", text="the of 123"))
    rig.send(Sent(None, None, b"taken-down", None))
    rig.producer.flush()
    rig.drain()
    records = {record["id"]: record for record in rig.records()}
    newest = records["sample-599"]
    model, topic = newest["model"]["id"], newest["topics"][0]["id"]
    label = rig.catalogue_history()[model, topic][-1]["label"]

    router = start_router(rig, ("mine", f"{model}:{topic}"))
    try:
        decisions = {decision["key"]: decision for decision in wait_for_decisions(router, 602)}
    finally:
        router.kill()
    assert decisions["taken-down"] == {"key": "taken-down", "action": "remove"}
    assert decisions["wordless"] == {"key": "wordless", "id": "wordless", "story": None, "action": "route", "desks": []}
    # The very first article has a story, though there is no topic yet.
    [first] = (key for key, record in records.items() if record["model"]["articles"] == 1)
    assert (decisions[first]["desks"], decisions[first]["story"]["articles"]) == ([], 1)
    mine = {key: decision["label"] for key, decision in decisions.items() if decision.get("desks") == ["mine"]}
    expected = [key for key, record in records.items() if record["topics"] and record["topics"][0]["id"] == topic]
    assert mine == dict.fromkeys(expected, label)


def test_successors_takedowns_aborts_and_a_restart(rig):
    def publish(topic, **fields):
        entry = {"model": "m", "id": topic, "label": f"label {topic}", "successor": None} | fields
        rig.producer.produce(rig.catalogue, json.dumps(entry), f"m:{topic}")
        rig.producer.flush()

    def emit(name, topic, producer=rig.producer):
        producer.produce(rig.output, json.dumps({"id": name, "topics": [{"id": topic}], "model": {"id": "m"}}))
        producer.flush()

    rig.create_topic(rig.output)
    rig.create_topic(rig.catalogue)
    publish(1)
    publish(1, successor=2)
    publish(2, successor=3)
    publish(3)
    publish(4, hidden=True)
    aborting = Producer(rig.client_config | {"transactional.id": rig.name})
    aborting.init_transactions()
    aborting.begin_transaction()
    emit("aborted", 3, aborting)
    aborting.abort_transaction()
    for name, topic in (("retired", 2), ("heir", 3), ("hidden", 4)):
        emit(name, topic)
    rig.producer.produce(rig.output, json.dumps({"id": "gone", "deleted": True, "topics": []}))
    emit("ahead of its entry", 5)

    router = start_router(rig, ("energy", "m:1"), ("sport", "m:4"), ("other lineage", "x:3"))
    try:
        wait_for_decisions(router, 4)
        publish(5)
        decisions = wait_for_decisions(router, 5)
        assert [(item["id"], item["action"], item.get("desks"), item.get("label")) for item in decisions] == [
            ("retired", "route", ["energy"], "label 3"),
            ("heir", "route", ["energy"], "label 3"),
            ("hidden", "route", [], None),
            ("gone", "remove", None, None),
            ("ahead of its entry", "route", [], "label 5"),
        ]
        router.popen.send_signal(signal.SIGINT)
        assert router.popen.wait(30) == 0, router.log
        emit("after the restart", 3)
        router = start_router(rig, name="restarted")
        assert wait_for_decisions(router, 1)[0]["id"] == "after the restart"
    finally:
        router.kill()
