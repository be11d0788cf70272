"""What each departure from the paper costs or gains: undo one at a time in the plain statement of the tuned rules.

Tokens are held out and scored as by `topicwire compare`. Needs the `bench` extra.
"""

import argparse
from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy.special import digamma
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.corpus import corpus_and_count, each_bag, split_of
from benchmarks.plain_srem import PlainSrem, normalized
from benchmarks.tables import print_header, print_row
from topicwire.operators.batch.evaluation import NO_LABEL, Split, score
from topicwire.operators.batch.numerics import Array
from topicwire.operators.batch.options import FitOptions
from topicwire.operators.batch.rem import PaperSrem

PAPER_WORD_PRIOR = 0.01


class Task(NamedTuple):
    num_topics: int
    split: Split


class PaperPrior(PlainSrem):
    flat_share = 1.0

    def prior_mass(self, tokens: float) -> float:
        return self.weight * PAPER_WORD_PRIOR * self.vocabulary_size


class ExactDigamma(PlainSrem):
    def proportions(self, alpha: Array, expected: Array) -> Array:
        return np.asarray(np.exp(digamma(alpha + expected)))


class PaperAlpha(PlainSrem):
    exposure = 0.0

    def alpha(self) -> Array:
        return (self.topic_uses + 10 * self.weight) / (self.exposure + 100 * self.weight)

    def learn_alpha(self, expected: Array) -> None:
        alpha = self.alpha()
        self.topic_uses += self.weight * alpha * (digamma(alpha + expected) - digamma(alpha))
        self.exposure += self.weight * float(digamma(alpha.sum() + expected.sum()) - digamma(alpha.sum()))


def one_pass(kind: type[PlainSrem], task: Task, seed: int, **changes: Any) -> tuple[Array, list[int]]:
    """The final topics, and each article's top topic when it was learned."""
    model = kind(task.num_topics, task.split.training.num_words, seed)
    vars(model).update(changes)
    top_topics = [int(model.learn(*bag).argmax()) for bag in each_bag(task.split.training.bags())]
    return model.topic_word(), top_topics


def paper_pass(task: Task, seed: int) -> tuple[Array, list[int]]:
    model = PaperSrem(task.split.training, FitOptions(task.num_topics, seed, word_prior=PAPER_WORD_PRIOR))
    top_topics = [top for _ in model.steps() for top in model.counts.article_topic.argmax(axis=1).tolist()]
    return normalized(model.fitted().word_topic.T.astype(np.float64) + PAPER_WORD_PRIOR), top_topics


VARIANTS: dict[str, Callable[[Task, int], tuple[Array, list[int]]]] = {
    "The tuned rules": partial(one_pass, PlainSrem),
    "A flat prior of 0.01 a word": partial(one_pass, PaperPrior),
    "Equal article weights": partial(one_pass, PlainSrem, growth=0, early_growth=0),
    "No extra alpha for common topics": partial(one_pass, PlainSrem, common_alpha=0),
    "No head start for small topics": partial(one_pass, PlainSrem, head_start=0),
    "All topics in every sweep": partial(one_pass, PlainSrem, kept_topics=None),
    "A vote for every token": partial(one_pass, PlainSrem, vote_power=1.0),
    "Exact exp Ψ": partial(one_pass, ExactDigamma),
    "No sharpening": partial(one_pass, PlainSrem, sharpening=1),
    "No cut": partial(one_pass, PlainSrem, cut=0),
    "The paper's rule for alpha": partial(one_pass, PaperAlpha),
    "Algorithm 4 itself": paper_pass,
}


def summary(task: Task, outcomes: list[tuple[Array, list[int]]]) -> str:
    """Mean perplexity and, if there are categories, AMI over the second half's articles that have exactly one."""
    cell = f"{fmean(score(task.split, topic_word).perplexity for topic_word, _ in outcomes):.0f}"
    labels = task.split.labels
    rows = np.flatnonzero((labels != NO_LABEL) & (2 * np.arange(len(labels)) >= len(labels)))
    if not len(rows):
        return cell
    return f"{cell} / {fmean(adjusted_mutual_info_score(labels[rows], np.take(top, rows)) for _, top in outcomes):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=corpus_and_count, metavar="CORPUS:TOPICS")
    parser.add_argument("--articles", type=int, default=5000, help="use this many from the start of each corpus")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    tasks = {
        f"{corpus.name}, T={topics}": Task(topics, split_of(corpus, range(len(corpus.texts))[: arguments.articles]))
        for corpus, topics in arguments.corpora
    }
    print_header("Perplexity / AMI", *tasks)
    for name, variant in VARIANTS.items():
        seeds = range(arguments.seeds)
        print_row(name, *(summary(task, [variant(task, seed) for seed in seeds]) for task in tasks.values()))


if __name__ == "__main__":
    main()
