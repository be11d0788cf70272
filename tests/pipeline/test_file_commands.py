"""`label`, `topics`, `export` and `snapshots`."""

import csv
import gzip
import json
import os
import re
import resource
import subprocess

import numpy as np
import pytest

from tests.command import TOPICWIRE, error_line, on_terminal, topicwire
from tests.schemas import validate
from tests.servers.process import free_port
from tests.servers.s3 import BUCKET
from topicwire.operators import TopicOperator
from topicwire.pipeline.state import require_newest
from topicwire.pipeline.store import Store

EIGHT = ("--num-topics", 8)


def label(*arguments, **options):
    return [json.loads(line) for line in topicwire("label", *arguments, **options).stdout.splitlines()]


def results(records):
    return [(record["id"], record["topics"], record["fit"], record["model"]["articles"]) for record in records]


def allow_only_small_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))


def test_label_gives_the_operators_assignments_in_order(articles, write):
    path = write("news.jsonl", articles)
    records = label(path, *EIGHT)
    expected = TopicOperator(8).process([f"{article['title']}\n{article['text']}" for article in articles])
    assert [record["id"] for record in records] == [article["id"] for article in articles]
    assert records[-1] == {
        "id": "sample-299",
        "topics": [{"id": item.id, "weight": item.weight, "label": item.label} for item in expected[-1].topics],
        "story": {"id": (story := expected[-1].story).id, "label": story.label, "articles": story.articles},
        "tokens": expected[-1].tokens,
        "fit": expected[-1].fit,
        "model": {"id": records[0]["model"]["id"], "articles": 300, "warming_up": expected[-1].warming_up},
        "source": {"file": str(path), "line": 300},
    }


@pytest.mark.parametrize("place", ["folder", "s3"])
def test_resuming_from_a_state_equals_one_run(articles, write, tmp_path, request, place):
    state = tmp_path / "new" / "state" if place == "folder" else f"s3://{BUCKET}/{tmp_path.name}"
    if place == "s3":
        request.getfixturevalue("s3")
    first, second = write("a.jsonl", articles[:100]), write("b.jsonl", articles[100:])
    resumed = label(first, "--state", state, *EIGHT) + label(second, "--state", state)
    assert results(resumed) == results(label(first, second, *EIGHT))
    assert len({record["model"]["id"] for record in resumed}) == 1
    frozen = label(first, "--state", state, "--frozen")
    assert {record["model"]["articles"] for record in frozen} == {300}
    listed = json.loads(topicwire("snapshots", "--state", state, "--json").stdout)
    assert [(item["articles"], item["damage"]) for item in listed] == [(100, None), (300, None)]


def test_tables_whose_ids_are_row_numbers_are_learned_whole(articles, write, tmp_path):
    for name, part in (("a.csv", articles[:20]), ("b.csv", articles[20:25])):
        with (tmp_path / name).open("w") as file:
            rows = [(number, article["title"], article["text"]) for number, article in enumerate(part)]
            csv.writer(file).writerows([("id", "title", "text"), *rows])
    records = label(tmp_path / "a.csv", tmp_path / "b.csv")
    assert [record["id"] for record in records] == [str(number) for number in (*range(20), *range(5))]
    expected = results(label(write("news.jsonl", articles[:25])))
    assert [result[1:] for result in results(records)] == [result[1:] for result in expected]


def test_a_folder_gives_the_records_of_one_file(articles, write, tmp_path):
    (tmp_path / "news").mkdir()
    for number, article in enumerate(articles):
        (tmp_path / "news" / f"{number}.txt").write_text(f"{article['title']}\n{article['text']}")
    records = label("news", cwd=tmp_path)
    assert [record["source"]["file"] for record in records] == [f"news/{number}.txt" for number in range(300)]
    expected = results(label(write("news.jsonl", articles)))
    assert [result[1:] for result in results(records)] == [result[1:] for result in expected]


