"""Measures the cells that need no Kafka. Each contender runs in a process of its own."""

import json
import sys
import tempfile
from pathlib import Path

from msgspec.structs import replace

from benchmarks.grid import timing
from benchmarks.grid.cells import Cell
from benchmarks.grid.inputs import Inputs, Source
from benchmarks.grid.peers import VOWPAL_WABBIT
from benchmarks.grid.scoring import HeldOut
from benchmarks.grid.task import OURS, Input, Task

Figures = dict[str, float]
TOPICWIRE = Path(sys.executable).with_name("topicwire")
PEER_SECONDS = 2
# How many times our `fit`'s time a peer gets to reach its perplexity.
FIT_PATIENCE = 3
# From a longer file, a peer's script gets this much. Its start-up is by then a small part of its time.
PEER_BYTES = 30_000_000
# Articles times topics, which is what scoring costs.
MAX_SCORED = 2_000_000


class Bench:
    def __init__(self, inputs: Inputs, folder: Path, peers_python: str, clock: str, scale: float) -> None:
        self.inputs, self.folder, self.scale = inputs, folder, scale
        self._peers_python, self._clock = peers_python, clock
        self.output = folder / "output"
        self._splits: dict[tuple[Source, int], tuple[HeldOut, Input]] = {}
        self._our_fits: dict[Cell, tuple[float, float]] = {}
        self._perplexities: dict[Task, float] = {}

    def task(self, cell: Cell, tool: str) -> Task:
        source, patience = self.inputs[cell.source], PEER_SECONDS * self.scale
        return Task(tool, cell.job, source, cell.topics, cell.one_by_one, self._clock, patience, str(self.folder))

    def command(self, module: str, task: Task, *more: str) -> list[str]:
        python = sys.executable if task.tool == OURS else self._peers_python
        return [python, "-m", f"{__package__}.{module}", task.argument(), *more]

    def in_process(self, cell: Cell, tool: str) -> Figures:
        return self._trial(self.task(cell, tool))

    def label(self, cell: Cell, tool: str) -> Figures:
        """The whole command, start-up included."""
        task = self.task(cell, tool)
        share = 1 if tool == OURS else min(1, PEER_BYTES / Path(task.input.path).stat().st_size)
        articles = int(task.input.articles * share)
        taken, _ = self._label(replace(task, input=replace(task.input, articles=articles)))
        return {"rate": articles / taken, "articles": articles, "share": share}

    def scaling(self, cell: Cell, tool: str) -> Figures:
        """`label`, without the time that it takes for one article."""
        start_up, _ = self._label(self.task(cell._replace(source=cell.source._replace(form="first article")), tool))
        taken, megabytes = self._label(self.task(cell, tool))
        return {"start_up_s": start_up, "further_s": taken - start_up, "peak_mb": megabytes}

    def fit(self, cell: Cell, tool: str) -> Figures:
        """The whole command, against the time that the peer needs to reach its perplexity, if it gets there."""
        split, task = self._training(cell, tool)
        if tool == OURS:
            if not self._our_fits:
                # Its kernels may not have been compiled yet.
                self._fit(replace(task, input=self.inputs.write(split.texts[:100], ())))
            taken, model = self._fit(task)
            perplexity = split.perplexity(model)
            self._our_fits[cell] = taken, perplexity
            return {"rate": task.input.articles / taken, "share": 1, "perplexity": perplexity}
        if cell not in self._our_fits:
            raise timing.CommandError("there is no perplexity to reach")
        our_time, to_reach = self._our_fits[cell]
        checkpoints = self._trial(replace(task, patience=FIT_PATIENCE * our_time))
        for name, taken in checkpoints.items():
            perplexity = split.perplexity(self.folder / name)
            figures = {"rate": task.input.articles / taken, "share": 1, "perplexity": perplexity}
            if perplexity <= to_reach:
                return figures
        return figures | {"stopped_short": True}

    def perplexity(self, cell: Cell, tool: str) -> float:
        """Of a model that is learned apart from the timed runs, with the same settings."""
        split, task = self._training(cell, tool)
        # Only Vowpal Wabbit's model depends on how the articles are batched.
        task = replace(task, job="topics", one_by_one=task.one_by_one and tool == VOWPAL_WABBIT)
        if task not in self._perplexities:
            (name,) = self._trial(task)
            self._perplexities[task] = split.perplexity(self.folder / name)
        return self._perplexities[task]

    def _training(self, cell: Cell, tool: str) -> tuple[HeldOut, Task]:
        source = cell.source.scored_as
        count = min(MAX_SCORED // cell.topics, self.inputs[source].articles)
        if (source, count) not in self._splits:
            split = HeldOut(self.inputs[source].texts()[:count])
            self._splits[source, count] = split, self.inputs.write(split.texts, ())
        split, training = self._splits[source, count]
        return split, replace(self.task(cell, tool), input=training)

    def _fit(self, task: Task) -> tuple[float, Path]:
        state, model = f"--state={tempfile.mkdtemp(dir=self.folder)}", self.folder / "fitted.npz"
        command = [TOPICWIRE, "fit", task.input.path, state, f"--num-topics={task.topics}", "--stop-words=none"]
        costs = timing.run(command, self.output)
        timing.run([TOPICWIRE, "export", model, state], self.output)
        return getattr(costs, task.clock), model

    def _trial(self, task: Task) -> Figures:
        timing.run(self.command("trial", task), self.output)
        figures: Figures = json.loads(self.output.read_bytes().splitlines()[-1])
        return figures

    def _label(self, task: Task) -> tuple[float, float]:
        """The best time, and the peak memory."""
        ours = [str(TOPICWIRE), "label", task.input.path, f"--num-topics={task.topics}"]
        command = ours if task.tool == OURS else self.command("peer_script", task)
        peaks = []

        def once() -> float:
            costs = timing.run(command, self.output)
            if (records := self.output.read_bytes().count(b"\n")) != task.input.articles:
                raise timing.CommandError(f"it wrote {records} records for {task.input.articles} articles")
            peaks.append(costs.megabytes)
            return float(getattr(costs, task.clock))

        return timing.best(once, task.patience), max(peaks)
