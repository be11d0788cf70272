"""The service's sREM kernel on its own, as an algorithm for a corpus."""

from collections.abc import Iterator

import numpy as np

from topicwire.operators.batch.corpus import Corpus, Size
from topicwire.operators.batch.interface import Algorithm, Fitted
from topicwire.operators.batch.numerics import table_bytes
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.options import ModelOptions
from topicwire.operators.srem.learner import Learner
from topicwire.operators.text.lexicon import max_new_words

_TOKENS_IN_A_STEP = 1 << 17
_OTHER_BYTES = 2 << 20  # The kernel's workspace.


class Srem(Algorithm):
    """One pass of the tuned kernel, with no stories to guide it."""

    def __init__(self, corpus: Corpus, options: FitOptions) -> None:
        super().__init__(corpus, options)
        self.learner = Learner(
            ModelOptions(options.num_topics, options.seed, max_words=corpus.num_words, half_life=options.half_life)
        )

    @classmethod
    def memory(cls, size: Size, options: FitOptions) -> int:
        return table_bytes(2 * size.words + max_new_words(size.words), options.num_topics) + _OTHER_BYTES

    def steps(self) -> Iterator[float]:
        for part in self.corpus.parts(_TOKENS_IN_A_STEP):
            self.learner.run(part.bags(), learn=True)
            yield self.learner.learned / len(self.corpus.lengths)

    def fitted(self) -> Fitted:
        """Later articles weigh more in it. The counts are scaled to the corpus's."""
        statistics = self.learner.statistics
        progress, counts = statistics.progress[0], statistics.word_topic[: self.corpus.num_words]
        word_topic = counts[:, : self.options.num_topics] * np.float32(self.corpus.size.tokens / progress["tokens"])
        return Fitted(word_topic, statistics.topic_uses * (progress["learned"] / progress["weighted_articles"]))
