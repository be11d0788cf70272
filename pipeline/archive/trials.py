"""One algorithm on one split, measured and scored."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace

import msgspec

from topicwire.operators.batch.corpus import Corpus
from topicwire.operators.batch.evaluation import Split, score, smoothed
from topicwire.operators.batch.interface import Algorithm
from topicwire.operators.batch.options import ALGORITHMS, FitOptions

_REHEARSED_ARTICLES = 20


class Trial(msgspec.Struct):
    algorithm: str
    num_topics: int
    perplexity: float
    coherence: float
    diversity: float
    nmi: float | None
    seconds: float
    peak_bytes: int


def run_trial(name: str, options: FitOptions, split: Split, after_step: Callable[[Algorithm, float], None]) -> Trial:
    """`seconds` is the CPU time of fitting, without compiling or `after_step`. Memory is what fitting allocated."""
    kind = ALGORITHMS[name].load()
    _rehearse(kind, options, split.training)
    # The kernels allocate nothing themselves, and numpy reports every array to tracemalloc.
    tracemalloc.start()
    try:
        seconds, peak, started = 0.0, 0, time.process_time()
        algorithm = kind(split.training, options)
        for share in algorithm.steps():
            seconds, peak = seconds + time.process_time() - started, max(peak, tracemalloc.get_traced_memory()[1])
            after_step(algorithm, share)
            tracemalloc.reset_peak()
            started = time.process_time()
        fitted = algorithm.fitted()
        seconds, peak = seconds + time.process_time() - started, max(peak, tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()
    del algorithm
    scores = score(split, smoothed(fitted, len(split.labels)))
    return Trial(name, options.num_topics, *scores, seconds, peak)


def _rehearse(kind: type[Algorithm], options: FitOptions, corpus: Corpus) -> None:
    """A small run compiles or loads the kernels."""
    sample = corpus._replace(
        starts=corpus.starts[: _REHEARSED_ARTICLES + 1], lengths=corpus.lengths[:_REHEARSED_ARTICLES]
    )
    kind(sample, replace(options, num_topics=2, sweeps=2, article_sweeps=1, particles=2, revisits=1)).run()
