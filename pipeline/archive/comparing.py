"""`topicwire compare`: algorithms and topic counts side by side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from topicwire.operators.batch.corpus import Size
from topicwire.operators.batch.evaluation import NO_LABEL, Split, hold_out
from topicwire.operators.batch.options import ALGORITHMS, FitOptions
from topicwire.pipeline.archive import plots
from topicwire.pipeline.archive.fitting import articles_of, warn_of_unused
from topicwire.pipeline.archive.intake import take_in
from topicwire.pipeline.archive.memory import require_memory
from topicwire.pipeline.archive.progress import progress
from topicwire.pipeline.archive.settings import ComparedModelSettings, CompareSettings
from topicwire.pipeline.archive.trials import Trial, run_trial
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.printing import print_json, print_table, table
from topicwire.pipeline.progress_bar import Show
from topicwire.pipeline.reading.articles import Article
from topicwire.pipeline.reading.files import FileReader
from topicwire.pipeline.reading.paths import value_at
from topicwire.pipeline.settings import FieldSettings, ModelSettings
from topicwire.pipeline.state import new_state

_LABEL_FIELDS = "labels", "label", "category"
_SCORING_TABLES = 3
_HEADINGS = "algorithm", "topics", "perplexity", "coherence", "diversity", "NMI", "seconds", "peak MB"


def compare_files(
    files: Sequence[str],
    model: ComparedModelSettings,
    fields: FieldSettings,
    settings: CompareSettings,
    *,
    as_json: bool,
    plot: Path | None,
) -> None:
    reader = FileReader(files, fields)
    if plot:
        plots.check_ready(plot)
    warn_of_unused(settings, settings.names)
    # The largest model is the one that the options might not allow.
    largest: dict[str, Any] = asdict(model) | {"num_topics": max(model.num_topics)}
    state = new_state(ModelSettings(**largest))
    seed, given = state.operator.options.seed, settings.given() | {"half_life": state.operator.options.half_life}
    runs = [
        (name, ALGORITHMS[name].options(count, seed, **given)) for count in model.num_topics for name in settings.names
    ]

    def check(size: Size) -> None:
        for name, options in runs:
            require_memory(name, size, options, other_tables=_SCORING_TABLES)

    categories = _Categories(settings.label_field)
    with progress() as show:
        corpus, positions = take_in(categories.noting(articles_of(reader)), state, check, show)
        del state
        split = hold_out(corpus, np.array(categories.numbers, np.int64)[positions], seed)
        _check_split(split, settings.label_field)
        trials = [_run(number, runs, split, show) for number in range(len(runs))]
    _print(trials, split, as_json=as_json)
    if plot:
        plots.save(plots.comparison(trials), plot)
    if reader.failed:
        raise UserError(f"{reader.failed:,} of the lines could not be read", "The results are for the others.")


class _Categories:
    """Numbers the articles' categories. An article with none, or with several, gets NO_LABEL."""

    def __init__(self, field: str | None) -> None:
        self._paths = (field,) if field else _LABEL_FIELDS
        self._known: dict[str, int] = {}
        self.numbers: list[int] = []

    def noting(self, articles: Iterable[Article]) -> Iterator[Article]:
        for article in articles:
            values = (value_at(article.original, path) for path in self._paths)
            label = next((value for value in values if value is not None), None)
            label = label[0] if isinstance(label, list) and len(label) == 1 else label
            is_one = isinstance(label, str | int | float) and label != ""
            self.numbers.append(self._known.setdefault(str(label), len(self._known)) if is_one else NO_LABEL)
            yield article


def _check_split(split: Split, label_field: str | None) -> None:
    if not len(split.held_out.words):
        raise UserError("there is too little text to hold any of it out", "Give more articles.")
    if label_field and len(set(split.labels.tolist()) - {NO_LABEL}) < 2:
        raise UserError(
            f"--label-field {label_field} does not hold two different categories",
            "Name a field that has one string or number for each article.",
        )


def _run(number: int, runs: Sequence[tuple[str, FitOptions]], split: Split, show: Show) -> Trial:
    name, options = runs[number]
    activity = f"Run {number + 1} of {len(runs)}: {name}, {options.num_topics:,} topics"
    return run_trial(name, options, split, lambda _, share: show(activity, share))


def _print(trials: Sequence[Trial], split: Split, *, as_json: bool) -> None:
    size, held_out = split.training.size, int(split.held_out.counts.sum())
    labelled = int(np.count_nonzero(split.labels != NO_LABEL))
    if as_json:
        facts = {"articles": size.articles, "labelled": labelled, "words": size.words, "tokens": size.tokens}
        print_json(facts | {"held_out": held_out, "runs": trials})
        return
    print(
        f"{size.articles:,} articles and {size.words:,} words; {size.tokens:,} tokens learned, {held_out:,} held out.\n"
    )
    shown = [column for column, heading in enumerate(_HEADINGS) if heading != "NMI" or trials[0].nmi is not None]
    rows = [[_cells(trial)[column] for column in shown] for trial in trials]
    content = table([_HEADINGS[column] for column in shown], rows)
    for column in content.columns[1:]:
        column.justify = "right"
    print_table(content)
    print("\nLower perplexity is better. For the other scores, higher is.")


def _cells(trial: Trial) -> tuple[str, ...]:
    scores = f"{trial.perplexity:,.0f}", f"{trial.coherence:.3f}", f"{trial.diversity:.2f}", f"{trial.nmi or 0:.3f}"
    return trial.algorithm, f"{trial.num_topics:,}", *scores, f"{trial.seconds:.2f}", f"{trial.peak_bytes / 1e6:,.0f}"
