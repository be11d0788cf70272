"""tomotopy's batch Gibbs sampler. It has no online mode, so it holds the whole input and cannot follow a stream."""

import numpy as np
import tomotopy

from benchmarks.grid.peers.peer import Articles, Peer, Weights
from benchmarks.grid.task import Task

# One sweep from its random start finds next to no topics. Five about match one pass of Vowpal Wabbit on Reuters.
SWEEPS = 5


class Tomotopy(Peer):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.model = tomotopy.LDAModel(k=task.topics, seed=0)

    def prepare(self, articles: Articles) -> None:
        for words in articles:
            # It would leave an empty article out.
            self.model.add_doc(words or ["0"])

    def learn(self, prepared: None) -> None:
        self.model.train(SWEEPS, workers=1)

    def process(self, prepared: None) -> Weights:
        self.learn(prepared)
        return np.array([article.get_topic_dist() for article in self.model.docs])

    def infer(self, articles: Articles) -> Weights:
        made = [self.model.make_doc(words or ["0"]) for words in articles]
        # Apart, each article would cost a copy of the model's counts.
        return np.array(self.model.infer(made, iterations=SWEEPS, workers=1, together=True)[0])

    def topic_word(self) -> tuple[list[str], Weights]:
        return list(self.model.used_vocabs), np.array(list(map(self.model.get_topic_word_dist, range(self.model.k))))


new = Tomotopy
