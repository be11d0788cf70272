"""Charts of trials. matplotlib is optional, so it is imported only on use."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topicwire.operators.batch.options import ALGORITHMS
from topicwire.pipeline.archive.trials import Trial
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.output_file import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUFFIXES = ".png", ".svg", ".pdf"
_COLOURS = ["black", *(f"C{index}" for index in range(10))]
_MARKERS = "osD^v<>PXph"
_TITLES = {
    "perplexity": "Held-out perplexity (lower is better)",
    "coherence": "Coherence",
    "diversity": "Diversity",
    "nmi": "NMI",
    "seconds": "CPU seconds",
    "peak_bytes": "Peak bytes",
}


def check_ready(path: Path) -> None:
    """Fail now, rather than when there are results to lose."""
    if path.suffix.lower() not in _SUFFIXES:
        raise UserError(f"--plot {path} has no known format", f"End its name in one of {', '.join(_SUFFIXES)}.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise UserError(f"cannot write {path}", "Name a file in a folder that this user may write to.")
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise UserError("--plot needs matplotlib", "Install it, or topicwire with its `plot` extra.") from error


def panels(rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    from matplotlib.figure import Figure

    figure = Figure((3.6 * columns + 1.6, 3 * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def style(algorithm: str) -> dict[str, Any]:
    """An algorithm looks the same in every chart."""
    index = list(ALGORITHMS).index(algorithm)
    return {"label": algorithm, "color": _COLOURS[index], "marker": _MARKERS[index], "markersize": 4, "linewidth": 1.2}


def draw(axes: Axes, title: str, across: str, lines: Mapping[str, Iterable[tuple[float, float]]]) -> None:
    """A line through each algorithm's points."""
    for algorithm, points in lines.items():
        axes.plot(*zip(*sorted(points), strict=True), **style(algorithm))
    axes.set_title(title, fontsize=10)
    axes.set_xlabel(across)
    axes.grid(alpha=0.3)


def comparison(trials: Sequence[Trial]) -> Figure:
    """Each measure by the number of topics; or, if there is only one number, by algorithm."""
    measures = [measure for measure in _TITLES if getattr(trials[0], measure) is not None]
    figure, all_axes = panels(2, 3)
    counts = sorted({trial.num_topics for trial in trials})
    for axes, measure in zip(all_axes, measures, strict=False):
        lines: dict[str, list[tuple[float, float]]] = {}
        for place, trial in enumerate(trials):
            point = trial.num_topics if len(counts) > 1 else place, getattr(trial, measure)
            lines.setdefault(trial.algorithm, []).append(point)
        draw(axes, _TITLES[measure], "topics" if len(counts) > 1 else f"{counts[0]:,} topics", lines)
        axes.set_xticks(counts if len(counts) > 1 else [])
        if measure in ("seconds", "peak_bytes"):
            axes.set_yscale("log")
    for axes in all_axes[len(measures) :]:
        axes.remove()
    return figure


def save(figure: Figure, path: Path) -> None:
    entries = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    figure.legend(
        handles=[entries[name] for name in ALGORITHMS if name in entries], loc="outside right upper", frameon=False
    )
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:], dpi=90)
