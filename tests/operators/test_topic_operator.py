import doctest
import signal
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from tests.operators.planted import plant
from topicwire.operators import Assignment, SnapshotError, Story, TopicOperator, labelling, model, topic_operator
from topicwire.operators.envelope import seal, unseal

PLANTED = plant(mixed=False, seed=2)  # Its subjects get the ids 0 to 7.


def filled(byte):
    return lambda data: bytes([byte]) * len(data)


@pytest.fixture
def trained():
    operator = TopicOperator(8)
    operator.process(PLANTED.texts)
    return operator


def test_the_examples_run():
    manual = Path(__file__).parents[2] / "docs" / "python.md"
    for outcome in (doctest.testmod(topic_operator), doctest.testfile(str(manual), module_relative=False)):
        assert outcome.attempted
        assert not outcome.failed


def test_a_feed_of_two_sentences_learns():
    sentences = ["Oil, oil, oil: OPEC lifts crude as OPEC meets", "Goal, goal, goal: striker wins cup for striker"]
    operator = TopicOperator(num_topics=2)
    operator.process([f"{sentence} ({number})" for number in range(300) for sentence in sentences])
    [found] = operator.infer(["OPEC and oil"])
    assert (found.topics[0].weight, found.fit, found.articles, found.warming_up) == (1, 1, 600, False)
    assert found.topics[0].label.startswith("Oil")


def test_a_new_operator_has_nothing_to_say():
    operator = TopicOperator(3)
    assert operator.process([]) == []
    assert operator.infer(["oil prices"]) == [Assignment([], tokens=2, fit=0, articles=0, warming_up=True, unknown=2)]
    assert operator.topics() == operator.catalogue() == operator.stories() == []
    assert operator.export().topic_word.shape == (0, 0)


def test_the_first_usable_article_has_a_story_and_no_topic():
    *empty, first = TopicOperator().process(["", "the of", "oil oil oil opec opec barrel rose"])
    assert [(assignment.story, assignment.articles) for assignment in empty] == [(None, 1), (None, 2)]
    assert (first.story, first.topics, first.tokens, first.fit) == (Story(0, None, 1), [], 7, 0)


def test_the_warm_up_counts_only_usable_articles():
    assignments = TopicOperator(8).process([""] * 50 + PLANTED.texts)
    assert [assignment.warming_up for assignment in assignments] == [True] * 550 + [False] * 100


@pytest.mark.parametrize("method", ["process", "infer"])
@pytest.mark.parametrize(
    ("texts", "message"),
    [("one text", "not one str"), (["new words"] * 2000 + [None], "index 2000 is NoneType"), ([b"oil"], "is bytes")],
)
def test_a_bad_batch_changes_nothing(trained, method, texts, message):
    before = trained.to_bytes()
    with pytest.raises(TypeError, match=message):
        getattr(trained, method)(texts)
    assert trained.to_bytes() == before


