"""The jobs that run inside one process, as a peer does them. `ours.py` has the same for topicwire."""

from collections.abc import Callable, Sequence
from typing import Protocol

from benchmarks.grid.peers import new_peer
from benchmarks.grid.peers.peer import Weights, tokenizer
from benchmarks.grid.task import Task


class Contender(Protocol):
    """One model, which starts empty."""

    def ready_to_learn_ids(self, texts: Sequence[str]) -> Callable[[], object]: ...

    def process(self, texts: Sequence[str]) -> Sequence[object] | Weights: ...

    def freeze(self) -> None: ...

    def infer(self, texts: Sequence[str]) -> Sequence[object] | Weights: ...

    def start_up(self) -> None: ...

    def learn(self, texts: Sequence[str]) -> object: ...

    def topics(self) -> tuple[list[str], Weights]:
        """After `learn`: the words, and topics by words."""


class PeerContender:
    def __init__(self, task: Task) -> None:
        self._peer, self._words = new_peer(task), tokenizer(task.input)
        self._ids: dict[str, str] = {}
        self.freeze, self.start_up = self._peer.freeze, self._peer.start_up

    def ready_to_learn_ids(self, texts: Sequence[str]) -> Callable[[], object]:
        ids = self._ids
        articles = [[ids.setdefault(word, str(len(ids))) for word in self._words(text)] for text in texts]
        prepared = self._peer.prepare_ids(articles)
        return lambda: self._peer.learn(prepared)

    def process(self, texts: Sequence[str]) -> Weights:
        return self._peer.process(self._peer.prepare(list(map(self._words, texts))))

    def infer(self, texts: Sequence[str]) -> Weights:
        return self._peer.infer(list(map(self._words, texts)))

    def learn(self, texts: Sequence[str]) -> None:
        self.ready_to_learn_ids(texts)()

    def topics(self) -> tuple[list[str], Weights]:
        words, (ids, topic_word) = list(self._ids), self._peer.topic_word()
        return [words[int(word)] for word in ids], topic_word
