"""What each departure from the paper costs or gains: undo one at a time in the plain statement of the tuned rules.

A fifth of each article's tokens are held out. After one pass over the rest, each article's proportions are fitted to
its learned tokens, and perplexity is taken over the held-out tokens of known words. Needs the `bench` extra.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.corpus import Bag, Corpus, default_tokenizer, each_bag, read_corpus
from benchmarks.plain_srem import PlainSrem, normalized
from topicwire.operators.paper_srem import Array, PaperSrem, digamma

PAPER_WORD_PRIOR = 0.01
FIT_SWEEPS = 20


class Task(NamedTuple):
    num_topics: int
    num_words: int
    learned: list[Bag]
    held_out: list[Bag]
    categories: list[list[str]]


class PaperPrior(PlainSrem):
    flat_share = 1.0

    def prior_mass(self, tokens: float) -> float:
        return self.weight * PAPER_WORD_PRIOR * self.vocabulary_size


class ExactDigamma(PlainSrem):
    def proportions(self, alpha: Array, expected: Array) -> Array:
        return np.exp(digamma(alpha + expected))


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
    model = kind(task.num_topics, task.num_words, seed)
    vars(model).update(changes)
    top_topics = [int(model.learn(*bag).weights.argmax()) for bag in task.learned]
    return model.topic_word(), top_topics


def paper_pass(task: Task, seed: int) -> tuple[Array, list[int]]:
    model = PaperSrem(task.num_topics, word_prior=PAPER_WORD_PRIOR, seed=seed)
    top_topics = [int(model.learn(np.repeat(*bag).tolist()).sum(axis=0).argmax()) for bag in task.learned]
    return model.topic_word(), top_topics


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
}


def hold_out(corpus: Corpus, num_topics: int, articles: int) -> Task:
    random = np.random.default_rng(0)
    new_ids: dict[int, int] = {}
    learned, rest, categories = [], [], []
    bags = each_bag(default_tokenizer().encode(corpus.texts[:articles], grow=True))
    for (words, counts), labels in zip(bags, corpus.categories, strict=False):
        kept = random.binomial(counts, 0.8).astype(np.int32)
        if kept.any():
            ids = [new_ids.setdefault(word, len(new_ids)) for word in words[kept > 0].tolist()]
            learned.append((np.array(ids, np.int32), kept[kept > 0]))
            rest.append((words, counts - kept))
            categories.append(labels)
    held_out = []
    for words, counts in rest:
        renumbered = np.array([new_ids.get(word, -1) for word in words.tolist()], np.int32)
        held_out.append((renumbered[renumbered >= 0], counts[renumbered >= 0]))
    return Task(num_topics, len(new_ids), learned, held_out, categories)


def perplexity(task: Task, topic_word: Array) -> float:
    word_topic = np.ascontiguousarray(topic_word.T)
    log_likelihood = tokens = 0.0
    for (words, counts), (held_words, held_counts) in zip(task.learned, task.held_out, strict=True):
        beta, theta = word_topic[words], np.ones(task.num_topics)
        for _ in range(FIT_SWEEPS):
            theta = theta * ((counts / (beta @ theta)) @ beta) + 0.05
        log_likelihood += float(held_counts @ np.log(word_topic[held_words] @ normalized(theta)))
        tokens += held_counts.sum()
    return float(np.exp(-log_likelihood / tokens))


def summary(task: Task, outcomes: list[tuple[Array, list[int]]]) -> str:
    """Mean perplexity and, if there are categories, AMI over the second half's articles that have exactly one."""
    cell = f"{fmean(perplexity(task, topic_word) for topic_word, _ in outcomes):.0f}"
    rows = [row for row, labels in enumerate(task.categories) if len(labels) == 1 and 2 * row >= len(task.categories)]
    if not rows:
        return cell
    truth = [task.categories[row][0] for row in rows]
    return f"{cell} / {fmean(adjusted_mutual_info_score(truth, np.take(top, rows)) for _, top in outcomes):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", metavar="CORPUS:TOPICS")
    parser.add_argument("--articles", type=int, default=5000, help="use this many from the start of each corpus")
    parser.add_argument("--seeds", type=int, default=3, help="Algorithm 4 itself is slow, and runs only the first")
    arguments = parser.parse_args()
    tasks = {}
    for path, _, topics in (corpus.rpartition(":") for corpus in arguments.corpora):
        corpus = read_corpus(Path(path))
        tasks[f"{corpus.name}, T={topics}"] = hold_out(corpus, int(topics), arguments.articles)
    print("| Perplexity / AMI |", " | ".join(tasks), "|")
    print("| --- |" + " ---: |" * len(tasks))
    for name, variant in (VARIANTS | {"Algorithm 4 itself": paper_pass}).items():
        seeds = range(arguments.seeds if name in VARIANTS else 1)
        cells = [summary(task, [variant(task, seed) for seed in seeds]) for task in tasks.values()]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
