"""The jobs that run inside one process, as topicwire does them."""

from collections.abc import Callable, Sequence

from benchmarks.grid.peers.peer import Weights
from benchmarks.grid.task import Task
from topicwire.operators import TopicOperator
from topicwire.operators.compilation import compile_kernels
from topicwire.operators.srem.learner import Learner
from topicwire.operators.text.tokenizer import Tokenizer


class Ours:
    def __init__(self, task: Task) -> None:
        compile_kernels()
        self.operator = TopicOperator(task.topics, stop_words=task.input.stop_words())
        self.process = self.learn = self.operator.process
        self.infer = self.operator.infer

    def ready_to_learn_ids(self, texts: Sequence[str]) -> Callable[[], object]:
        """sREM alone, as `fit` begins: no stories, births or labels."""
        options = self.operator.options
        tokenizer = Tokenizer(options.stop_words or (), options.max_words)
        bags = tokenizer.encode(texts, grow=True)
        # `compile_kernels` leaves this one to `fit`.
        Learner(options).run(tokenizer.encode(texts[:1], grow=False), learn=True)
        return lambda: Learner(options).run(bags, learn=True)

    def freeze(self) -> None:
        pass

    def start_up(self) -> None:
        pass

    def topics(self) -> tuple[list[str], Weights]:
        export = self.operator.export()
        return export.words, export.topic_word
