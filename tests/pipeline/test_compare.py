import json
import sys

import pytest

from tests.command import error_line, topicwire
from tests.operators.planted import plant
from topicwire.operators.batch.options import ALGORITHMS
from topicwire.pipeline.archive.comparing import compare_files
from topicwire.pipeline.archive.settings import ComparedModelSettings, CompareSettings
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.settings import FieldSettings

PLANTED = plant(4, 300, mixed=False)


@pytest.fixture
def labelled(write):
    """It starts with a wordless article and a repeat, which must not put the labels out of step."""
    pairs = [("the", 0), (PLANTED.texts[0], PLANTED.main_topics[0]), *zip(*PLANTED[:2], strict=True)]
    return write("a.jsonl", [{"text": text, "meta": {"desk": [f"desk {topic}"]}} for text, topic in pairs])


def compare(file, plot=None, **settings):
    model, chosen = ComparedModelSettings(num_topics=(4,)), CompareSettings(algorithms=("srem",), **settings)
    compare_files([str(file)], model, FieldSettings(), chosen, as_json=True, plot=plot)


def test_every_algorithm_as_json_and_as_a_plot(labelled, tmp_path):
    options = "--algorithms", "all", "--num-topics", "4, 30", "--sweeps", 30, "--label-field", "meta.desk"
    result = json.loads(topicwire("compare", labelled, *options, "--json", "--plot", tmp_path / "plot.svg").stdout)
    assert (result["articles"], result["labelled"], result["tokens"] + result["held_out"]) == (300, 300, 12_000)
    runs = {(run["algorithm"], run["num_topics"]): run for run in result["runs"]}
    assert list(runs) == [(name, count) for count in (4, 30) for name in ALGORITHMS]
    assert runs["refined", 4]["nmi"] > 0.95
    assert all(run["seconds"] > 0 and 30 < run["perplexity"] < 120 for run in runs.values())
    # Only cvb0 keeps 32 numbers for each token, and a run's peak is not that of the one before.
    assert runs["cvb0", 30]["peak_bytes"] > 128 * result["tokens"] > 4 * runs["gibbs", 30]["peak_bytes"]
    assert all(name in (tmp_path / "plot.svg").read_text() for name in (*ALGORITHMS, "NMI", "Coherence"))


def test_the_default_table_leaves_out_nmi_without_labels_and_reports_bad_lines(labelled):
    result = topicwire("compare", "-", input=labelled.read_text() + "{\n", check=False)
    _, _, headings, *rows, _, _ = (line.split() for line in result.stdout.splitlines())
    assert headings == ["algorithm", "topics", "perplexity", "coherence", "diversity", "seconds", "peak", "MB"]
    assert [row[:2] for row in rows] == [[n, t] for t in ("20", "100") for n in ("srem", "refined", "cvb0", "gibbs")]
    assert result.returncode == 1
    assert "1 of the lines could not be read" in result.stderr


def test_labels_are_found_without_being_named_and_several_count_as_none(write, tmp_path, capsysbinary):
    labels = [[int(topic)] * (1 + number % 2) for number, topic in enumerate(PLANTED.main_topics)]
    articles = [{"text": text, "labels": listed} for text, listed in zip(PLANTED.texts, labels, strict=True)]
    compare(write("a.jsonl", articles), tmp_path / "plot.png")
    result = json.loads(capsysbinary.readouterr().out)
    assert result["labelled"] == 150
    assert result["runs"][0]["nmi"] > 0.7
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_mistakes_are_named(labelled, write, tmp_path, monkeypatch):
    assert "max_words" in error_line("compare", labelled, "--num-topics", "5,10000", "--max-words", 200_000)
    assert "'lda' is not one of" in topicwire("compare", labelled, "--algorithms", "vb,lda", check=False).stderr
    with pytest.raises(UserError, match="--label-field desk does not hold"):
        compare(labelled, label_field="desk")
    with pytest.raises(UserError, match="too little text"):
        compare(write("b.jsonl", [{"text": "oil"}]))
    # The input is never opened, or its being empty would be the complaint.
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for plot, cause in (("a.txt", "no known format"), ("missing/a.png", "cannot write"), ("a.png", "needs matplotlib")):
        with pytest.raises(UserError, match=cause):
            compare(write("empty.jsonl", []), tmp_path / plot)
