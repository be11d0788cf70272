import json
import os
import re
from collections import Counter

from tests.command import error_line, on_terminal, topicwire
from topicwire.operators import TopicOperator
from topicwire.pipeline.demo.desks import DESKS, ERUPTION
from topicwire.pipeline.demo.sample import generate_articles


def test_without_a_terminal_it_prints_a_plain_summary():
    summary = topicwire("demo").stdout
    assert summary.startswith("Labelled 3,000 articles, with 0 dead letters.")
    assert "\x1b" not in summary
    assert len(re.findall(r"^ *\d+ +[\d.]+%", summary, re.MULTILINE)) == len(DESKS) + 1
    assert json.loads(summary.splitlines()[-1])["model"]["articles"] == 3000
    rows = [re.split("  +", line.strip()) for line in summary.partition("It began:")[2].splitlines()[3:8]]
    assert [row[:2] for row in rows] == [[str(number), title] for number, title in enumerate(list(ERUPTION)[:5], 1)]
    assert [row[2] for row in rows[:2]] == ["(not named yet)"] * 2
    assert all("Mount Kelvara" in row[2] for row in rows[2:])


def test_each_desk_of_the_sample_gets_a_topic_of_its_own():
    articles = list(generate_articles(3000))
    assignments = TopicOperator().process(f"{article['title']}\n{article['text']}" for article in articles)
    pairs = Counter(
        (article["desk"], found.topics[0].id)
        for article, found in zip(articles, assignments, strict=True)
        if found.topics
    )
    commonest = dict(pair for pair, count in pairs.items() if count > 300)
    assert (commonest.keys(), len(set(commonest.values()))) == (DESKS.keys(), len(DESKS))


def test_on_a_terminal_it_shows_the_users_file_live(articles, write):
    shown = on_terminal("demo", write("news.jsonl", [*articles, {"no": "text"}]), "--num-topics", 8)
    assert len(set(re.findall(r"(\d+) articles labelled", shown))) > 2
    assert shown.count("The newest story") > 2
    assert "Labelled 300 articles, with 1 dead letters." in shown


def test_a_file_larger_than_the_embedded_broker_keeps_loses_nothing(articles, write):
    path = write("news.jsonl", [article | {"text": article["text"] * 20} for article in articles] * 6)
    assert path.stat().st_size > 15_000_000
    assert topicwire("demo", path).stdout.startswith("Labelled 1,800 articles")


def test_the_properties_for_the_users_own_cluster_do_not_reach_the_embedded_broker(articles, write):
    environment = os.environ | {"TOPICWIRE_KAFKA_SECURITY_PROTOCOL": "SSL"}
    assert topicwire("demo", write("news.jsonl", articles), env=environment).stdout.startswith("Labelled 300 articles")


def test_an_empty_file_is_an_error(write):
    assert "no article was labelled" in error_line("demo", write("empty.jsonl", []))
