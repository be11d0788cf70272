"""What any release has stored must open in this one."""

import json
from pathlib import Path

import pytest

from topicwire.operators.envelope import seal
from topicwire.pipeline import journal, state
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.settings import Role
from topicwire.pipeline.store import SnapshotName, Store

FIXTURES = Path(__file__).parents[1] / "fixtures"
every_version = pytest.mark.parametrize("folder", sorted(FIXTURES.glob("snapshot-*")), ids=lambda folder: folder.name)


def test_todays_formats_have_fixtures():
    assert (FIXTURES / f"snapshot-{state.FORMAT_VERSION}-journal-{journal.FORMAT_VERSION}").is_dir()


@every_version
def test_a_snapshot_opens_whole_and_goes_on_learning(folder):
    expected = json.loads((folder / "expected.json").read_text())
    saved = state.require_newest(Store(str(folder)))
    model = saved.operator.export()
    assert (saved.lineage, saved.operator.articles, len(model.words)) == (expected["lineage"], 90, expected["words"])
    likeliest = {
        str(topic): model.words[row.argmax()] for topic, row in zip(model.topic_ids, model.topic_word, strict=True)
    }
    assert likeliest == expected["likeliest_words"]
    assert saved.checkpoint.progress.next_offsets == {0: 30, 1: 30, 2: 30}
    entries = saved.operator.catalogue()
    assert (entries[0].label, entries[1].pinned, entries[2].hidden, entries[7].successor) == ("First", True, True, 6)
    assert (saved.operator.former_sizes, saved.operator.history()[-1].end, saved.calendar.marks[-1][0]) == ({8}, 90, 90)
    (assignment,) = saved.operator.process(
        ["Crude oil and diesel climbed as the bank raised rates before the election"]
    )
    assert "diesel" not in saved.operator.export().words
    assert (assignment.articles, bool(assignment.topics)) == (91, True)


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
    assert (progress.next_offsets, progress.learned_below) == ({0: 0, 1: 0, 2: 0}, {0: 40, 1: 40, 2: 40})
    assert (progress.skips, progress.delegated_partitions) == (((1, 32),), 3)


def test_newer_formats_ask_for_an_upgrade_and_are_not_taken_for_damage(tmp_path):
    (tmp_path / str(SnapshotName(1, 0))).write_bytes(state.new_state(state.ModelSettings()).to_bytes())
    (tmp_path / str(SnapshotName(2, 0))).write_bytes(seal("topicwire snapshot", state.FORMAT_VERSION + 1, {}))
    with pytest.raises(UserError, match="Upgrade topicwire"):
        state.load_newest(Store(str(tmp_path)))
    with pytest.raises(UserError, match="Upgrade topicwire"):
        journal.decode_entry(json.dumps({"version": journal.FORMAT_VERSION + 1, "entry": {}}).encode(), 0)
