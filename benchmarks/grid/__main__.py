"""topicwire beside its peers, through every interface. Needs the `bench` extra, and runs on Linux.

The first two corpora are the headline ones, and other inputs are derived from the first. It prints Markdown, and
writes results.md, results.json and speed.png. Kafka cells use KAFKA_TEST_BROKERS, or start a broker of their own.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from benchmarks.corpus import read_corpus
from benchmarks.grid import report, timing
from benchmarks.grid.bench import Bench, Figures
from benchmarks.grid.cells import BARE_LOOP, QUIX, Cell, grid
from benchmarks.grid.inputs import Inputs
from benchmarks.grid.kafka_bench import KafkaBench
from benchmarks.grid.peers import VOWPAL_WABBIT
from benchmarks.grid.results import Result
from benchmarks.grid.task import OURS
from topicwire.operators.compilation import compile_kernels


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("corpora", nargs="+", type=Path, metavar="CORPUS")
    add("--only", default="", metavar="PATTERN", help="a regular expression for the names of the cells to measure")
    add("--out", type=Path, default=Path("build/bench"), metavar="DIR")
    add("--peers", default=sys.executable, metavar="PYTHON", help="of an environment that has grid/peers.txt installed")
    add("--no-peers", action="store_true", help="measure topicwire alone")
    add("--no-perplexity", action="store_true")
    add("--clock", choices=timing.CLOCKS, default="wall", help="cpu is the steadier on a busy machine")
    add("--scale", type=float, default=1, help="shrink every input to this share of its size")
    return parser.parse_args()


def measure(result: Result, tool: str, bench: Bench, kafka: Callable[[], KafkaBench], *, scored: bool) -> None:
    cell = result.cell
    jobs: dict[str, Callable[[Cell, str], Figures]] = {"label": bench.label, "fit": bench.fit, "scaling": bench.scaling}
    if cell.job in ("run", "roles", "latency"):
        jobs[cell.job] = getattr(kafka(), cell.job)
    try:
        figures = jobs.get(cell.job, bench.in_process)(cell, tool)
        if scored and cell.peers and tool != BARE_LOOP and "perplexity" not in figures:
            learner = (cell._replace(one_by_one=True), VOWPAL_WABBIT) if tool == QUIX else (cell, tool)
            figures["perplexity"] = bench.perplexity(*learner)
        result.figures[tool] = figures
    except timing.CommandError as error:
        result.failures[tool] = str(error)


def main() -> None:
    arguments, started = parse_arguments(), time.monotonic()
    corpora = list(map(read_corpus, arguments.corpora))
    results = list(map(Result, grid([corpus.name for corpus in corpora])))
    chosen = [result for result in results if re.search(arguments.only, result.cell.name)]
    if not chosen:
        sys.exit("\n".join(["--only matches none of the cells:", *(result.cell.name for result in results)]))
    arguments.out.mkdir(parents=True, exist_ok=True)
    compile_kernels()
    # After Ctrl-C, what has been measured is still reported.
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        inputs = Inputs(corpora, arguments.scale, folder)
        bench = Bench(inputs, folder, arguments.peers, arguments.clock, arguments.scale)

        @cache
        def kafka() -> KafkaBench:
            # By name, since the tests have no annotations for mypy to follow.
            broker = import_module("tests.servers.kafka").shared_kafka(folder / "kafka")
            return KafkaBench(bench, stack.enter_context(broker))

        # What this process starts, a broker included, keeps off the contenders' core if there is another.
        os.sched_setaffinity(0, os.sched_getaffinity(0) - {timing.CORE} or {timing.CORE})
        for result in chosen:
            print(f"{time.monotonic() - started:4.0f} s  {result.cell.name}", file=sys.stderr)
            for tool in [OURS] if arguments.no_peers else result.cell.tools:
                measure(result, tool, bench, kafka, scored=not arguments.no_perplexity)
    durations = {"seconds": round(time.monotonic() - started), "cpu_seconds": round(sum(os.times()[:4]))}
    conditions = {"clock": arguments.clock, "scale": arguments.scale, **durations}
    report.write_json(results, conditions, arguments.out / "results.json")
    report.plot(results, arguments.out / "speed.png")
    tables = report.markdown(results)
    (arguments.out / "results.md").write_text(tables + "\n")
    print(tables)
    if any(OURS in result.failures for result in results):
        sys.exit(1)


if __name__ == "__main__":
    main()
