"""Stories, and the times and deletions that shape them, as a consumer sees them."""

import json
import shutil
import signal
from datetime import UTC, datetime

import pytest

from tests.command import topicwire
from tests.service.checker import check, check_outcomes
from tests.service.news import lone_report, report_on
from tests.service.rig import NUM_TOPICS, Sent

DAY = 86_400
MARCH = datetime(2026, 3, 2, tzinfo=UTC).timestamp()


@pytest.fixture
def rig(make_rig):
    rig = make_rig(partitions=1)
    rig.send_articles(100)
    return rig


def send(rig, *reports):
    for fields in reports:
        rig.send(rig.next_article(**fields))
    rig.producer.flush()


def stories(rig):
    """The story in each article's last record."""
    return {record["id"]: record["story"] for record in rig.assignments()}


def live_ids(rig):
    return {story.id for story in rig.saved_state().operator.stories()}


def label_then_crash(rig, *options):
    replica = rig.start("--failover-seconds", 1, *options)
    rig.wait_for_outcomes()
    replica.kill()


def test_an_event_is_counted_and_named_across_a_crash_and_forces_no_snapshot(rig):
    rig.drain()
    before = rig.snapshots()
    send(rig, *(report_on("volcano", number) for number in range(3)), report_on("volcano", 2))
    label_then_crash(rig, "--all-topics")
    assert rig.snapshots() == before
    send(rig, *(report_on("volcano", number) for number in range(3, 6)))
    assert "not the one in the journal" not in rig.drain().log
    told = [record["story"] for record in rig.assignments()[100:]]
    assert [story["articles"] for story in told] == [1, 2, 3, 3, 4, 5, 6]
    assert len({story["id"] for story in told}) == 1
    assert (told[0]["label"], bool(told[-1]["label"])) == (None, True)


def test_a_replay_gives_each_article_its_date_or_else_its_timestamp(make_rig):
    rig = make_rig(partitions=1)
    for number in range(60):
        sent_at, date = MARCH + number * DAY, MARCH + (number - 30) * DAY if number % 3 else None
        fields = {"published": datetime.fromtimestamp(date, UTC).isoformat()} if date else {}
        rig.send(rig.next_article(**fields)._replace(date=date, timestamp=int(sent_at * 1000)))
    rig.producer.flush()
    label_then_crash(rig)
    assert "after replaying 60 messages" in rig.drain().log
    check(rig)


@pytest.mark.parametrize("batch_size", [pytest.param(1, marks=pytest.mark.long), 10_000])
def test_deletions_take_effect_in_their_place_and_once(rig, batch_size):
    def report(name, number=0):
        rig.send(rig.next_article(**lone_report(name, number)))

    rig.drain()
    report("tombstone")
    rig.send_deletion("tombstone-0", as_event=False)
    report("tombstone", 1)
    report("event")
    rig.send_deletion("event-0", as_event=True)
    report("row")
    rig.send(Sent("row-0", None, b'{"id": "row-0"}', b'{"op": "d", "before": null, "after": null}', deletes=True))
    report("shared")
    report("shared", 1)
    rig.send_deletion("shared-0", as_event=False)
    rig.send_deletion("early-0", as_event=True)
    report("early")
    rig.producer.flush()
    label_then_crash(rig, "--batch-size", batch_size)
    assert "not the one in the journal" not in rig.drain().log
    told, live = stories(rig), live_ids(rig)
    kept = {name for name, story in told.items() if story["id"] in live and not name.startswith("sample")}
    assert kept == {"tombstone-1", "shared-0", "shared-1", "early-0"}

    # Read again, the deletion that came before its article must not come after it.
    rig.command("seek", "earliest")
    rig.drain()
    assert live_ids(rig) == live
    check(rig, twice=rig.sent)


def test_a_tombstone_drops_the_story_of_an_article_that_has_only_a_key(rig):
    for name in ("gone", "kept"):
        fields = {field: lone_report(name)[field] for field in ("title", "text")}
        rig.send(Sent(name, "\n".join(fields.values()), name.encode(), json.dumps(fields).encode()))
    rig.send_deletion("gone", as_event=False)
    rig.producer.flush()
    rig.drain()
    assert [stories(rig)[name]["id"] in live_ids(rig) for name in ("gone", "kept")] == [False, True]