def test_deletions_keep_their_place_and_skips_are_counted(write):
    events = [
        {"before": None, "after": {"id": 1, "desk": "city", "text": "oil"}, "op": "c"},
        {"before": None, "after": {"id": 2, "desk": "sport", "text": "goal"}, "op": "c"},
        {"before": None, "after": {"id": 1, "desk": "city", "text": "__debezium_unavailable_value"}, "op": "u"},
        {"before": {"id": 1}, "after": None, "op": "d"},
        {"before": None, "after": {"id": 3, "desk": "city", "text": "gas"}, "op": "c"},
    ]
    result = topicwire("label", write("changes.jsonl", events), "--filter", "desk!=sport")
    first, deletion, last = map(json.loads, result.stdout.splitlines())
    assert (first["id"], deletion, last["id"]) == ("1", {"id": "1", "deleted": True, "topics": []}, "3")
    assert last["model"]["articles"] == 2
    validate("assignment", [first, deletion, last])
    assert "took 2 articles and left out 1" in result.stderr
    assert "Passed over 1 updates" in result.stderr


def test_a_bad_line_is_reported_and_the_rest_go_on(tmp_path):
    path = tmp_path / "news.jsonl"
    path.write_text('{"text": "oil"}\n\n{"text": "cut\nprose\n{"\\u001b[2J": 1}\n{"text": "gas"}\n')
    result = topicwire("label", path, "--state", tmp_path / "state", check=False)
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == [f"{path}:1", f"{path}:6"]
    *warnings, summary = result.stderr.splitlines()
    assert [line.split(": ")[1] for line in warnings] == [f"{path}:3", f"{path}:4", f"{path}:5"]
    assert "\x1b" not in result.stderr
    assert (result.returncode, summary[:37]) == (1, "error: 3 of 5 lines could not be read")
    assert require_newest(Store(str(tmp_path / "state"))).operator.articles == 2


