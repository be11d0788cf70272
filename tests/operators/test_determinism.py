import hashlib
from functools import partial

import msgspec
import pytest

from tests.operators.checks import ALL_CHECKS
from tests.operators.newsroom import Newsroom
from tests.operators.planted import breaking_story, varied_texts
from tests.operators.subprocesses import run_python
from tests.operators.test_tokenizer import generated_articles
from topicwire.operators import TopicOperator, engine
from topicwire.operators.edits import Merge, Resize
from topicwire.operators.text import folding, segmenting


@pytest.mark.parametrize("check", ALL_CHECKS)
@pytest.mark.parametrize(("num_topics", "max_words"), [(2, 1000), (16, 1000), (37, 300), (100, 150)])
def test_invariant(check, num_topics, max_words):
    check(partial(TopicOperator, num_topics, stop_words=["the", "of", "and"], max_words=max_words), varied_texts())


def fingerprint():
    digest = hashlib.sha256()
    for num_topics, max_words in ((5, 300), (100, 1000)):
        operator, texts = TopicOperator(num_topics, max_words=max_words), varied_texts(2000)
        texts += [text.replace("a", "y") for text in breaking_story()[0]]
        ids = [str(number % 1500) if number < 2000 else None for number in range(len(texts))]
        assignments = operator.process(texts, ids=ids, all_topics=True), operator.infer(texts), operator.topics()
        operator.delete(ids[:100])
        news = Newsroom().reports(50, "{} in Hong Kong, 香港交易所 {}", 10) + Newsroom().stream(range(3), 200, 30)[0]
        news += generated_articles(100)
        assignments += operator.process(news, times=range(0, len(news) * 3600, 3600)), operator.stories()
        operator.edit(Merge(*list(operator.shares())[:2]), Resize(3))
        digest.update(msgspec.json.encode(assignments) + operator.to_bytes())
    return digest.hexdigest()


def checked_fingerprint():
    """Under NUMBA_BOUNDSCHECK the hot kernels look at their arguments' types, which must never have varied."""
    digest = fingerprint()
    for kernel in (engine.advance, folding._fold, segmenting._segment):
        assert len(kernel.signatures) == 1, kernel
    return digest


@pytest.mark.timeout(600)  # It compiles every kernel afresh.
def test_a_generic_cpu_gives_the_same_bits_and_stays_in_bounds(tmp_path):
    output = run_python(
        "from tests.operators.test_determinism import checked_fingerprint; print(checked_fingerprint())",
        NUMBA_CPU_NAME="generic",
        NUMBA_BOUNDSCHECK="1",
        NUMBA_CACHE_DIR=str(tmp_path),
        PYTHONHASHSEED="1",
    )
    assert output.strip() == fingerprint()
