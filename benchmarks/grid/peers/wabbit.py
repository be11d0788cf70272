"""Vowpal Wabbit's online LDA, with no more hash bits than the words need."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pylibvw  # type: ignore[import-not-found]
from vowpalwabbit import Workspace

from benchmarks.grid.peers.peer import Articles, Peer, Weights
from benchmarks.grid.task import Task

# The smallest minibatch that costs no perplexity. Smaller ones are a little faster, and larger ones slower.
MINIBATCH = 64
# A hundred times the default, which doubles its speed at the same perplexity.
EPSILON = 0.1
DEFAULT_RHO = 0.1


def new(task: Task) -> Peer:
    return OneByOne(task) if task.one_by_one else Batches(task)


def example(words: list[str]) -> str:
    # An example must have a feature, or a minibatch of such may go unanswered.
    return "| " + (" ".join([f"{word}:{count}" for word, count in Counter(words).items()]) or "0")


class _Wabbit(Peer):
    options: tuple[object, ...]
    workspace: Any

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.bits = task.input.words.bit_length()
        self.model = self.folder / "model.vw"
        self.frozen: tuple[object, ...] = ()

    def open(self, *more: object) -> Any:
        model = self.frozen or ("--lda", self.task.topics, "-b", self.bits)
        arguments = "--quiet", "--lda_D", self.task.input.articles, "--lda_epsilon", EPSILON, *self.options
        return Workspace(arg_list=list(map(str, (*arguments, *model, *more))))

    def freeze(self) -> None:
        self.workspace.save(self.model)
        self.frozen = "--testonly", "-i", self.model

    def topic_word(self) -> tuple[list[str], Weights]:
        """The file ends with a row for each hash value, and a word that is a number is its own hash."""
        self.workspace.save(self.model)
        row = np.dtype([("hash", "<u8"), ("weights", "<f4", self.task.topics)])
        rows = np.frombuffer(self.model.read_bytes()[-row.itemsize * 2**self.bits :], row)[: self.task.input.words]
        return list(map(str, rows["hash"])), rows["weights"].T + DEFAULT_RHO


class Batches(_Wabbit):
    """Through files, since the Python binding gives no predictions for a minibatch."""

    options = "--minibatch", MINIBATCH

    def prepare(self, articles: Articles) -> tuple[Path, int]:
        path = self.folder / "examples"
        # It drops a last minibatch that is not full.
        filler = ["| 0"] * (-len(articles) % MINIBATCH)
        path.write_text("\n".join([*map(example, articles), *filler, ""]), encoding="utf-8")
        return path, len(articles)

    def prepare_ids(self, articles: Articles) -> Path:
        cache = self.folder / "cache"
        arguments = "--quiet", "--lda", 1, "-b", self.bits, "-d", self.prepare(articles)[0], "-k", "--cache_file", cache
        Workspace(arg_list=list(map(str, arguments))).finish()
        return cache

    def learn(self, prepared: Path) -> None:
        self.workspace = self.open("-d", self.folder / "examples", "--cache_file", prepared)

    def process(self, prepared: tuple[Path, int]) -> Weights:
        (path, count), predictions = prepared, self.folder / "predictions"
        self.workspace = self.open("-d", path, "-p", predictions)
        return np.loadtxt(predictions, np.float32, max_rows=count, ndmin=2)

    def infer(self, articles: Articles) -> Weights:
        return self.process(self.prepare(articles))

    def start_up(self) -> None:
        """Its first and last minibatches each go through the whole table of weights."""
        self.open("-d", self.prepare([[]])[0])


class OneByOne(_Wabbit):
    """Below the `Workspace` wrapper, which refuses LDA's examples."""

    # With the default steps, each article would wipe out much of what came before.
    options = "--power_t", 0.7, "--initial_t", 256

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.workspace = self.open()

    def prepare(self, articles: Articles) -> list[str]:
        return list(map(example, articles))

    def learn(self, prepared: list[str]) -> None:
        self.process(prepared)

    def process(self, prepared: list[str]) -> Weights:
        weights = []
        for line in prepared:
            (parsed,) = self.workspace._parse(line)
            pylibvw.vw.learn(self.workspace, parsed)
            weights.append(parsed.get_scalars())
            self.workspace._finish_example(parsed)
        return np.array(weights)

    def freeze(self) -> None:
        super().freeze()
        self.workspace = self.open()

    def infer(self, articles: Articles) -> Weights:
        return self.process(self.prepare(articles))
