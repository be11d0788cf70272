"""The one judge of every fault. It shares only the operator with the product, and reads the journal as plain JSON."""

import json
from collections import Counter, defaultdict

import msgspec

from tests.service.news import words_of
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


def is_takedown(message):
    return message.value() is None or b'"deleted":true' in message.value()


def check_outcomes(rig, *, without=(), twice=()):
    """Under read_committed, each input has exactly one outcome, apart from those that the test accounts for."""
    rig.read_everything()
    # A takedown's record does not say where it came from, so it goes by its key.
    answers = Counter((-1, m.key()) if is_takedown(m) else source_of(m) for m in rig.received[rig.output])
    answers.update(map(source_of, rig.received[rig.dead_letters]))
    due = [*(rig.sent.keys() - set(without)), *twice]
    expected = Counter((-1, rig.sent[at].key) if rig.sent[at].deletes else at for at in due)
    assert expected, "nothing was sent"
    assert not (lost := expected - answers), f"{len(lost)} inputs were lost, such as {min(lost)}"
    assert not (doubled := answers - expected), f"{len(doubled)} inputs were doubled, such as {min(doubled)}"
    check_catalogue(rig)
    check_stories(rig)


def check_catalogue(rig):
    """Every topic id in the output can be looked up, and stands for one birth."""
    history = rig.catalogue_history()
    used = {(record["model"]["id"], topic["id"]) for record in rig.records() for topic in record["topics"]}
    assert used <= history.keys(), "the catalogue lacks a topic id"
    assert all(len({entry["born"] for entry in entries}) == 1 for entries in history.values()), (
        "a topic id was reissued"
    )


def check_stories(rig):
    """A story id stands for one event: its articles do not fall into groups that have no word in common."""
    groups = defaultdict(list)
    for record in rig.assignments():
        sent = rig.sent.get((record["source"].get("partition"), record["source"].get("offset")))
        if record.get("story") and sent and sent.text:
            own, words = (
                groups[record["model"]["id"], record["story"]["id"]],
                words_of(sent.text),
            )
            linked = [group for group in own if not words.isdisjoint(group)]
            own[:] = [*(group for group in own if words.isdisjoint(group)), words.union(*linked)]
    assert not (split := [story for story, own in groups.items() if len(own) > 1]), f"a story id was reissued: {split}"


def replay(rig, operator):
    """Teach the operator what the journal lists, one message at a time, and yield each position with its assignment."""
    learned = set()
    for entry in (json.loads(message.value())["entry"] for message in rig.received[rig.journal]):
        if entry.get("edits"):
            operator.edit(*msgspec.convert(entry["edits"], list[Edit]))
        listed = [(p, offset) for p, start, end in entry.get("ranges", ()) for offset in range(start, end)]
        # What was read before is labelled once the rest of its batch is learned.
        for at in sorted(filter(rig.sent.__contains__, listed), key=learned.__contains__):
            sent = rig.sent[at]
            times = [sent.date or sent.timestamp / 1000]
            if sent.text is not None and at in learned:
                yield at, *operator.infer([sent.text], times=times)
            elif sent.text is not None:
                yield at, *operator.process([sent.text], ids=[sent.id], times=times)
            elif sent.deletes and at not in learned:
                operator.delete([sent.id])
            learned.add(at)


def expected_record(rig, at, assignment, lineage):
    sent = rig.sent[at]
    model = {"id": lineage, "articles": assignment.articles, "warming_up": assignment.warming_up}
    source = {"topic": rig.input, "partition": at[0], "offset": at[1], "timestamp": sent.timestamp}
    record = {"id": sent.id, "topics": assignment.topics, "story": assignment.story}
    record |= {"tokens": assignment.tokens, "fit": assignment.fit, "model": model, "source": source}
    return msgspec.json.encode(record | ({"repeat": True} if assignment.repeat else {}))


def check(rig, *, without=(), twice=(), num_topics=NUM_TOPICS):
    """After a clean stop: one outcome each, and outputs and model equal to an undisturbed replay, byte for byte."""
    check_outcomes(rig, without=without, twice=twice)
    state, operator = rig.saved_state(), TopicOperator(num_topics)
    undeliverable = set(map(source_of, rig.received[rig.dead_letters]))
    replayed = list(replay(rig, operator))
    assignments = [pair for pair in replayed if pair[0] not in undeliverable]
    expected = Counter(expected_record(rig, at, assignment, state.lineage) for at, assignment in assignments)
    emitted = Counter(message.value() for message in rig.received[rig.output] if not is_takedown(message))
    assert not (differing := (emitted - expected) + (expected - emitted)), f"{len(differing)} records differ"
    articles = sum(sent.text is not None for at, sent in rig.sent.items() if at not in without)
    repeats = sum(assignment.repeat for _, assignment in replayed)
    assert state.operator.articles == articles - repeats, "the model has not learned each article once"
    assert state.operator.to_bytes() == operator.to_bytes(), "the model differs from the replay"
