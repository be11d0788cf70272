"""BigARTM's online EM, fed through its own parser of text files."""

import os
import tempfile
from collections import Counter
from typing import Any

import numpy as np

from benchmarks.grid.peers.peer import Articles, Peer, Weights
from benchmarks.grid.task import Task

# Its generated messages predate the compiled protobuf runtime. The articles never pass through them in Python.
os.environ["PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"] = "python"
import artm  # type: ignore[import-not-found]

SMOOTHING = 0.01
# Speed and perplexity both rise with this. On AP, 1,000 is four times as fast as 100, and a third worse.
BATCH = 250


class BigArtm(Peer):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        # It writes its logs to the working directory.
        os.chdir(self.folder)
        smoothing = artm.SmoothSparsePhiRegularizer(tau=SMOOTHING)
        self.model = artm.ARTM(num_topics=task.topics, num_processors=1, regularizers=[smoothing], seed=0)

    def batches(self, articles: Articles, *, gather_dictionary: bool) -> Any:
        path = self.folder / "articles"
        with path.open("w", encoding="utf-8") as file:
            for number, words in enumerate(articles):
                print(number, *[f"{word}:{count}" for word, count in Counter(words or ["0"]).items()], file=file)
        return artm.BatchVectorizer(
            data_path=str(path),
            data_format="vowpal_wabbit",
            target_folder=tempfile.mkdtemp(dir=self.folder),
            batch_size=BATCH,
            gather_dictionary=gather_dictionary,
        )

    def prepare(self, articles: Articles) -> Any:
        batches = self.batches(articles, gather_dictionary=True)
        self.model.initialize(batches.dictionary)
        return batches

    def learn(self, prepared: Any) -> None:
        # Each batch adds to the counts, where by default it would be averaged in.
        steps = list(range(1, prepared.num_batches + 1))
        ones = [1.0] * len(steps)
        self.model.fit_online(prepared, update_after=steps, apply_weight=ones, decay_weight=ones)

    def process(self, prepared: Any) -> Weights:
        self.learn(prepared)
        return np.asarray(self.model.transform(prepared)).T

    def infer(self, articles: Articles) -> Weights:
        return np.asarray(self.model.transform(self.batches(articles, gather_dictionary=False))).T

    def topic_word(self) -> tuple[list[str], Weights]:
        word_topic, words, _ = self.model.get_phi_dense()
        return [word for _modality, word in words], np.asarray(word_topic).T


new = BigArtm
