"""The one judge of every fault. It shares only the operator with the product, and reads the journal as plain JSON."""

import json
from collections import Counter

import msgspec

from tests.service.rig import NUM_TOPICS
from topicwire.operators import TopicOperator
from topicwire.operators.edits import Edit


def source_of(message):
    """The input position that an output record or a dead letter answers."""
    headers = dict(message.headers() or ())
    if "topicwire.reason" in headers:
        return int(headers["topicwire.source.partition"]), int(headers["topicwire.source.offset"])
    source = json.loads(message.value())["source"]
    return source["partition"], source["offset"]


def check_outcomes(rig, *, without=(), twice=()):
    """Under read_committed, each input has exactly one outcome, apart from those that the test accounts for."""
    rig.read_everything()
    answers = Counter(map(source_of, rig.received[rig.output] + rig.received[rig.dead_letters]))
    expected = Counter(rig.sent.keys() - set(without)) + Counter(twice)
    assert expected, "nothing was sent"
    assert not (lost := expected - answers), f"{len(lost)} inputs were lost, such as {min(lost)}"
    assert not (doubled := answers - expected), f"{len(doubled)} inputs were doubled, such as {min(doubled)}"
    check_catalogue(rig)


def check_catalogue(rig):
    """Every topic id in the output can be looked up, and stands for one birth."""
    history = rig.catalogue_history()
    used = {(record["model"]["id"], topic["id"]) for record in rig.records() for topic in record["topics"]}
    assert used <= history.keys(), "the catalogue lacks a topic id"
    assert all(len({entry["born"] for entry in entries}) == 1 for entries in history.values()), "an id was reissued"


def replay(rig, operator):
    """Teach the operator what the journal lists, undisturbed, and yield each position with its assignment."""
    learned = set()
    for entry in (json.loads(message.value())["entry"] for message in rig.received[rig.journal]):
        if entry.get("edits"):
            operator.edit(*msgspec.convert(entry["edits"], list[Edit]))
        listed = [(p, offset) for p, start, end in entry.get("ranges", ()) for offset in range(start, end)]
        articles = [at for at in listed if at in rig.sent and rig.sent[at].text is not None]
        fresh, again = [at for at in articles if at not in learned], [at for at in articles if at in learned]
        texts, ids = [rig.sent[at].text for at in fresh], [rig.sent[at].id for at in fresh]
        yield from zip(fresh, operator.process(texts, ids=ids), strict=True)
        yield from zip(again, operator.infer([rig.sent[at].text for at in again]), strict=True)
        learned.update(fresh)


def expected_record(rig, at, assignment, lineage):
    sent = rig.sent[at]
    model = {"id": lineage, "articles": assignment.articles, "warming_up": assignment.warming_up}
    source = {"topic": rig.input, "partition": at[0], "offset": at[1], "timestamp": sent.timestamp}
    record = {"id": sent.id, "topics": assignment.topics, "tokens": assignment.tokens, "fit": assignment.fit}
    return msgspec.json.encode(
        record | {"model": model, "source": source} | ({"repeat": True} if assignment.repeat else {})
    )


def check(rig, *, without=(), twice=(), num_topics=NUM_TOPICS):
    """After a clean stop: one outcome each, and outputs and model equal to an undisturbed replay, byte for byte."""
    check_outcomes(rig, without=without, twice=twice)
    state, operator = rig.saved_state(), TopicOperator(num_topics)
    undeliverable = set(map(source_of, rig.received[rig.dead_letters]))
    replayed = list(replay(rig, operator))
    assignments = [pair for pair in replayed if pair[0] not in undeliverable]
    expected = Counter(expected_record(rig, at, assignment, state.lineage) for at, assignment in assignments)
    emitted = Counter(message.value() for message in rig.received[rig.output])
    assert not (differing := (emitted - expected) + (expected - emitted)), f"{len(differing)} records differ"
    articles = sum(sent.text is not None for at, sent in rig.sent.items() if at not in without)
    repeats = sum(assignment.repeat for _, assignment in replayed)
    assert state.operator.articles == articles - repeats, "the model has not learned each article once"
    assert state.operator.to_bytes() == operator.to_bytes(), "the model differs from the replay"
