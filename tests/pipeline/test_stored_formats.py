"""What any release has stored must open in this one."""

import json
from pathlib import Path

import msgspec
import pytest

from topicwire.operators.envelope import seal
from topicwire.pipeline import journal, state
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.settings import Role
from topicwire.pipeline.store import SnapshotName, Store

FIXTURES = Path(__file__).parents[1] / "fixtures"
every_version = pytest.mark.parametrize("folder", sorted(FIXTURES.glob("snapshot-*")), ids=lambda folder: folder.name)


def expected_of(folder):
    """What was stored there. The defaults are for format 1, whose record does not say."""
    return {"articles": 90, "next_story_id": 0, "stories": []} | json.loads((folder / "expected.json").read_text())


def test_todays_formats_have_fixtures():
    assert (FIXTURES / f"snapshot-{state.FORMAT_VERSION}-journal-{journal.FORMAT_VERSION}").is_dir()


@every_version
def test_a_snapshot_opens_whole_and_goes_on_learning(folder):
    expected, saved = expected_of(folder), state.require_newest(Store(str(folder)))
    model, count = saved.operator.export(), expected["articles"]
    assert (saved.lineage, saved.operator.articles) == (expected["lineage"], count)
    # A migration drops the few words that have become stop words.
    assert 0 <= expected["words"] - len(model.words) <= (5 if saved.is_migrated else 0)
    assert saved.is_migrated != folder.name.startswith(f"snapshot-{state.FORMAT_VERSION}-")
    assert msgspec.to_builtins(saved.operator.stories()) == expected["stories"]
    assert saved.operator.next_story_id == saved.checkpoint.next_story_id == expected["next_story_id"]
    likeliest = {
        str(topic): model.words[row.argmax()] for topic, row in zip(model.topic_ids, model.topic_word, strict=True)
    }
    assert likeliest == expected["likeliest_words"]
    assert saved.checkpoint.progress.next_offsets == dict.fromkeys(range(3), count // 3)
    entries = saved.operator.catalogue()
    assert (entries[0].label, entries[1].pinned, entries[2].hidden, entries[7].successor) == ("First", True, True, 6)
    assert saved.operator.former_sizes == {8}
    assert saved.operator.history()[-1].end == saved.calendar.marks[-1][0] == count
    (assignment,) = saved.operator.process(["Crude oil climbs\nOil and diesel rose as a refinery and a pipeline shut"])
    assert "diesel" not in saved.operator.export().words
    assert (assignment.articles, bool(assignment.topics), bool(assignment.story)) == (count + 1, True, True)
    stored = saved.to_bytes()
    assert state.State.from_bytes(stored).to_bytes() == stored


@every_version
def test_a_journal_leads_from_its_snapshot_to_where_the_service_stood(folder):
    checkpoint = state.require_newest(Store(str(folder))).checkpoint
    kinds, trail = set(), []
    for line in (folder / "journal.txt").read_text().splitlines():
        offset, _, value = line.partition(" ")
        entry = journal.decode_entry(value.encode(), int(offset))
        kinds.add(type(entry).__name__)
        if int(offset) > checkpoint.journal_offset:
            checkpoint = checkpoint.after(int(offset), entry)
            trail.append(checkpoint)
    assert kinds >= {"Barrier", "Batch", "Delegation", "Edited", "Seek", "Skip", "Rollback"}
    assert any(step.fields.text_field == "text" for step in trail)
    assert checkpoint.role is Role.LEARN
    progress = checkpoint.progress
    saved_at = expected_of(folder)["articles"] // 3
    assert progress.next_offsets == dict.fromkeys(range(3), 0)
    assert progress.learned_below == dict.fromkeys(range(3), saved_at + 10)
    assert (progress.skips, progress.delegated_partitions) == (((1, saved_at + 2),), 3)


def test_newer_formats_ask_for_an_upgrade_and_are_not_taken_for_damage(tmp_path):
    (tmp_path / str(SnapshotName(1, 0))).write_bytes(state.new_state(state.ModelSettings()).to_bytes())
    (tmp_path / str(SnapshotName(2, 0))).write_bytes(seal("topicwire snapshot", state.FORMAT_VERSION + 1, {}))
    with pytest.raises(UserError, match="Upgrade topicwire"):
        state.load_newest(Store(str(tmp_path)))
    with pytest.raises(UserError, match="Upgrade topicwire"):
        journal.decode_entry(json.dumps({"version": journal.FORMAT_VERSION + 1, "entry": {}}).encode(), 0)
