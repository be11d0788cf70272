"""`topicwire fit` beside tomotopy's batch Gibbs sampler, on one core and the same tokens. Needs the `bench` extra.

The default run times the whole `fit` command, start-up included, against only tomotopy's 500 sweeps. With --parity,
both run plain Gibbs sampling with equal sweeps and fixed priors. Scores are those of `topicwire compare`.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tomotopy

from benchmarks.corpus import Corpus, corpus_and_count, default_tokenizer, each_bag, in_order, split_of
from benchmarks.tables import print_header, print_row
from topicwire.operators.batch.evaluation import Split, score
from topicwire.operators.batch.gibbs import Gibbs
from topicwire.operators.batch.numerics import Array
from topicwire.operators.batch.options import FitOptions

TOPICWIRE = Path(sys.executable).with_name("topicwire")
PEER_SWEEPS, PARITY_SWEEPS = 500, 100


class Task(NamedTuple):
    split: Split
    words: list[str]
    articles: list[list[str]]
    num_topics: int


# Each gives the topics' word probabilities, and the CPU seconds that they took.
Contender = Callable[[Task, int], tuple[Array, float]]


def task_of(corpus: Corpus, num_topics: int) -> Task:
    tokenizer, random = default_tokenizer(), np.random.default_rng(0)
    split = split_of(corpus, tokenizer=tokenizer)
    # Without stop words to tell it from, an acronym such as US comes back in lower case.
    words = [word.lower() for word in tokenizer.words(split.old_ids)]
    tokens = (random.permutation(np.repeat(*bag)).tolist() for bag in each_bag(split.training.bags()))
    return Task(split, words, [[words[word] for word in article] for article in tokens], num_topics)


def fit_command(task: Task, seed: int) -> tuple[Array, float]:
    with tempfile.TemporaryDirectory() as folder:
        source, state, exported = (Path(folder, name) for name in ("articles.txt", "state", "model.npz"))
        source.write_text("\n".join(map(" ".join, task.articles)))
        options = f"--num-topics={task.num_topics}", f"--seed={seed}", "--stop-words=none", "--threads=1"
        before = children_seconds()
        subprocess.run([TOPICWIRE, "fit", source, "--state", state, *options], check=True)
        seconds = children_seconds() - before
        subprocess.run([TOPICWIRE, "export", exported, "--state", state], check=True)
        with np.load(exported) as model:
            return in_order(task.words, model["words"].tolist(), model["topic_word"]), seconds


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def peer(task: Task, seed: int, *, parity: bool = False) -> tuple[Array, float]:
    model = tomotopy.LDAModel(k=task.num_topics, alpha=FitOptions.alpha, eta=FitOptions.word_prior, seed=seed)
    if parity:
        model.optim_interval = 0
    for article in task.articles:
        model.add_doc(article)
    started = time.process_time()
    model.train(PARITY_SWEEPS if parity else PEER_SWEEPS, workers=1)
    seconds = time.process_time() - started
    topic_word = np.array([model.get_topic_word_dist(topic) for topic in range(task.num_topics)], np.float64)
    return in_order(task.words, list(model.used_vocabs), topic_word), seconds


def plain_gibbs(task: Task, seed: int) -> tuple[Array, float]:
    """Smoothed by its own prior, as tomotopy's topics are."""
    started = time.process_time()
    counts = Gibbs(task.split.training, FitOptions(task.num_topics, seed, sweeps=PARITY_SWEEPS)).run().word_topic
    seconds = time.process_time() - started
    return in_order(task.words, task.words, counts.T.astype(np.float64) + FitOptions.word_prior), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=corpus_and_count, metavar="CORPUS:TOPICS")
    parser.add_argument("--parity", action="store_true")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    contenders: dict[str, Contender] = {"fit": fit_command, "tomotopy": peer}
    if arguments.parity:
        contenders = {"gibbs": plain_gibbs, "tomotopy": lambda task, seed: peer(task, seed, parity=True)}
    print_header("Corpus", "Program", "CPU seconds", "Perplexity", "Coherence", "Diversity", "NMI", text_columns=2)
    for number, (corpus, topics) in enumerate(arguments.corpora):
        task = task_of(corpus, topics)
        if not number:  # An untimed run does any compiling.
            next(iter(contenders.values()))(task._replace(num_topics=2), 0)
        for name, contender in contenders.items():
            runs = (contender(task, seed) for seed in range(arguments.seeds))
            means = np.array([(seconds, *score(task.split, beta)) for beta, seconds in runs], float).mean(axis=0)
            forms = ".1f", ".0f", ".3f", ".2f", ".2f"
            cells = ("" if np.isnan(mean) else format(mean, form) for mean, form in zip(means, forms, strict=True))
            print_row(f"{corpus.name}, T={topics}", name, *cells)


if __name__ == "__main__":
    main()