def test_a_deletion_outlasts_a_rollback(rig):
    send(rig, lone_report("libel"), report_on("volcano", 0), report_on("volcano", 1))
    rig.drain()
    before, told = rig.saved_state().name, stories(rig)
    assert told["libel-0"]["id"] in live_ids(rig)
    rig.send_deletion("libel-0", as_event=False)
    rig.producer.flush()
    rig.drain()
    rig.command("rollback", before)
    rig.drain()
    assert live_ids(rig) & {told["libel-0"]["id"], told["volcano-0"]["id"]} == {told["volcano-0"]["id"]}


def set_back(rig, setback, backup):
    """Cost the model what it has learned since the `backup`. Returns the fault that the next replica runs with."""
    if setback == "rollback":
        rig.command("rollback", rig.snapshots()[-1])
    elif setback == "expired input":
        rig.expire_input()
    elif setback == "old backup":
        for _ in range(3):
            rig.send_articles(1)
            rig.drain("--keep-snapshots", 2)
        rig.state = backup
    elif setback == "lost journal":
        rig.delete_topic(rig.journal)
        rig.wait_for_empty_election()
        rig.command("adopt")
    return "reversal" if setback == "upgrade" else None


@pytest.mark.parametrize(
    "setback",
    [
        "rollback",
        pytest.param("expired input", marks=pytest.mark.long),
        pytest.param("upgrade", marks=pytest.mark.long),
        pytest.param("lost journal", marks=pytest.mark.long),
        pytest.param("old backup", marks=pytest.mark.long),
    ],
)
def test_a_story_id_is_not_reissued_when_the_model_is_set_back(rig, setback):
    rig.drain()
    backup = str(shutil.copytree(rig.state, rig.folder / "backup"))
    send(rig, lone_report("first"), lone_report("second"))
    label_then_crash(rig)
    published = {story["id"] for story in stories(rig).values()}
    fault = set_back(rig, setback, backup)
    rig.drain(sabotage=fault)
    send(rig, lone_report("third"), lone_report("second", 1), lone_report("first", 1))
    rig.drain()
    check_outcomes(rig)
    told = stories(rig)
    assert min(told[name]["id"] for name in ("third-0", "second-1", "first-1")) > max(published)


def test_the_checker_catches_a_reissued_story_id(rig):
    rig.drain()
    send(rig, lone_report("first"))
    label_then_crash(rig)
    rig.expire_input()
    send(rig, lone_report("second"))
    rig.drain(sabotage="forgetful_stories")
    with pytest.raises(AssertionError, match="a story id was reissued"):
        check_outcomes(rig)


def test_workers_report_their_snapshots_stories_and_a_learners_crash_reissues_none(rig):
    learn = ("--role", "learn", "--failover-seconds", 1)
    rig.drain(*learn)
    send(rig, lone_report("first"))
    rig.drain(*learn)
    send(rig, lone_report("first", 1), lone_report("unheard"))
    rig.drain("--role", "label")
    told = stories(rig)
    assert (told["first-0"]["articles"], told["first-1"], told["unheard-0"]) == (1, told["first-0"], None)

    # The snapshot that the workers used is lost, and the learner meets the input in another order.
    (rig.folder / "state" / rig.snapshots()[-1]).write_bytes(b"damaged")
    rig.expire_input()
    send(rig, lone_report("second"))
    rig.start(*learn, "--snapshot-seconds", 0, sabotage="kill:before:upload:2").wait_for_exit(-signal.SIGKILL)
    rig.drain(*learn)
    rig.drain("--role", "label")
    assert stories(rig)["second-0"]["id"] > told["first-0"]["id"]
    check_outcomes(rig)


def test_a_backfill_and_frozen_labels_begin_no_story_and_the_service_goes_on_from_the_archives_ids(make_rig):
    rig = make_rig(partitions=1)
    known, unknown = (rig.next_article(**lone_report(name)) for name in ("known", "unknown"))
    archive = rig.folder / "archive.jsonl"
    archive.write_bytes(known.value)
    learned = json.loads(topicwire("label", archive, "--state", rig.state, "--num-topics", NUM_TOPICS).stdout)["story"]
    archive.write_bytes(known.value + b"\n" + unknown.value)
    frozen = topicwire("label", archive, "--state", rig.state, "--frozen").stdout.splitlines()
    rig.start(archive, command="backfill").wait_for_exit()
    assert [json.loads(line)["story"] for line in frozen] == list(stories(rig).values()) == [learned, None]
    send(rig, lone_report("known", 1), lone_report("new"))
    rig.drain()
    told = stories(rig)
    assert (told["known-1"]["id"], told["known-1"]["articles"]) == (learned["id"], 2)
    assert told["new-0"]["id"] > learned["id"]
