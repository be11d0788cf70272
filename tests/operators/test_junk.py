import random

import pytest

from tests.operators.newsroom import Newsroom, share_right, top_ids, trained, words_of
from topicwire.operators import TopicOperator

SUBJECTS = range(20)
FOOTER = "Subscribe to our newsletter for daily briefings. Manage your cookie preferences in account settings."


def with_footers(texts, _room):
    return [(number, f"{text}\n{FOOTER}" if number % 3 == 0 else text) for number, text in enumerate(texts)]


def with_sidebars(texts, room):
    sidebars = ["\n".join(room.sentence(subject) for subject in range(12)) for _ in range(5)]
    return [(number, f"{text}\n{sidebars[number // 400]}") for number, text in enumerate(texts)]


def with_spam(texts, room):
    templates = [room.article(100 + number) for number in range(30)]
    spam = [(None, f"Offer ref{n}x{copy} {text}") for n, text in enumerate(templates) for copy in range(40)]
    random.Random(0).shuffle(spam)
    real = list(enumerate(texts))
    return real[:500] + spam + real[500:]


@pytest.mark.parametrize("spoil", [with_footers, with_sidebars, with_spam])
def test_junk_costs_the_real_articles_at_most_two_points(spoil):
    room = Newsroom()
    texts, subjects = room.stream(SUBJECTS, 2000, sentences=1)
    clean = share_right(TopicOperator().process(texts)[1000:], subjects[1000:])
    numbers, spoilt = zip(*spoil(texts, room), strict=True)
    operator = TopicOperator()
    real = [found for number, found in zip(numbers, operator.process(spoilt), strict=True) if number is not None]
    assert clean > 0.9
    assert share_right(real[1000:], subjects[1000:]) >= clean - 0.02
    assert operator.articles == len(spoilt)
    subject_words = {word for subject in SUBJECTS for word in words_of(subject)}
    assert sum(topic.share for topic in operator.topics() if topic.words[0] in subject_words) > 0.9
    assert not any(word in topic.label.lower() for topic in operator.topics() for word in ("newsletter", "cookie"))


def test_near_copies_are_labelled_and_counted_but_teach_nothing():
    operator, article = trained(), Newsroom().article(0)
    first = operator.process([article])[0]
    before = operator.topics(), operator.export().topic_word
    copies = operator.process([f"{article} ({number})" for number in range(50)])
    assert set(top_ids(copies)) == {first.topics[0].id}
    assert (copies[-1].story.articles, copies[-1].articles) == (first.story.articles + 50, first.articles + 50)
    assert operator.topics() == before[0]
    assert (operator.export().topic_word == before[1]).all()


def test_copies_of_one_article_name_no_story_and_found_no_topic():
    operator, article = trained(), Newsroom().article(50)
    topics = operator.next_topic_id
    last = operator.process([f"{article} ({number})" for number in range(100)])[-1]
    assert (last.story.articles, last.story.label, last.topics, operator.next_topic_id) == (100, None, [], topics)


def test_a_flood_of_copies_does_not_pass_for_a_repetitive_feed():
    operator, article = trained(articles=200), Newsroom().article(50)
    assert operator.process([f"{article} ({number})" for number in range(4000)])[-1].topics == []


def test_a_feed_of_nothing_but_copies_still_learns():
    room = Newsroom()
    articles = [room.article(subject) for subject in range(3)]
    found = TopicOperator().process([f"{article} ({number})" for number in range(40) for article in articles])
    assert len(set(top_ids(found[-3:])) - {None}) == 3


def test_one_enormous_article_outweighs_no_topic():
    operator, room = trained(), Newsroom()
    before = operator.topics(3)
    operator.process([room.article(0) + " ".join(f"{room.sentence(0)} zorblat zorblat." for _ in range(20_000))])
    after = operator.topics(3)
    assert [(topic.label, topic.words) for topic in after] == [(topic.label, topic.words) for topic in before]
    assert max(topic.share for topic in after) < 0.3


def test_a_body_that_belongs_to_another_headline_does_not_decide():
    operator, room = trained(), Newsroom()
    texts = [room.article(1, headline=room.sentence(0, 6, 1), sentences=30) for _ in range(20)]
    assert share_right(operator.infer(texts), [0] * 20) > 0.5