def test_a_pipe_is_answered_line_by_line():
    with subprocess.Popen([TOPICWIRE, "label", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for number in (1, 2):
            process.stdin.write(b"oil prices rose %d points\n" % number)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["model"]["articles"] == number


def test_nothing_is_saved_unless_every_record_was_written(articles, write, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [TOPICWIRE, "label", write("news.jsonl", articles), "--state", tmp_path / "state"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (result.returncode, "not saved" in result.stderr) == (1, True)
    assert list((tmp_path / "state").iterdir()) == []


def test_a_write_that_is_cut_short_is_noticed_without_buffering(articles, write, tmp_path):
    command = [TOPICWIRE, "label", write("news.jsonl", articles[:20])]
    options = {"env": os.environ | {"PYTHONUNBUFFERED": "1"}, "preexec_fn": allow_only_small_files}
    with (tmp_path / "labels.jsonl").open("w") as out:
        result = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True, **options)
    assert (result.returncode, "cannot write the records: File too large" in result.stderr) == (1, True)


def test_of_two_commands_saving_at_once_the_later_says_so(tmp_path):
    command = [TOPICWIRE, "label", "-", "--state", tmp_path]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1, text=True) as slow:
        print("oil", file=slow.stdin, flush=True)
        slow.stdout.readline()
        label("-", "--state", tmp_path, input="gas\ncoal\n")
        assert "another command saved" in slow.communicate()[1]
    assert require_newest(Store(str(tmp_path))).operator.articles == 2


def test_a_long_file_shows_a_progress_bar_on_a_terminal(articles, write, tmp_path):
    with (tmp_path / "out").open("w") as out:
        shown = on_terminal("label", write("news.jsonl", articles * 20), stdout=out)
    assert "Labelling" in shown
    assert len((tmp_path / "out").read_text().splitlines()) == 6000


def test_topics_and_export_describe_the_same_model(articles, write, tmp_path):
    state = tmp_path / "state"
    label(write("news.jsonl", articles), "--state", state, *EIGHT)
    topics = json.loads(topicwire("topics", "--state", state, "--json").stdout)
    shares = [topic["share"] for topic in topics]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1, abs=0.01)
    rows = topicwire("topics", "--state", state).stdout.splitlines()[1:]
    assert [row.split()[0] for row in rows] == [str(topic["id"]) for topic in topics]
    assert rows[0].endswith(" ".join(topics[0]["words"]))

    topicwire("export", tmp_path / "model.npz", "--state", state)
    with np.load(tmp_path / "model.npz") as model:
        assert model["topic_word"].shape == (8, len(model["words"]))
        assert model["topic_word"].sum(axis=1) == pytest.approx(np.ones(8), abs=1e-4)
        assert model["alpha"].shape == (8,)
        row = model["topic_word"][model["topic_ids"].tolist().index(topics[0]["id"])]
        assert model["words"][row.argmax()] in topics[0]["words"]


def test_records_topics_the_catalogue_and_the_report_agree_on_every_label(articles, write, tmp_path):
    state, page = tmp_path / "state", tmp_path / "report.html"
    *_, last = label(path := write("news.jsonl", articles), "--state", state)
    listed = {
        topic["id"]: topic["label"] for topic in json.loads(topicwire("topics", "--state", state, "--json").stdout)
    }
    records = [last, *label(path, "--state", state, "--frozen")]
    assert {(topic["id"], topic["label"]) for record in records for topic in record["topics"]} == listed.items()
    assert {entry.id: entry.label for entry in require_newest(Store(str(state))).operator.catalogue()} == listed
    topicwire("report", page, "--state", state)
    content = json.loads(re.search(r'type="application/json">(.*?)</script>', page.read_text())[1])
    assert {int(topic): text for topic, text, *_ in content["topics"]} == listed


def test_every_command_takes_a_model_with_no_topics_yet(articles, write, tmp_path):
    young, grown = tmp_path / "young", tmp_path / "grown"
    assert label("-", "--state", young, "--all-topics", input="oil prices\n")[0]["topics"] == []
    label(write("news.jsonl", articles), "--state", grown)
    assert "no topics yet" in topicwire("topics", "--state", young).stdout
    assert topicwire("topics", "--state", young, "--json").stdout == "[]\n"
    topicwire("export", tmp_path / "model.npz", "--state", young)
    with np.load(tmp_path / "model.npz") as model:
        assert (model["topic_word"].shape, model["topic_ids"].shape, model["alpha"].shape) == ((0, 2), (0,), (0,))
    topicwire("report", tmp_path / "report.html", "--state", young)

    assert json.loads(topicwire("map", young, grown, "--json").stdout)["topics"] == []
    assert {match["new"] for match in json.loads(topicwire("map", grown, young, "--json").stdout)["topics"]} == {None}
    assert "no topic 0" in error_line("edit", "name", 0, "Energy", "--state", young)
    topicwire("edit", "name", 0, "Energy", "--state", grown)
    assert "no counterpart" in topicwire("edit", "inherit", grown, "--state", young).stderr
    for edit in (("block", "oil"), ("resize", 5)):
        topicwire("edit", *edit, "--state", young)
    assert "Blocked words: 1." in topicwire("edit", "list", "--state", young).stdout


def test_an_export_that_fails_leaves_the_earlier_one(tmp_path):
    label("-", "--state", tmp_path / "state", input="oil prices\n")
    (tmp_path / "model.npz").write_text("earlier")
    line = error_line("export", "model.npz", "--state=state", cwd=tmp_path, preexec_fn=allow_only_small_files)
    assert "cannot write model.npz" in line
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.npz", "state"]
    assert (tmp_path / "model.npz").read_text() == "earlier"


def test_a_damaged_snapshot_stops_learning_but_not_reading(tmp_path):
    for _ in range(2):
        label("-", "--state", tmp_path, input="oil prices\n")
    older, newest = sorted(tmp_path.iterdir())
    newest.write_bytes(newest.read_bytes()[:-1])
    line = error_line("label", "-", "--state", tmp_path, input="gas\n")
    assert f"{newest.name} in {tmp_path} is damaged" in line
    assert f"delete it to go on from {older.name}" in line
    assert f"Using {older.name}" in topicwire("topics", "--state", tmp_path).stderr
    older.write_bytes(b"")
    assert "and so is every older one. Restore a backup" in error_line("topics", "--state", tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("label missing.jsonl", "missing.jsonl does not exist"),
        ("label table.csv", "has no text column"),
        ("label utf16.txt", "Save it as UTF-8"),
        ("label - --filter language", "is not one rule"),
        ("label cut.gz", "cut.gz cannot be read"),
        ("label garbled.gz", "garbled.gz cannot be read"),
        ("label - --frozen", "--frozen has no model"),
        ("label - --frozen --state nowhere", "holds no snapshot"),
        ("label - --state table.csv", "cannot write to --state table.csv"),
        ("label - --state ftp://host/x", "is not supported"),
        ("label - --num-topics 0", "num_topics"),
        ("label - --language klingon", "klingon"),
        ("label - --stop-words missing.txt", "--stop-words cannot be read"),
        ("topics --state nowhere", "holds no snapshot"),
    ],
)
def test_mistakes_get_one_line(tmp_path, arguments, cause):
    (tmp_path / "table.csv").write_text("id,copy\n1,oil\n")
    (tmp_path / "utf16.txt").write_text("oil\n", encoding="utf-16")
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"oil\n" * 100)[:-9])
    (tmp_path / "garbled.gz").write_bytes(gzip.compress(b"oil")[:10] + b"\xff" * 50)
    assert cause in error_line(*arguments.split(), cwd=tmp_path, input="")
    assert not (tmp_path / "nowhere").exists()


