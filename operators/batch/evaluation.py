"""Scores fitted topics on held-out words, in the same way whichever algorithm they came from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.batch.corpus import Corpus
from topicwire.operators.batch.interface import Fitted
from topicwire.operators.batch.numerics import Array, add, topic_table
from topicwire.operators.kernels.jit import inlined, kernel
from topicwire.operators.kernels.lanes import LANES, Floats, load, splat, store, total
from topicwire.operators.options import ModelOptions
from topicwire.operators.srem.learner import Learner
from topicwire.operators.text.bags import Bags

HELD_OUT = 0.2
TOP_WORDS = 10
NO_LABEL = -1
_SWEEPS = 20
_THETA, _GAIN = range(2)

Labels = NDArray[np.int64]


class Scores(NamedTuple):
    perplexity: float
    coherence: float
    diversity: float
    nmi: float | None


class Split(NamedTuple):
    """The same articles twice: the tokens to learn from, and the held-out ones. A label is a number, or NO_LABEL."""

    training: Corpus
    held_out: Bags
    labels: Labels
    old_ids: NDArray[np.int32]  # Each word's id before the split.


def hold_out(corpus: Corpus, labels: Labels, seed: int) -> Split:
    """Hold each token out by chance. Articles and words that are left with nothing to learn from are dropped."""
    counts = np.random.default_rng(seed).binomial(corpus.counts, 1 - HELD_OUT).astype(np.int32)
    # Words are numbered afresh by first use, as a stream of the training tokens would have them.
    known, firsts = np.unique(corpus.words[counts > 0], return_index=True)
    new_ids = np.full(corpus.num_words, -1, np.int32)
    old_ids = known[np.argsort(firsts)]
    new_ids[old_ids] = np.arange(len(known))
    words = new_ids[corpus.words]
    stays = np.add.reduceat(counts, corpus.starts[:-1]) > 0

    def bags_of(amounts: NDArray[np.int32]) -> Bags:
        kept = (amounts > 0) & (words >= 0) & np.repeat(stays, np.diff(corpus.starts))
        starts = np.concatenate([[0], kept.cumsum()[corpus.starts[1:] - 1][stays]])
        return Bags(starts, words[kept], amounts[kept], np.zeros(len(starts) - 1, np.int32))

    return Split(Corpus.of([bags_of(counts)], len(known)), bags_of(corpus.counts - counts), labels[stays], old_ids)


def smoothed(fitted: Fitted, articles: int) -> Array:
    """Each topic's word probabilities, as a model that goes on from these counts would export them."""
    words, num_topics = fitted.word_topic.shape
    learner = Learner(ModelOptions(num_topics, max_words=words))
    learner.statistics.progress["vocabulary"] = words
    learner.install(*fitted, articles)
    return learner.topic_word(range(num_topics))


def score(split: Split, topic_word: Array) -> Scores:
    """Each article's proportions are fitted to its training tokens, with the topics held still."""
    num_topics, words = topic_word.shape
    beta, top_topics = topic_table(words, num_topics), np.empty(len(split.labels), np.int64)
    beta[:, :num_topics] = topic_word.T
    alpha, scratch = topic_table(1, num_topics), topic_table(2, num_topics)
    alpha[0, :num_topics] = min(0.1, 5 / num_topics)
    log_likelihood = _predict(split.training, split.held_out, beta, alpha, scratch, top_topics)
    listed = min(TOP_WORDS, words)
    top_words = np.array([np.argpartition(-row, listed - 1)[:listed] for row in topic_word])
    labelled = split.labels != NO_LABEL
    return Scores(
        perplexity=float(np.exp(-log_likelihood / split.held_out.counts.sum())),
        coherence=_coherence(split.training, top_words, np.bincount(top_topics, minlength=num_topics)),
        diversity=len(np.unique(top_words)) / top_words.size,
        nmi=_nmi(split.labels[labelled], top_topics[labelled]),
    )


@kernel
def _predict(
    training: Corpus, held_out: Bags, beta: Floats, alpha: Floats, scratch: Floats, top_topics: NDArray[np.int64]
) -> float:
    """The held-out tokens' log likelihood."""
    width, log_likelihood = beta.shape[1], 0.0
    for article in range(len(top_topics)):
        for block in range(0, width, LANES):
            store(scratch, _THETA, block, load(alpha, 0, block))
        for _ in range(_SWEEPS):
            for block in range(0, width, LANES):
                store(scratch, _GAIN, block, splat(0))
            for cell in range(training.starts[article], training.starts[article + 1]):
                word = training.words[cell]
                ratio = splat(training.counts[cell]) / _likelihood(beta, word, scratch)
                for block in range(0, width, LANES):
                    add(scratch, _GAIN, block, load(beta, word, block) * ratio)
            for block in range(0, width, LANES):
                expected = load(scratch, _THETA, block) * load(scratch, _GAIN, block)
                store(scratch, _THETA, block, expected + load(alpha, 0, block))
        best, whole = 0, 0.0
        for topic in range(width):
            best = topic if scratch[_THETA, topic] > scratch[_THETA, best] else best
            whole += scratch[_THETA, topic]
        top_topics[article] = best
        for cell in range(held_out.starts[article], held_out.starts[article + 1]):
            log_likelihood += held_out.counts[cell] * np.log(_likelihood(beta, held_out.words[cell], scratch) / whole)
    return log_likelihood


@inlined
def _likelihood(beta: Floats, word: int, scratch: Floats) -> float:
    sums = splat(0)
    for block in range(0, beta.shape[1], LANES):
        sums += load(beta, word, block) * load(scratch, _THETA, block)
    return total(sums)


def _coherence(corpus: Corpus, top_words: NDArray[np.int64], uses: NDArray[np.int64]) -> float:
    """The mean NPMI of each topic's pairs of top words, by whole articles. A topic weighs as it is used."""
    count, listed = len(corpus.lengths), top_words.shape[1]
    if listed < 2:
        return 0.0
    cells = np.flatnonzero(np.isin(corpus.words, top_words))
    cells = cells[np.argsort(corpus.words[cells], kind="stable")]
    words, articles = corpus.words[cells], np.searchsorted(corpus.starts, cells, side="right") - 1
    first, second = np.triu_indices(listed, 1)
    means = np.zeros(len(top_words))
    for topic in np.flatnonzero(uses):
        present = np.zeros((listed, count), np.float32)
        starts, ends = (np.searchsorted(words, top_words[topic] + step) for step in (0, 1))
        for row, start, end in zip(present, starts, ends, strict=True):
            row[articles[start:end]] = 1
        shares = (present @ present.T).astype(np.float64) / count
        both, by_chance = shares[first, second], shares[first, first] * shares[second, second]
        with np.errstate(divide="ignore", invalid="ignore"):
            npmi = np.log(both / by_chance) / -np.log(both)
        # Words that every article has are no more together than by chance.
        means[topic] = np.select([both == 0, both == 1], [-1, 0], npmi).mean()
    return float(np.average(means, weights=uses))


def _nmi(labels: Labels, topics: NDArray[np.int64]) -> float | None:
    """Mutual information over the mean of the two entropies. It takes two different labels."""
    of_labels, of_topics = _entropy(labels), _entropy(topics)
    if not of_labels:
        return None
    of_pairs = _entropy(labels * (topics.max() + 1) + topics)
    return max(2 * (of_labels + of_topics - of_pairs) / (of_labels + of_topics), 0.0)


def _entropy(values: NDArray[np.int64]) -> float:
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return float(-(shares * np.log(shares)).sum())