@pytest.fixture
def ctrl_c_works():
    """A process started in the background ignores SIGINT."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


@pytest.mark.usefixtures("ctrl_c_works")
@pytest.mark.parametrize("max_words", [100, 1000])
@pytest.mark.parametrize(("module", "step"), [(labelling, "Story"), (model, "best_words")])
def test_an_interrupted_batch_leaves_a_model_that_saves_and_goes_on(monkeypatch, max_words, module, step):
    def interrupt(*arguments, real=getattr(module, step), **options):  # noqa: B008
        signal.raise_signal(signal.SIGINT)
        return real(*arguments, **options)

    texts = [f"{text} {copy}" for copy in range(4) for text in PLANTED.texts]
    operator = TopicOperator(8, max_words=max_words)
    with monkeypatch.context() as patch:
        patch.setattr(module, step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            operator.process(texts)
    assert 0 < operator.articles < len(texts)
    resumed, undisturbed = TopicOperator.from_bytes(operator.to_bytes()), TopicOperator(8, max_words=max_words)
    resumed.process(texts[operator.articles :])
    undisturbed.process(texts)
    assert resumed.to_bytes() == undisturbed.to_bytes()


@pytest.mark.usefixtures("ctrl_c_works")
def test_a_handler_of_ctrl_c_may_save_the_model_and_exit(monkeypatch):
    def save_and_exit(*_):
        saved.append(operator.to_bytes())
        raise SystemExit

    saved, operator, undisturbed = [], TopicOperator(8, max_words=10), TopicOperator(8, max_words=10)
    undisturbed.process(PLANTED.texts[:1])
    signal.signal(signal.SIGINT, save_and_exit)
    monkeypatch.setattr(labelling, "Story", lambda *_: signal.raise_signal(signal.SIGINT))
    with pytest.raises(SystemExit):
        operator.process(PLANTED.texts)
    assert operator.vocabulary_size <= 10
    assert saved == [operator.to_bytes()] == [undisturbed.to_bytes()]


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("words", lambda words: words + 10**8),
        ("words", lambda words: words - 1),
        ("starts", lambda starts: starts * 2),
        ("starts", lambda starts: starts[:-1]),
        ("counts", lambda counts: counts[:-1]),
        ("counts", lambda counts: -counts),
    ],
)
def test_an_archive_that_the_kernel_could_not_trust_is_refused(trained, field, change):
    before, bags = trained.to_bytes(), trained.encode(PLANTED.texts)
    archive = bags._replace(**{field: change(getattr(bags, field))})
    with pytest.raises(ValueError, match="the archive"):
        trained.replace_topics(np.ones((trained.vocabulary_size, 8)), np.ones(8), archive)
    assert trained.to_bytes() == before


def test_any_iterable_will_do():
    texts = PLANTED.texts * 4
    assert TopicOperator(8).process(iter(texts)) == TopicOperator(8).process(texts)


def test_working_memory_does_not_grow_with_the_batch(trained):
    def working_memory(articles):
        texts = PLANTED.texts[:1] * articles
        tracemalloc.start()
        assignments = trained.process(texts)
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert len(assignments) == articles
        return peak - kept

    assert working_memory(40_000) < 2 * working_memory(4000)


def test_fit_falls_with_incoherence_and_unknown_words(trained):
    text = PLANTED.texts[0]
    salad = " ".join(PLANTED.words)
    coherent, jumbled, half_known, unknown = trained.infer([text, salad, text + " qxz" * 40, "qxz wvu"])
    assert coherent.fit > 0.75
    assert jumbled.fit < coherent.fit - 0.25
    assert half_known.fit == pytest.approx(coherent.fit / 2, abs=1e-4)
    assert (unknown.fit, unknown.tokens, unknown.topics) == (0, 2, [])


def test_fit_is_measured_before_learning(trained):
    operator = TopicOperator()
    first, *_, last = operator.process(PLANTED.texts)
    assert (first.fit, last.fit > 0.6) == (0, True)
    fresh = plant(seed=1).texts[:1]
    assert trained.infer(fresh)[0].fit == trained.process(fresh)[0].fit


def test_topics_list_their_heaviest_words_and_their_shares(trained):
    topics, counts = trained.topics(top_words=5), trained._model.learner.used_rows()[0]
    assert {topic.words[0] for topic in topics} == set(PLANTED.words[:320:40])
    assert [topic.share for topic in topics] == pytest.approx(counts.sum(axis=0) / counts.sum(), abs=1e-4)
    assert all(topic.label == topics[topic.id].label for topic in trained.infer(PLANTED.texts[:1])[0].topics)
    assert trained.topics(top_words=0)[0].words == []


def test_a_longer_list_of_words_begins_with_the_shorter(trained):
    whole = [topic.words for topic in trained.topics(top_words=10**9)]
    for count in (1, 2, 3, 8, 31, 100):
        assert [topic.words for topic in trained.topics(count)] == [words[:count] for words in whole]


def test_export_gives_smoothed_distributions(trained):
    words, topic_word, topic_ids, alpha = trained.export()
    assert sorted(words) == sorted({word for text in PLANTED.texts for word in text.split()})
    assert topic_word.shape == (len(topic_ids), trained.vocabulary_size) == (len(alpha), len(words))
    assert topic_word.min() > 0
    np.testing.assert_allclose(topic_word.sum(axis=1), 1)


def test_unknown_counts_the_tokens_that_the_vocabulary_lacked():
    operator = TopicOperator(2)
    assert [found.unknown for found in operator.process(["the oil oil gas", "oil coal", "coal gas"])] == [3, 1, 0]
    assert operator.infer(["oil wind wind"])[0].unknown == 2


def test_a_restored_model_keeps_its_stop_words(monkeypatch):
    data = TopicOperator(2).to_bytes()
    monkeypatch.setattr(topic_operator, "stop_words_for", lambda language: ())
    assert TopicOperator.from_bytes(data).process(["the oil"])[0].tokens == 1


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("options.num_topics", lambda number: number + 1),
        ("options.max_words", lambda _: 10),
        ("words", lambda words: words[:70]),
        ("stop_words", lambda _: [1]),
        ("articles", lambda _: 3),
        ("originals", lambda _: -1),
        ("own_tokenizer", lambda _: 1),
        ("fingerprints", lambda fingerprints: fingerprints[:-1]),
        ("fingerprints", lambda _: bytes(8_000_000)),
        ("refresh_due", lambda _: 0),
        ("history", lambda periods: periods[::-1]),
        ("blocked", lambda _: [-1]),
        ("catalogue.version", lambda _: 2**64 - 1),
        ("catalogue.next_id", lambda _: 3),
        ("catalogue.slots", lambda slots: slots[:1] * len(slots)),
        ("catalogue.slots", lambda slots: slots[1:]),
        ("catalogue.slots", lambda slots: [None, *slots[1:]]),
        ("catalogue.retired", lambda _: [7]),
        ("lexicon.words.values", filled(1)),
        ("lexicon.totals.values", filled(0)),
        ("sentences.present", lambda bits: bits[:-1]),
        ("stories.counters.values", filled(0)),
        ("stories.counters.values", filled(1)),
        ("stories.records.values", filled(0)),
        ("stories.clock.values", filled(255)),
        ("stories.clusters.cells.values", filled(31)),
        ("topics.clusters.tags.values", filled(0)),
        ("topics.clusters.terms.values", filled(1)),
        ("topics.clusters.slots.values", filled(0)),
        ("learner.progress.values", filled(0)),
        ("learner.counts.values", lambda counts: counts[:-4]),
        ("learner.word_totals.values", filled(255)),
        ("learner.topic_totals", lambda _: None),
        ("learner", lambda _: {}),
    ],
)
def test_an_intact_snapshot_with_impossible_content_is_refused(trained, path, change):
    body = parent = unseal("topicwire model", 2, trained.to_bytes())
    *parents, field = path.split(".")
    for name in parents:
        parent = parent[name]
    parent[field] = change(parent[field])
    with pytest.raises(SnapshotError):
        TopicOperator.from_bytes(seal("topicwire model", 2, body))
