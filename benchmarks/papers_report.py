"""The tables and plots of `benchmarks.papers`. Figures are means over the seeds, but curves by sweep have one seed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from benchmarks.tables import print_header, print_row
from topicwire.pipeline.archive import plots
from topicwire.pipeline.archive.trials import Trial

BATCH = "vb", "cvb", "cvb0", "irem"
BY_SWEEP = 100, 300
GROUP_SAMPLERS = "olda", "incremental-gibbs", "particle-filter", "gibbs"
SUBSETS = {
    "different": ("alt.atheism", "rec.sport.baseball", "sci.space"),
    "related": ("talk.politics.guns", "talk.politics.mideast", "talk.politics.misc"),
    "similar": ("comp.graphics", "comp.os.ms-windows.misc", "comp.windows.x"),
    "twenty": (),
}


class Result(msgspec.Struct):
    data: str
    seed: int
    given: dict[str, Any]
    trial: Trial
    by_sweep: dict[int, float]


def report(results: list[Result], images: Path) -> None:
    images.mkdir(parents=True, exist_ok=True)
    if news := grouped((result for result in results if result.data not in SUBSETS), lambda result: result.data):
        for data, runs in news.items():
            print_table(f"{data}: perplexity", runs, topic_count, lambda trial: trial.perplexity, ",.0f")
            print_table(f"{data}: CPU seconds", runs, topic_count, lambda trial: trial.seconds, ".3g")
            print_table(f"{data}: peak MB", runs, topic_count, lambda trial: trial.peak_bytes / 1e6, ",.0f")
        plot_news(news, images / "papers-sato.png")
    if groups := [result for result in results if result.data in SUBSETS]:
        print_table("20 Newsgroups: NMI", groups, lambda result: result.data, lambda trial: trial.nmi or 0, ".2f")
        plot_groups(groups, images / "papers-canini.png")


def grouped[Key: Hashable](results: Iterable[Result], key: Callable[[Result], Key]) -> dict[Key, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return groups


def topic_count(result: Result) -> str:
    return f"T={result.trial.num_topics}"


def row_name(result: Result) -> str:
    sweeps = result.given.get("article_sweeps")
    return result.trial.algorithm + (f", l={sweeps}" if sweeps else "")


def print_table(
    title: str, results: list[Result], column: Callable[[Result], str], measure: Callable[[Trial], float], form: str
) -> None:
    """Each cell has the mean and, where there are several seeds, half their range."""
    columns = list(grouped(results, column))
    print()
    print_header(title, *columns)
    for name, row in grouped(results, row_name).items():
        cells = []
        for heading in columns:
            values = [measure(result.trial) for result in row if column(result) == heading]
            spread = f" ± {(max(values) - min(values)) / 2:{form}}" if len(values) > 1 else ""
            cells.append(f"{fmean(values):{form}}{spread}")
        print_row(name, *cells)


def plot_news(news: dict[str, list[Result]], path: Path) -> None:
    figure, panels = plots.panels(len(news), 1 + len(BY_SWEEP))
    for data, results in news.items():
        shown = [result for result in results if result.given.get("article_sweeps", 5) == 5]
        cells = grouped(shown, lambda result: (result.trial.algorithm, result.trial.num_topics))
        means = {cell: fmean(result.trial.perplexity for result in seeds) for cell, seeds in cells.items()}
        by_topics = defaultdict(list)
        for (name, count), mean in means.items():
            by_topics[name].append((count, mean))
        plots.draw(panels.pop(0), f"{data}: perplexity", "topics", by_topics)
        for count in BY_SWEEP:
            axes, curves = panels.pop(0), {name: cells.get((name, count), []) for name in BATCH}
            by_sweep = {name: run.by_sweep.items() for name, seeds in curves.items() for run in seeds if run.by_sweep}
            plots.draw(axes, f"{data}: perplexity at {count} topics", "sweeps", by_sweep)
            for name in ("srem-paper", "particle-filter") if by_sweep else ():
                axes.axhline(means[name, count], color=plots.style(name)["color"], linestyle="--", linewidth=1)
    plots.save(figure, path)


def plot_groups(results: list[Result], path: Path) -> None:
    """A mark for every seed."""
    figure, [axes] = plots.panels(1, 1)
    figure.set_figwidth(7)
    for place, (name, runs) in enumerate(grouped(results, row_name).items()):
        across = [list(SUBSETS).index(result.data) + 0.15 * (place - 1.5) for result in runs]
        axes.plot(across, [result.trial.nmi or 0 for result in runs], **plots.style(name), linestyle="")
    axes.set_xticks(range(len(SUBSETS)), list(SUBSETS))
    axes.set_title("NMI on subsets of 20 Newsgroups", fontsize=10)
    axes.grid(alpha=0.3, axis="y")
    plots.save(figure, path)
