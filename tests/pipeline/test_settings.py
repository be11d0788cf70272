import json
import os
import subprocess
import sys
import tempfile

import pytest

from tests.command import error_line, topicwire
from topicwire.pipeline.state import require_newest
from topicwire.pipeline.store import Store


def topic_count(*arguments, **variables):
    with tempfile.TemporaryDirectory() as state:
        topicwire("label", "-", "--state", state, *arguments, input="oil\n", env=os.environ | variables)
        return require_newest(Store(state)).operator.options.num_topics


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path):
    config = tmp_path / "topicwire.toml"
    config.write_text('num_topics = 3\nembed-article = false\nbrokers = ["for", "another command"]\n')
    assert topic_count(TOPICWIRE_CONFIG=str(config)) == 3
    assert topic_count("--config", config, TOPICWIRE_NUM_TOPICS="4") == 4
    assert topic_count("--config", config, "--num-topics", 5, TOPICWIRE_NUM_TOPICS="4") == 5


@pytest.mark.parametrize(
    ("content", "cause"), [("num-topic = 3", "Did you mean 'num-topics'?"), ("num-topics: 3", "line 1")]
)
def test_a_wrong_file_is_refused(tmp_path, content, cause):
    (tmp_path / "topicwire.toml").write_text(content)
    assert cause in error_line("label", "-", "--config", tmp_path / "topicwire.toml", input="")


def test_the_snapshot_carries_the_model_options(tmp_path):
    (tmp_path / "words.txt").write_text("\ufeffOil, gas\r\n")
    state, stop_words = ("--state", tmp_path / "state"), ("--stop-words", tmp_path / "words.txt")
    for options in (stop_words, (), stop_words):
        assert json.loads(topicwire("label", "-", *state, *options, input="the oil and gas\n").stdout)["tokens"] == 2
    assert "--seed is 1, not the 0" in error_line("label", "-", *state, "--seed", 1, input="")
    assert "--stop-words is another list" in error_line("label", "-", *state, "--stop-words", "none", input="")


def test_a_service_may_not_read_its_own_output():
    options = ("--brokers", "127.0.0.1:1", "--state", "unused", "--input-topic", "news", "--output-topic", "news")
    assert "--input-topic and --output-topic are both 'news'" in error_line("run", *options)


def test_help_loads_nothing_heavy():
    script = "import sys, topicwire.pipeline.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "click" in loaded
    assert not loaded & {"numba", "numpy", "confluent_kafka", "obstore", "rich"}


def test_languages_in_another_order_are_the_same_option(tmp_path):
    for languages in ("en,fr", "FR, en"):
        result = topicwire("label", "-", "--state", tmp_path, "--language", languages, input="the oil et le gaz\n")
        assert json.loads(result.stdout)["tokens"] == 2


def test_help_and_errors_do_not_quote_passwords(tmp_path):
    (tmp_path / "c.toml").write_text('schema-registry = "http://user:hunter22@127.0.0.1:1"')
    assert "hunter22" not in topicwire("run", "--config", tmp_path / "c.toml", "--help").stdout
    (tmp_path / "k").write_text("security.protocol=SASL_SSL sasl.password=hunter22")
    for source in (tmp_path / "k", "sasl.username=a\nsasl.password=hunter22"):
        options = ("--brokers", "127.0.0.1:1", "--input-topic", "in", "--output-topic", "out", "--kafka-config", source)
        assert "password=***" in error_line("redrive", *options)
