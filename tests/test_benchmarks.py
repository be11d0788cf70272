"""The harness behind `make bench`, on a toy corpus and with no peer."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

if sys.platform != "linux":
    pytest.skip("the harness pins processes to a core as Linux does it", allow_module_level=True)

from benchmarks.grid.cells import BARE_LOOP, grid
from benchmarks.grid.inputs import generated, stream
from benchmarks.grid.peers import BIGARTM, TOMOTOPY
from benchmarks.grid.results import Result, checks, verdict
from benchmarks.grid.task import OURS
from topicwire.operators import TopicOperator


def verdict_of(goal, measured):
    """With `measured(cell)` as the figures of every cell of the grid."""
    return verdict(checks(goal, [Result(cell, measured(cell)) for cell in grid(["wire"])]))


def rates(ours, peer=1, ceiling=1):
    def measured(cell):
        return {tool: {"rate": {OURS: ours, BARE_LOOP: ceiling}.get(tool, peer)} for tool in cell.tools}

    return measured


def test_a_run_whose_peers_fail_reports_our_figures_and_claims_no_target(tmp_path):
    corpus = tmp_path / "toy.jsonl"
    corpus.write_text("".join(json.dumps({"text": text}) + "\n" for text in generated(500, 1000)))
    options = ["--only", "^process: toy wire stories$", "--peers", "/bin/false", "--out", tmp_path]
    command = [sys.executable, "-m", "benchmarks.grid", corpus, *options]
    printed = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=True).stdout
    results = json.loads((tmp_path / "results.json").read_text())
    (cell,) = results["cells"].values()
    assert cell["figures"][OURS]["articles"] == 1000
    assert 10 < cell["figures"][OURS]["perplexity"] < 500
    assert "gensim did not run" in printed
    assert set(results["targets"].values()) == {"not fully measured"}


def test_a_longer_stream_has_no_repeats():
    assignments = TopicOperator(2).process(stream(generated(500, 30), 600))
    assert len(assignments) == 600
    assert not any(assignment.repeat for assignment in assignments)


def test_speed_targets_follow_the_fastest_peer():
    assert verdict_of(1, rates(30)) == "met"
    assert verdict_of(1, rates(29)) == "missed"
    assert verdict_of(3, rates(3)) == "met"
    assert verdict_of(3, lambda cell: rates(3)(cell) | {cell.tools[-1]: {"rate": 1.1}}) == "missed"


@pytest.mark.parametrize(("missing", "expected"), [(TOMOTOPY, "not fully measured"), (BIGARTM, "met")])
def test_a_target_is_not_met_in_the_absence_of_a_fast_peer(missing, expected):
    assert (
        verdict_of(1, lambda cell: {tool: rate for tool, rate in rates(30)(cell).items() if tool != missing})
        == expected
    )


@pytest.mark.parametrize(("ours", "ceiling", "expected"), [(6, 100, "met"), (5, 7, "met"), (5, 8, "missed")])
def test_kafka_to_kafka_may_beat_the_peer_or_near_the_ceiling(ours, ceiling, expected):
    assert verdict_of(2, rates(ours, ceiling=ceiling)) == expected


@pytest.mark.parametrize(
    ("change", "expected"), [({}, "met"), ({"p99_ms": 251}, "missed"), ({"snapshots": 0}, "not fully measured")]
)
def test_latency_counts_only_with_snapshots(change, expected):
    figures = {"p99_ms": 100, "idle_percent": 1, "restart_s": 3, "snapshots": 4} | change
    assert verdict_of(4, lambda _: {OURS: figures}) == expected


@pytest.mark.parametrize(
    ("seconds", "megabytes", "expected"), [(10, 150, "met"), (13, 150, "missed"), (10, 300, "missed")]
)
def test_growth_is_judged_against_the_usual_size(seconds, megabytes, expected):
    def measured(cell):
        is_usual = cell.name == "scaling: wire wire stories"
        return {OURS: {"further_s": 1 if is_usual else seconds, "peak_mb": 100 if is_usual else megabytes}}

    assert verdict_of(5, measured) == expected
