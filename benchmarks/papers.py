"""Reruns the experiments of Sato et al. (2010) and Canini et al. (2009), and prints tables and draws plots.

Every run is scored as by `topicwire compare`, and added to the results file at once, so the command can be stopped and
started again. Needs the `plot` extra.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from benchmarks.corpus import Corpus, corpus_and_count, split_of
from benchmarks.papers_report import BATCH, BY_SWEEP, GROUP_SAMPLERS, SUBSETS, Result, report
from topicwire.operators.batch.evaluation import Split, score, smoothed
from topicwire.operators.batch.interface import Algorithm
from topicwire.operators.batch.options import ALGORITHMS
from topicwire.pipeline.archive.trials import run_trial

NEWS_ARTICLES = 10_000
SCORED_SWEEPS = 5, 10, 20, 30, 40, 60, 80
ARTICLES_OF_EACH_GROUP = 100


class Run(NamedTuple):
    data: str
    algorithm: str
    num_topics: int
    seed: int
    given: dict[str, Any]


def sato_runs(data: str, topic_counts: list[int], seed: int) -> Iterator[Run]:
    for count in topic_counts:
        for name in (*BATCH, "srem", "refined"):
            yield Run(data, name, count, seed, {})
        for sweeps in (3, 4, 5):
            yield Run(data, "srem-paper", count, seed, {"article_sweeps": sweeps})
        yield Run(data, "particle-filter", count, seed, {"alpha": 50 / count})


def canini_runs(seed: int) -> Iterator[Run]:
    for subset, groups in SUBSETS.items():
        for name in GROUP_SAMPLERS:
            yield Run(subset, name, len(groups) or 20, seed, {"word_prior": 0.1, "sweeps": 200})


def subset_of(newsgroups: Corpus, groups: tuple[str, ...]) -> Split:
    """All articles of these groups; or, if none is named, the first few of every group."""
    rows, seen = [], Counter[str]()
    for row, (group, *_) in enumerate(newsgroups.categories):
        seen[group] += 1
        if group in groups or (not groups and seen[group] <= ARTICLES_OF_EACH_GROUP):
            rows.append(row)
    return split_of(newsgroups, rows)


def perform(run: Run, split: Split) -> Result:
    options = ALGORITHMS[run.algorithm].options(run.num_topics, run.seed, **run.given)
    curve: dict[int, float] = {}

    def note(algorithm: Algorithm, share: float) -> None:
        sweep = round(share * options.sweeps)
        if run.algorithm in BATCH and run.num_topics in BY_SWEEP and sweep in SCORED_SWEEPS and not run.seed:
            curve[sweep] = score(split, smoothed(algorithm.fitted(), len(split.labels))).perplexity

    trial = run_trial(run.algorithm, options, split, note)
    return Result(run.data, run.seed, run.given, trial, curve | {options.sweeps: trial.perplexity} if curve else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    with_seeds: dict[str, Any] = {"type": corpus_and_count, "metavar": "CORPUS:SEEDS"}
    parser.add_argument("news", nargs="*", **with_seeds, help=f"for Sato et al.; {NEWS_ARTICLES:,} articles are used")
    parser.add_argument("--newsgroups", **with_seeds, help="20 Newsgroups, for Canini et al.")
    parser.add_argument("--topics", type=int, nargs="+", default=[50, 100, 300])
    parser.add_argument("--results", type=Path, required=True, help="a JSON Lines file of the runs done so far")
    parser.add_argument("--images", type=Path, default=Path("docs/images"))
    arguments = parser.parse_args()

    runs: list[Run] = []
    splits: dict[str, Split] = {}
    for corpus, seeds in arguments.news:
        splits[corpus.name] = split_of(corpus, range(min(len(corpus.texts), NEWS_ARTICLES)))
        runs += [run for seed in range(seeds) for run in sato_runs(corpus.name, arguments.topics, seed)]
    if arguments.newsgroups:
        corpus, seeds = arguments.newsgroups
        splits |= {subset: subset_of(corpus, groups) for subset, groups in SUBSETS.items()}
        runs += [run for seed in range(seeds) for run in canini_runs(seed)]

    arguments.results.touch()
    results = msgspec.json.Decoder(Result).decode_lines(arguments.results.read_bytes())
    done = [Run(item.data, item.trial.algorithm, item.trial.num_topics, item.seed, item.given) for item in results]
    for run in sorted((run for run in runs if run not in done), key=lambda run: run.seed):
        results.append(perform(run, splits[run.data]))
        done.append(run)
        with arguments.results.open("ab") as file:
            file.write(msgspec.json.encode(results[-1]) + b"\n")
    report([result for result, run in zip(results, done, strict=True) if run in runs], arguments.images)


if __name__ == "__main__":
    main()
