"""The results as Markdown, as JSON and as a plot."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.grid.bench import Figures
from benchmarks.grid.cells import BARE_LOOP
from benchmarks.grid.peers import PEERS, VOWPAL_WABBIT
from benchmarks.grid.results import GOALS, Result, checks, verdict
from benchmarks.grid.task import OURS

_HEADINGS = {
    "learn_rate": "`--role learn`, articles a second",
    "learn_cpu_us": "its µs of CPU an article",
    "label_rate": "`--role label`, articles a second",
    "label_cpu_us": "its µs of CPU an article",
    "p50_ms": "Median, ms",
    "p99_ms": "99th percentile, ms",
    "max_ms": "Longest, ms",
    "snapshots": "Snapshots meanwhile",
    "idle_percent": "Idle, % of a core",
    "restart_s": "Restart to first label, s",
    "words": "Words",
    "snapshot_mb": "MB",
    "copy_ms": "Copy, ms",
    "encode_ms": "Encode, ms",
    "restore_ms": "Restore, ms",
    "start_up_s": "Start-up, s",
    "further_s": "After start-up, s",
    "peak_mb": "Peak MB",
}
_LEGEND = """Articles a second, with held-out perplexity in brackets (lower is better). Each contender is
pinned to the same core. A percentage marks a peer that ran on only that much of the input, from its start.
One that stopped short had not reached our perplexity in the time it was given, so our lead is at least as shown."""


def markdown(results: Sequence[Result]) -> str:
    measured = [result for result in results if OURS in result.figures]
    groups: dict[str, list[Result]] = {}
    for result in measured:
        cell = result.cell
        is_headline = cell.goal == 1 or cell.peers == PEERS
        group = cell.job if cell.job == "run" or not cell.peers else "headline" if is_headline else "grid"
        groups.setdefault(group, []).append(result)
    tables = [_side_by_side(group) if group[0].cell.peers else _alone(group) for group in groups.values()]
    failures = {f"- {tool} did not run: {why}": 0 for result in results for tool, why in result.failures.items()}
    return "\n\n".join(filter(None, [_LEGEND, *tables, "\n".join(failures), "\n".join(_verdicts(results))]))


def write_json(results: Sequence[Result], conditions: dict[str, object], path: Path) -> None:
    cells = {
        result.cell.name: {"figures": result.figures, "failures": result.failures, "lead": result.lead}
        for result in results
        if result.figures or result.failures
    }
    targets = {goal: verdict(checks(goal, results)) for goal in GOALS}
    path.write_text(json.dumps({**conditions, "cells": cells, "targets": targets}, indent=1) + "\n")


def plot(results: Sequence[Result], path: Path) -> None:
    """Our lead over the fastest peer in each cell, against its target."""
    rows = [(result.cell, result.lead) for result in results if result.lead]
    if not rows:
        return
    figure = Figure(figsize=(7, 0.9 + 0.17 * len(rows)), layout="constrained")
    axes, names = figure.subplots(), [cell.name for cell, _ in rows]
    colours = ["#2b6cb0" if lead >= cell.times else "#dd8a3c" for cell, lead in rows]
    # On a logarithmic scale, bars start from parity.
    axes.barh(names, [lead - 1 for _, lead in rows], left=1, color=colours, height=0.7)
    axes.scatter([cell.times for cell, _ in rows], names, marker="|", color="black")
    for name, (_, lead) in zip(names, rows, strict=True):
        axes.annotate(f"{lead:.1f}", (1, name), (4, 0), ("axes fraction", "data"), "offset points", va="center", size=7)
    axes.set_xscale("log")
    axes.set_xticks([1, 3, 10, 30], ["1", "3", "10", "30"])
    axes.set_xlabel("Times the fastest peer's speed. The black mark is the target.", size=8)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(labelsize=7)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.savefig(path, dpi=130)


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _speed(figures: Figures | None) -> str:
    if not figures:
        return ""
    notes = [
        f" ({figures['perplexity']:.0f})" if "perplexity" in figures else "",
        f", {figures['cpu_us']:.0f} µs of CPU each" if "cpu_us" in figures else "",
        ", stopped short" if "stopped_short" in figures else "",
        f" on {min(figures['share'], 0.99):.0%}" if figures["share"] < 1 else "",
    ]
    return _number(figures["rate"]) + "".join(notes)


def _side_by_side(results: list[Result]) -> str:
    tools = list(dict.fromkeys(tool for result in results for tool in result.figures))
    second = BARE_LOOP if BARE_LOOP in tools else VOWPAL_WABBIT
    rows = [
        [
            result.cell.name,
            *(_speed(result.figures.get(tool)) for tool in tools),
            *map(_number, (result.times(second), result.lead, result.cell.times)),
        ]
        for result in results
    ]
    return _table([*tools, f"Times {second}", "Times the fastest peer", "Target"], rows)


def _alone(results: list[Result]) -> str:
    rows = [[result.cell.name, *map(_number, result.figures[OURS].values())] for result in results]
    return _table([_HEADINGS[name] for name in results[0].figures[OURS]], rows)


def _table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [["", *headings], ["---", *["---:"] * len(headings)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _verdicts(results: Sequence[Result]) -> Iterator[str]:
    for goal, wording in GOALS.items():
        found = checks(goal, results)
        met = sum(check.is_met is True for check in found)
        yield f"{goal}. {wording}: **{verdict(found)}** ({met} of {len(found)} checks met)."
        yield from (f"   - {check.subject}" for check in found if check.is_met is False)
