"""Small corpora of word ids."""

from collections import Counter
from functools import cache

import numpy as np

from tests.operators.planted import plant
from topicwire.operators.batch.corpus import Corpus
from topicwire.operators.batch.options import ALGORITHMS
from topicwire.operators.text.bags import Bags


def corpus_of(articles):
    """Words of any kind, numbered by first use."""
    ids, bags = {}, [Counter(article) for article in articles]
    words = np.array([ids.setdefault(word, len(ids)) for bag in bags for word in bag], np.int32)
    counts = np.array([count for bag in bags for count in bag.values()], np.int32)
    return Corpus.of([Bags(np.cumsum([0, *map(len, bags)]), words, counts, None)], len(ids))


@cache
def planted_corpus(num_topics=4, articles=600, length=40):
    """With each article's main topic."""
    planted = plant(num_topics, articles, length)
    return corpus_of(text.split() for text in planted.texts), planted.main_topics


def start(name, corpus, num_topics, **options):
    entry = ALGORITHMS[name]
    return entry.load()(corpus, entry.options(num_topics, **options))


def assert_counts_match(counts, *assignments):
    """The tables hold exactly these tokens."""
    words, articles, topics = map(np.concatenate, zip(*assignments, strict=True))
    assert 0 <= topics.min() <= topics.max() < counts.num_topics
    for table, rows in ((counts.word_topic, words), (counts.article_topic, articles)):
        expected = np.zeros_like(table)
        np.add.at(expected, (rows, topics), 1)
        np.testing.assert_array_equal(table, expected)
    assert (counts.totals[:, : counts.num_topics] == np.bincount(topics, minlength=counts.num_topics)).all()
