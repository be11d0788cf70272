"""scikit-learn's online variational LDA."""

from typing import Any

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.grid.peers.peer import Articles, Peer, Weights
from benchmarks.grid.task import Task


class ScikitLearn(Peer):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.vectorizer = CountVectorizer(analyzer=iter, dtype=np.float32)
        self.model = LatentDirichletAllocation(task.topics, batch_size=256, mean_change_tol=0.01, random_state=0)

    def prepare(self, articles: Articles) -> Any:
        return self.vectorizer.fit_transform(articles)

    def learn(self, prepared: Any) -> None:
        # `fit` would go through the articles again, to score them.
        self.model.set_params(total_samples=prepared.shape[0]).partial_fit(prepared)

    def process(self, prepared: Any) -> Weights:
        self.learn(prepared)
        return np.asarray(self.model.transform(prepared))

    def infer(self, articles: Articles) -> Weights:
        return np.asarray(self.model.transform(self.vectorizer.transform(articles)))

    def topic_word(self) -> tuple[list[str], Weights]:
        return self.vectorizer.get_feature_names_out().tolist(), self.model.components_


new = ScikitLearn
