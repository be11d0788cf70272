"""Measures the cells that need no Kafka. Each contender runs in a process of its own."""

import json
import sys
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.grid import timing
from benchmarks.grid.cells import Cell
from benchmarks.grid.inputs import Inputs, Source
from benchmarks.grid.scoring import HeldOut
from benchmarks.grid.task import OURS, Input, Task

Figures = dict[str, float]
TOPICWIRE = Path(sys.executable).with_name("topicwire")
PEER_SECONDS = 3
# From a longer file, a peer's script gets this much. Its start-up is by then a small part of its time.
PEER_BYTES = 40_000_000
# Articles times topics, which is what scoring costs.
MAX_SCORED = 2_000_000


class Bench:
    def __init__(self, inputs: Inputs, folder: Path, peers_python: str, clock: str, scale: float) -> None:
        self.inputs, self.folder, self.scale = inputs, folder, scale
        self._peers_python, self._clock = peers_python, clock
        self.output = folder / "output"
        self._splits: dict[tuple[Source, int], tuple[HeldOut, Input]] = {}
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

    def perplexity(self, cell: Cell, tool: str) -> float:
        """Of a model that is learned apart from the timed runs, with the same settings."""
        source, limit = cell.source.scored_as, MAX_SCORED // cell.topics
        texts_key = source, min(limit, self.inputs[source].articles)
        if texts_key not in self._splits:
            split = HeldOut(self.inputs[source].texts()[:limit])
            train = self.inputs.write(f"training part of {source}, {limit}", split.texts, ())
            self._splits[texts_key] = split, replace(train, words=len(split.columns))
        split, train = self._splits[texts_key]
        task = replace(self.task(cell, tool), job="topics", input=train)
        if task not in self._perplexities:
            self._trial(task)
            with np.load(self.folder / "topics.npz") as model:
                self._perplexities[task] = split.perplexity(model["words"].tolist(), model["topic_word"])
        return self._perplexities[task]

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
            return costs.cpu if task.clock == "cpu" else costs.wall

        return timing.best(once, task.patience), max(peaks)
