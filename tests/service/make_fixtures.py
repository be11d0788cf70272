"""Records a snapshot and a journal in today's formats, as the service writes them.

    pytest tests/service/make_fixtures.py

It replaces those of the same formats, so do not run it once a release has written them.
"""

import json
import shutil
from pathlib import Path

import msgspec

from tests.command import topicwire
from topicwire.pipeline import journal, state

FOLDER = Path(__file__).parents[1] / "fixtures" / f"snapshot-{state.FORMAT_VERSION}-journal-{journal.FORMAT_VERSION}"
ARTICLES = 300


def test_record_fixtures(rig):
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    rig.send_articles(ARTICLES)
    rig.drain()
    for edit in ("resize 9", "merge 7 6", "name 0 First", "pin 1", "hide 2", "block diesel"):
        topicwire("edit", *edit.split(), "--state", rig.state)
    saved = rig.saved_state()
    (FOLDER / str(saved.name)).write_bytes((Path(rig.state) / str(saved.name)).read_bytes())
    rig.send_articles(30)
    rig.command("skip", 1, ARTICLES // 3 + 2)
    rig.drain("--text-field", "text")
    rig.command("seek", "earliest")
    rig.command("rollback", saved.name)
    rig.drain("--role", "learn")
    rig.read_everything()
    lines = [f"{message.offset()} {message.value().decode()}\n" for message in rig.received[rig.journal]]
    (FOLDER / "journal.txt").write_text("".join(lines))
    model = saved.operator.export()
    expected = {
        "lineage": saved.lineage,
        "articles": ARTICLES,
        "next_story_id": saved.operator.next_story_id,
        "stories": msgspec.to_builtins(saved.operator.stories()),
        "words": len(model.words),
        "likeliest_words": dict(
            zip(model.topic_ids.tolist(), (str(model.words[row.argmax()]) for row in model.topic_word), strict=True)
        ),
    }
    (FOLDER / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")
