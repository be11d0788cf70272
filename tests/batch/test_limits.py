"""What the algorithms refuse, and counts that are too large for float32."""

import numpy as np
import pytest

from tests.batch.corpora import assert_counts_match, corpus_of, start
from topicwire.operators.batch import sampling
from topicwire.operators.batch.corpus import Corpus
from topicwire.operators.batch.counts import EXACT_BELOW
from topicwire.operators.batch.options import ALGORITHMS, FitOptions
from topicwire.operators.text.bags import Bags


def repeated_article(counts, times):
    words, counts = (np.tile(np.array(column, np.int32), times) for column in (range(len(counts)), counts))
    return Corpus.of(
        [Bags(np.linspace(0, len(words), times + 1, dtype=np.int64), words, counts, None)], words.max() + 1
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [("alpha", 0), ("alpha", np.nan), ("word_prior", -1), ("sweeps", 0), ("particles", 0), ("num_topics", 2**15)],
)
def test_an_option_outside_its_limits_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=f"{name} must be from"):
        FitOptions(**{"num_topics": 2, name: value})


def test_a_word_beyond_the_vocabulary_is_refused():
    with pytest.raises(ValueError, match="word id 2"):
        Corpus.of([corpus_of(["abc"]).bags()], 2)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_corpus_without_words_or_with_an_uncountable_article_is_refused(name):
    with pytest.raises(ValueError, match="no article"):
        start(name, corpus_of(["", ""]), 2)
    with pytest.raises(ValueError, match="an article has 16,777,216 tokens"):
        start(name, repeated_article([EXACT_BELOW], 1), 2)


@pytest.mark.parametrize("name", ["refined", "gibbs", "olda", "incremental-gibbs", "particle-filter"])
def test_steps_that_a_huge_count_missed_are_made_up(name, monkeypatch):
    monkeypatch.setattr(sampling, "EXACT_BELOW", 1000)
    model = start(name, repeated_article([100, 1], 20), 2, sweeps=3, particles=2)
    for share in model.steps():
        if share < 1:
            for table in (model.counts.word_topic, model.counts.totals):
                table[0, 0] += 7
    assert_counts_match(model.counts, *(model._cells if name == "refined" else [model.tokens]))


@pytest.mark.long
@pytest.mark.parametrize("name", ["refined", "gibbs", "olda"])
def test_a_word_with_more_tokens_than_float32_can_count(name):
    word_topic, _ = start(name, repeated_article([1000, 10], 40_000), 2, sweeps=6).run()
    np.testing.assert_allclose(word_topic.sum(axis=1), [40_000_000, 400_000], rtol=1e-6)
