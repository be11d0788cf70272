"""What the peers share: the steps that an adapter supplies, the tokenizer, and the records."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.grid.task import Input, Task

Articles = Sequence[list[str]]
Weights = NDArray[np.floating]
MIN_WEIGHT = 0.05


class Peer(ABC):
    """Weights are articles by topics, and need not sum to one."""

    def __init__(self, task: Task) -> None:
        self.task, self.folder = task, Path(task.folder)

    @abstractmethod
    def prepare(self, articles: Articles) -> Any:
        """Articles to learn from, in the library's own form."""

    def prepare_ids(self, articles: Articles) -> Any:
        """The same for words that are numbers, in whatever form is the quickest to learn from."""
        return self.prepare(articles)

    @abstractmethod
    def learn(self, prepared: Any) -> None: ...

    @abstractmethod
    def process(self, prepared: Any) -> Weights:
        """Learn and label."""

    def freeze(self) -> None:  # noqa: B027
        """Get ready for `infer`."""

    @abstractmethod
    def infer(self, articles: Articles) -> Weights: ...

    def start_up(self) -> None:  # noqa: B027
        """Whatever the next timed step will spend on opening a model, alone, so that it can be subtracted."""

    @abstractmethod
    def topic_word(self) -> tuple[list[str], Weights]:
        """After `prepare_ids` and `learn`: the words, and topics by words."""


def tokenizer(source: Input) -> Callable[[str], list[str]]:
    find, is_stop_word = re.compile(source.word_pattern).findall, frozenset(source.stop_words()).__contains__

    def words(text: str) -> list[str]:
        return list(filterfalse(is_stop_word, find(text.lower())))

    if not source.is_html:
        return words
    from selectolax.lexbor import LexborHTMLParser

    def visible_words(html: str) -> list[str]:
        page = LexborHTMLParser(html)
        page.strip_tags(["script", "style"])
        return words(page.text(separator=" "))

    return visible_words


def as_records(ids: Sequence[str], weights: Weights) -> list[dict[str, Any]]:
    """The topics that matter in each article. Unlike topicwire's, these have no words to name a topic."""
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    rows, topics = np.nonzero(shares >= MIN_WEIGHT)
    records: list[dict[str, Any]] = [{"id": article, "topics": []} for article in ids]
    for row, topic, weight in zip(rows.tolist(), topics.tolist(), shares[rows, topics].tolist(), strict=True):
        records[row]["topics"].append({"id": topic, "weight": weight})
    return records
