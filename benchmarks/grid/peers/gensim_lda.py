"""gensim's online variational LDA."""

from typing import Any

import numpy as np
from gensim.corpora import Dictionary
from gensim.models import LdaModel

from benchmarks.grid.peers.peer import Articles, Peer, Weights


class Gensim(Peer):
    def prepare(self, articles: Articles) -> Any:
        self.dictionary = Dictionary()
        return [self.dictionary.doc2bow(words, allow_update=True) for words in articles]

    def learn(self, prepared: Any) -> None:
        # By default it also scores the articles as it goes.
        self.model = LdaModel(
            prepared, self.task.topics, self.dictionary, eval_every=None, gamma_threshold=0.01, random_state=0
        )

    def process(self, prepared: Any) -> Weights:
        self.learn(prepared)
        return np.asarray(self.model.inference(prepared)[0])

    def infer(self, articles: Articles) -> Weights:
        return np.asarray(self.model.inference(list(map(self.dictionary.doc2bow, articles)))[0])

    def topic_word(self) -> tuple[list[str], Weights]:
        return [self.dictionary[word] for word in range(len(self.dictionary))], self.model.get_topics()


new = Gensim
