import json
import tempfile

import numpy as np
import pytest

from tests.command import error_line, on_terminal, topicwire
from tests.operators.planted import plant
from tests.operators.subprocesses import run_python
from topicwire.operators import TopicOperator
from topicwire.operators.batch.options import ALGORITHMS
from topicwire.pipeline.archive import intake, memory
from topicwire.pipeline.archive.fitting import fit_state
from topicwire.pipeline.archive.settings import FitSettings
from topicwire.pipeline.demo.sample import generate_articles
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.reading.articles import Article
from topicwire.pipeline.settings import ModelSettings
from topicwire.pipeline.state import require_newest
from topicwire.pipeline.store import Store

TEXTS = plant(4, 300).texts


def fit(texts, model=None, **settings):
    articles = (Article(None, text, None) for text in texts)
    return fit_state(articles, model or ModelSettings(num_topics=4), FitSettings(**settings)).operator


def test_label_goes_on_from_a_fitted_model_that_knows_its_articles(write, articles, tmp_path):
    state, archive = tmp_path / "state", write("archive.jsonl", articles[:250])
    said = topicwire("fit", archive, "--state", state).stderr
    topics = require_newest(Store(str(state))).operator.topics()
    assert f"Fitted {len(topics)} topics to 250 articles with refined" in said
    output = topicwire("label", write("later.jsonl", articles[249:]), "--state", state).stdout
    records = [json.loads(line) for line in output.splitlines()]
    assert [record.get("repeat", False) for record in records] == [True] + [False] * 50
    assert records[-1]["model"]["articles"] == 300

    saved = {path: path.read_bytes() for path in state.iterdir()}
    assert "holds a model already" in error_line("fit", archive, "--state", state)
    assert {path: path.read_bytes() for path in state.iterdir()} == saved


def test_a_bad_line_is_reported_and_the_rest_are_fitted(articles, tmp_path):
    lines = "\n".join([*map(json.dumps, articles), '{"text": '])
    options = "--state", tmp_path / "state", "--algorithm", "vb", "--particles", 3
    result = topicwire("fit", "-", *options, input=lines, check=False)
    assert result.returncode == 1
    for message in (":301:", "1 of the lines could not be read", "--particles has no effect on vb", "to 300 articles"):
        assert message in result.stderr
    assert len(list((tmp_path / "state").iterdir())) == 1


def test_a_terminal_shows_progress(write, articles, tmp_path):
    assert "Fitting with refined" in on_terminal("fit", write("a.jsonl", articles), "--state", tmp_path / "state")


def test_srem_gives_the_model_that_label_gives():
    operator = TopicOperator(4)
    operator.process(TEXTS)
    assert fit(TEXTS, algorithm="srem").to_bytes() == operator.to_bytes()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_history_covers_the_archive(algorithm):
    history = fit(TEXTS, algorithm=algorithm).history()
    assert history[-1].end == len(TEXTS)
    assert sum(period.amounts.sum() for period in history) == pytest.approx(
        len(TEXTS), rel=0.1 if algorithm == "srem" else 0.01
    )


def test_options_reach_the_algorithm():
    changes = {}, {"sweeps": 3}, {"alpha": 2}, {"word_prior": 2}, {"particles": 5}, {"revisits": 1}
    changes += ({"min_effective_particles": 30},)
    models = {fit(TEXTS[:100], algorithm="particle-filter", **change).to_bytes() for change in changes}
    assert len(models) == len(changes)
    with pytest.raises(UserError, match="--alpha is not a number"):
        FitSettings(alpha=float("nan"))


def test_repeats_and_wordless_articles_are_left_out_however_the_archive_is_read(monkeypatch):
    expected = fit(TEXTS).export().topic_word
    monkeypatch.setattr(intake, "_BATCH_ARTICLES", 7)
    monkeypatch.setattr(intake, "_BYTES_IN_MEMORY", 100)
    with_noise = [*TEXTS[:100], *TEXTS[:20], *["", "the \ud800"] * 10, *TEXTS[100:]]
    np.testing.assert_array_equal(fit(with_noise).export().topic_word, expected)


def test_counts_belong_to_the_right_words_after_others_made_room():
    rare = plant(100, 300, length=3).texts
    texts = [f"{text} {words.replace('a', 'y')}q" for text, words in zip(TEXTS, rare, strict=True)]
    operator = fit(texts, ModelSettings(num_topics=4, max_words=400), algorithm="gibbs", sweeps=2)
    totals = operator._model.learner.used_rows()[1]
    tokens = " ".join(texts).split()
    assert len(set(tokens)) > 2 * operator.vocabulary_size
    expected = np.array([tokens.count(word) for word in operator.export().words])
    np.testing.assert_allclose(totals / totals.sum(), expected / expected.sum(), rtol=1e-5)


@pytest.mark.parametrize("algorithm", ["refined", "srem"])
@pytest.mark.parametrize(("texts", "cause"), [([], "there is no article"), (["the", "12"], "none of the 2 articles")])
def test_an_archive_with_no_usable_word_is_refused(texts, cause, algorithm):
    with pytest.raises(UserError, match=cause):
        fit(texts, algorithm=algorithm)


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"algorithm": "cvb0"}, "the algorithm refined"),
        ({"algorithm": "particle-filter", "particles": 4096}, "particles"),
    ],
)
def test_what_memory_cannot_hold_is_refused_before_all_is_read(settings, remedy, monkeypatch):
    monkeypatch.setattr(memory, "usable_memory", lambda: 30e6)
    texts = iter(plant(4, 5000).texts)
    with pytest.raises(UserError, match=f"would need .* GB.*{remedy}"):
        fit(texts, ModelSettings(), **settings)
    assert list(texts)


def test_an_article_too_long_to_count_exactly_is_refused(monkeypatch):
    monkeypatch.setattr(intake, "EXACT_BELOW", 100)
    with pytest.raises(UserError, match="an article has 100 words, and the limit is 99"):
        fit([*TEXTS, "oil " * 100])


def test_a_temporary_folder_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "_BYTES_IN_MEMORY", 100)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(UserError, match="TMPDIR"):
        fit(TEXTS)


def test_the_service_imports_no_algorithm():
    code = "import sys, topicwire.pipeline.cli, topicwire.pipeline.service.supervisor; print(*sys.modules)"
    assert [name for name in run_python(code).split() if ".batch." in name] == []


@pytest.mark.parametrize("algorithm", ["srem", "refined"])
def test_a_delete_event_in_the_archive_drops_its_story(tmp_path, algorithm):
    lone = {"id": "lone", "title": "Quibble sues Zorblat", "text": "Libel writ served."}
    lines = [*generate_articles(60), lone, {"id": "lone", "deleted": True}]
    (tmp_path / "archive.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    topicwire(
        "fit", tmp_path / "archive.jsonl", "--state", tmp_path / "state", "--num-topics", 4, "--algorithm", algorithm
    )
    operator = require_newest(Store(str(tmp_path / "state"))).operator
    assert operator.articles == 61
    assert operator.infer([lone["title"]])[0].story is None
