"""`edit`, `map` and `prune` on plain states."""

import json
import shutil

import numpy as np
import pytest

from tests.command import error_line, topicwire
from topicwire.operators import TopicOperator
from topicwire.pipeline.demo.sample import generate_articles
from topicwire.pipeline.editing.actions import edits_for
from topicwire.pipeline.editing.usage import ACTIONS
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.settings import ModelSettings
from topicwire.pipeline.state import new_state, require_newest, save_plain
from topicwire.pipeline.store import Store


def trained(folder, first_desk=None):
    articles = list(generate_articles(1000))
    opening = [article for article in articles if article["desk"] == first_desk][:10]
    state = new_state(ModelSettings(num_topics=8))
    state.operator.process([f"{article['title']}\n{article['text']}" for article in opening + articles])
    folder.mkdir()
    save_plain(Store(str(folder)), state)
    return folder


def operator_in(folder):
    return require_newest(Store(str(folder))).operator


def topic_with(word, folder):
    return next(topic for topic in operator_in(folder).topics() if word in topic.words)


@pytest.fixture
def state(tmp_path):
    return trained(tmp_path / "state")


def test_edits_apply_at_once_and_are_listed(state, write, articles):
    oil, goal, bank = (topic_with(word, state).id for word in ("oil", "goal", "bank"))
    topicwire("edit", "name", oil, "Oil", "[bold]and[/] gas", "--state", state)
    topicwire("edit", "--state", state, "hide", goal, bank)
    topicwire("edit", "unhide", bank, "--state", state)
    assert "Oil [bold]and[/] gas" in topicwire("edit", "list", "--state", state).stdout
    listed = json.loads(topicwire("edit", "list", "--json", "--state", state).stdout)["topics"]
    assert {topic["id"]: (topic["named"], topic["hidden"]) for topic in listed} == {
        oil: (True, False),
        goal: (False, True),
    }
    records = map(json.loads, topicwire("label", write("a.jsonl", articles), "--state", state).stdout.splitlines())
    labels = {topic["id"]: topic["label"] for record in records for topic in record["topics"]}
    assert (labels[oil], goal in labels, bank in labels) == ("Oil [bold]and[/] gas", False, True)


def test_after_a_block_and_a_prune_the_word_is_nowhere(state, write, tmp_path):
    topicwire("edit", "name", topic_with("refinery", state).id, "Refinery news", "--state", state)
    assert "lost its name" in topicwire("edit", "block", "Refinery", "--state", state).stderr
    assert any(b"refinery" in path.read_bytes() for path in state.iterdir())
    articles = list(generate_articles(300, seed=5))
    assert "refinery" in json.dumps(articles)
    shown = topicwire("label", write("a.jsonl", articles), "--state", state, "--id-field", "none").stdout
    topicwire("prune", "--state", state)
    topicwire("export", tmp_path / "model.npz", "--state", state)
    topicwire("report", tmp_path / "report.html", "--state", state)
    shown += " ".join(np.load(tmp_path / "model.npz")["words"]) + (tmp_path / "report.html").read_text()
    (snapshot,) = state.iterdir()
    assert b"crude" in snapshot.read_bytes()
    assert "refinery" not in (shown + snapshot.read_text("latin-1")).lower()


def test_a_refused_edit_changes_nothing(state):
    before = {path: path.read_bytes() for path in state.iterdir()}
    assert "no topic 8. Nothing has changed" in error_line("edit", "pin", 0, 8, "--state", state)
    assert "'oil' is not a whole number" in error_line("edit", "hide", "oil", "--state", state)
    assert {path: path.read_bytes() for path in state.iterdir()} == before


@pytest.mark.parametrize("action", sorted(ACTIONS.keys() - {"list"}))
def test_missing_arguments_get_the_usage(action):
    with pytest.raises(UserError, match=f"topicwire edit {action} {ACTIONS[action][0]}"):
        edits_for(action, [], new_state(ModelSettings(num_topics=2)).operator)


def test_settings_from_before_a_resize_still_work(state, write, articles):
    file = write("a.jsonl", articles[:3])
    assert "edit resize" in error_line("label", file, "--state", state, "--num-topics", 12)
    topicwire("edit", "resize", 12, "--state", state)
    topicwire("label", file, "--state", state, "--num-topics", 8)
    assert operator_in(state).options.num_topics == 12


def test_a_refit_is_mapped_and_inherits_the_edits(state, tmp_path):
    refit = trained(tmp_path / "refit", first_desk="energy")
    oil, new_oil = topic_with("oil", state).id, topic_with("oil", refit).id
    assert oil != new_oil
    mapped = json.loads(topicwire("map", state, refit, "--json").stdout)
    assert mapped["old_model"] != mapped["new_model"]
    assert (mapped["topics"][oil]["new"], mapped["topics"][oil]["similarity"] > 0.9) == (new_oil, True)
    assert mapped["topics"][oil]["new_label"] in topicwire("map", state, refit).stdout

    edited = require_newest(Store(str(state)))
    for action, *arguments in (("name", str(oil), "Energy"), ("pin", str(oil)), ("block", "diesel")):
        edited.operator.edit(*edits_for(action, arguments, edited.operator))
    save_plain(Store(str(state)), edited)
    topicwire("edit", "inherit", state, "--state", refit)
    assert [(topic.id, topic.label) for topic in operator_in(refit).topics() if topic.pinned] == [(new_oil, "Energy")]
    assert "diesel" not in operator_in(refit).export().words


def test_prune_keeps_older_snapshots_while_the_newest_is_damaged(state):
    (first,) = state.iterdir()
    second = shutil.copy(first, state / first.name.replace("1", "2"))
    second.write_bytes(second.read_bytes()[:-9])
    assert "damaged" in error_line("prune", "--state", state)
    assert first.exists()


def test_a_slow_command_cannot_save_a_blocked_word_into_a_pruned_place(state):
    store = Store(str(state))
    slow = require_newest(store)
    for _ in range(2):
        save_plain(store, require_newest(store))
    newest = store.prune(require_newest(store).name, 1)
    with pytest.raises(UserError, match="another command saved"):
        save_plain(store, slow)
    assert [stored.name for stored in store.snapshots()] == [newest]


def test_unblocking_any_form_of_a_word_lets_it_in_again():
    operator = TopicOperator(2)
    operator.edit(*edits_for("block", ["film", "oil"], operator))
    operator.edit(*edits_for("unblock", ["Films"], operator))
    assert operator.blocked == {operator.digest("oil")}
