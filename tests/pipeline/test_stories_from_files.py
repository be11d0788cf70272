"""Dates and delete events in files, as `label` gives them to the model."""

import json

import pytest

from tests.command import topicwire
from tests.schemas import validate
from tests.service.news import lone_report
from topicwire.operators import TopicOperator
from topicwire.pipeline.demo.sample import generate_articles
from topicwire.pipeline.reading.articles import Article
from topicwire.pipeline.reading.dates import time_of
from topicwire.pipeline.state import require_newest
from topicwire.pipeline.store import Store

MARCH = 1772442000


def label(state, *items):
    lines = "".join(json.dumps(item) + "\n" for item in items)
    output = topicwire("label", "-", "--state", state, "--num-topics", 8, input=lines).stdout
    return [json.loads(line) for line in output.splitlines()]


def saved_operator(state):
    return require_newest(Store(str(state))).operator


@pytest.mark.parametrize(
    ("original", "seconds"),
    [
        ({"text": "oil", "published": "2026-03-02T09:00Z"}, MARCH),
        ({"text": "oil", "fields.pubDate": "2026-03-02"}, MARCH - 9 * 3600),
        ({"time": "2027-01-01", "after": json.dumps({"text": "oil", "date": MARCH})}, MARCH),
        ({"text": "oil", "published": "soon"}, 7),
        ("oil", 7),
    ],
)
def test_an_articles_time_is_its_date_or_else_its_messages(original, seconds):
    assert time_of(Article(None, "oil", original, sent_at=7)) == seconds


def test_the_model_is_given_each_date_and_none_where_there_is_none(tmp_path):
    articles = list(generate_articles(60))
    times = [MARCH + 86_400 * number if number % 4 else None for number in range(60)]
    records = label(tmp_path, *(article | {"date": time} for article, time in zip(articles, times, strict=True)))
    operator, texts = TopicOperator(8), [f"{article['title']}\n{article['text']}" for article in articles]
    operator.process(texts, ids=[article["id"] for article in articles], times=times)
    assert saved_operator(tmp_path).to_bytes() == operator.to_bytes()
    validate("assignment", records)


def test_an_article_without_a_word_has_a_null_story(tmp_path):
    [record] = label(tmp_path, {"id": "a", "text": "the 123"})
    assert (record["story"], record["topics"]) == (None, [])
    validate("assignment", [record])


@pytest.mark.parametrize("identifier", ["a-17", 1], ids=["own id", "row number"])
def test_a_deletion_drops_its_story_before_the_next_article(tmp_path, identifier):
    gone = {"id": identifier, "deleted": True}
    first, _, second = label(tmp_path, lone_report("libel") | {"id": identifier}, gone, lone_report("libel", 1))
    assert [story.id for story in saved_operator(tmp_path).stories()] == [second["story"]["id"]]
    assert second["story"]["id"] > first["story"]["id"]


def test_a_file_of_deletions_alone_is_saved(tmp_path):
    _, kept = label(tmp_path, lone_report("libel"), lone_report("kept"))
    label(tmp_path, {"id": "libel-0", "deleted": True})
    assert [story.id for story in saved_operator(tmp_path).stories()] == [kept["story"]["id"]]
