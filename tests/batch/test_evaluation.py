import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score

from tests.batch.corpora import corpus_of, planted_corpus
from topicwire.operators.batch.evaluation import NO_LABEL, hold_out, score


def dense(bags, num_words):
    table = np.zeros((len(bags.starts) - 1, num_words))
    table[np.repeat(np.arange(len(table)), np.diff(bags.starts)), bags.words] = bags.counts
    return table


def test_a_fifth_is_held_out_and_nothing_is_in_both_parts():
    corpus, labels = planted_corpus()
    split = hold_out(corpus, labels, seed=0)
    training, held_out = (dense(bags, corpus.num_words) for bags in (split.training, split.held_out))
    assert held_out.sum() / corpus.size.tokens == pytest.approx(0.2, abs=0.01)
    assert sorted(map(bytes, (training + held_out).T)) == sorted(map(bytes, dense(corpus, corpus.num_words).T))
    assert list(dict.fromkeys(split.training.words.tolist())) == list(range(corpus.num_words))


def test_articles_and_words_with_nothing_to_learn_from_are_dropped():
    split = hold_out(corpus_of([[word] * (1 + word % 2) for word in range(200)]), np.arange(200), seed=0)
    assert 150 < len(split.labels) == len(split.training.lengths) == split.training.num_words < 190
    training, held_out = (dense(bags, len(split.labels)) for bags in (split.training, split.held_out))
    np.testing.assert_array_equal(training + held_out, np.diag(1 + split.labels % 2))


def test_the_scores_follow_their_definitions():
    corpus, labels = planted_corpus(articles=60)
    split = hold_out(corpus, np.where(np.arange(60) % 5, labels, NO_LABEL), seed=0)
    topic_word = np.random.default_rng(0).dirichlet(np.full(split.training.num_words, 0.5), 20)
    training, held_out = (dense(bags, split.training.num_words) for bags in (split.training, split.held_out))
    theta = np.ones((60, 20))
    for _ in range(20):
        theta = theta * ((training / (theta @ topic_word)) @ topic_word.T) + 0.1
    likelihoods, top_topics = theta @ topic_word / theta.sum(axis=1, keepdims=True), theta.argmax(axis=1)
    top_words, labelled = np.argsort(-topic_word)[:, :10], split.labels != NO_LABEL

    def npmi(first, second):
        both = np.mean((training[:, first] > 0) & (training[:, second] > 0))
        return np.log(both / np.mean(training[:, first] > 0) / np.mean(training[:, second] > 0)) / -np.log(both)

    pairs = [[(first, second) for first in words for second in words if first < second] for words in top_words]
    together = training.T @ training > 0
    coherences = np.array([np.mean([npmi(*pair) if together[pair] else -1 for pair in listed]) for listed in pairs])
    expected = (
        np.exp(-(held_out * np.log(likelihoods)).sum() / held_out.sum()),
        coherences[top_topics].mean(),
        len(set(top_words.flat)) / 200,
        normalized_mutual_info_score(split.labels[labelled], top_topics[labelled]),
    )
    assert score(split, topic_word) == pytest.approx(expected, rel=1e-4)
    assert score(split._replace(labels=np.zeros(60, np.int64)), topic_word).nmi is None