@pytest.mark.parametrize("scheme", ["s3", "gs", "az"])
def test_each_kind_of_bucket_is_tried_and_a_silent_one_is_named(scheme):
    endpoint = f"http://127.0.0.1:{free_port()}"
    account = {
        "gcs_base_url": endpoint,
        "disable_oauth": True,
        "client_email": "",
        "private_key": "",
        "private_key_id": "",
    }
    environment = os.environ | {
        "AWS_ENDPOINT_URL": endpoint,
        "GOOGLE_SERVICE_ACCOUNT_KEY": json.dumps(account),
        "AZURE_STORAGE_ENDPOINT": endpoint,
        "AZURE_STORAGE_ACCOUNT_NAME": "test",
        "AZURE_STORAGE_ACCOUNT_KEY": "dGVzdA==",
    }
    line = error_line("topics", "--state", f"{scheme}://bucket/prefix", env=environment)
    assert f"cannot list --state {scheme}://bucket/prefix" in line
    assert endpoint in line
    assert "Connection refused" in line


def test_only_an_articles_own_id_marks_a_revision(tmp_path):
    lines = [
        {"id": "a", "text": "oil prices rose"},
        {"id": "a", "text": "oil prices fell"},
        {"text": "gas output grew"},
    ]
    first = label("-", "--state", tmp_path, input="".join(json.dumps(line) + "\n" for line in lines))
    # Its id, made from the line number, is the same as the third article's.
    (last,) = label("-", "--state", tmp_path, input="\n\ncoal mines closed\n")
    assert last["id"] == first[2]["id"]
    assert [(record.get("repeat", False), record["model"]["articles"]) for record in (*first, last)] == [
        (False, 1),
        (True, 1),
        (False, 2),
        (False, 3),
    ]


@pytest.mark.parametrize(("options", "repeats"), [((), [2]), (("--id-field", "id"), [2, 3, 4])])
def test_row_numbers_in_json_mark_a_revision_only_within_their_file(articles, write, options, repeats):
    monday = write("a.jsonl", [articles[place] | {"id": number} for place, number in enumerate((1, 2, 1))])
    tuesday = write("b.json", [articles[3] | {"id": "1"}, articles[4] | {"id": "2"}])
    records = label(monday, tuesday, *options)
    assert [record["id"] for record in records] == ["1", "2", "1", "1", "2"]
    assert [place for place, record in enumerate(records) if record.get("repeat")] == repeats


def test_a_file_that_is_mostly_repeats_is_pointed_out(articles, write):
    path = write("news.jsonl", [article | {"id": "same"} for article in articles[:5]])
    assert "4 of 5 articles repeat a recent text or id" in topicwire("label", path).stderr
