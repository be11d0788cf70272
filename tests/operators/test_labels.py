import re

import pytest

from tests.operators.newsroom import Newsroom, trained, words_of
from topicwire.operators import TopicOperator
from topicwire.operators.clusters.display import displayed


def labels_after(headlines, articles=12, language="en", body=None):
    """The story's label and the topic's, after reports that take these headlines in turn."""
    operator, room = trained(language=language), Newsroom()
    reports = [room.reports(50, headlines[number % len(headlines)], 1)[0] for number in range(articles)]
    if body:
        reports = [report.replace("\n", f"\n{room.sentence(50)} {body} ", 1) for report in reports]
    last = operator.process(reports)[-1]
    return last.story.label, last.topics[0].label


@pytest.mark.parametrize(
    ("language", "headlines", "phrases"),
    [
        (
            "en",
            ["{} in Hong Kong as interest rates {}", "Interest rates {}, {} Hong Kong"],
            ["Hong Kong", "interest rates"],
        ),
        ("en", ["{} at the Bank of England, {}", "{}: Bank of England, {}"], ["Bank of England"]),
        ("en", ["{}, iPhone, {}, NATO"], ["iPhone", "NATO"]),
        ("en", ["{} {}, F-35, {}, AT&T"], ["F-35", "AT&T"]),
        ("de", ["{} im Fußball, {} auf der Straße"], ["Fußball", "Straße"]),
        ("fr", ["{} à l'Assemblée nationale, {}"], ["Assemblée nationale"]),
        ("fr", ["{} en Côte d'Ivoire, {}"], ["Côte d'Ivoire"]),
        ("es", ["{} en Castilla y León, {}"], ["Castilla y León"]),
        ("ru", ["{} в Нижнем Новгороде, {}"], ["Нижнем Новгороде"]),
        ("ar", ["{}، الأمم المتحدة، {}"], ["الأمم المتحدة"]),
        ("zh", ["{}，香港交易所，{}"], ["香港交易所"]),
    ],
)
def test_names_and_phrases_are_whole_and_as_written(language, headlines, phrases):
    for label in labels_after(headlines, language=language):
        assert all(phrase in label or phrase.capitalize() in label for phrase in phrases), label


def test_capitals_come_from_the_text_where_headlines_are_full_of_them():
    for label in labels_after(["Wheat Harvest Fails Across Ukraine {}"], body="the wheat harvest fails across Ukraine"):
        assert "harvest" in label
        assert "Ukraine" in label


def test_a_word_in_a_phrase_is_written_as_the_phrase_has_it():
    for label in labels_after(["Wall Street Rallies, {}"], body="as the streets filled beyond the walls"):
        assert "Wall Street" in label


@pytest.mark.parametrize("ending", [" - Harbour Gazette", " | Gazette", " – Harbour Gazette"])
def test_a_sites_name_at_the_end_of_titles_is_in_no_label(ending):
    operator, texts = trained(), Newsroom().stream(range(12), 900)[0]
    texts[::3] = [text.replace("\n", f"{ending}\n") for text in texts[::3]]
    assert "Gazette" not in repr(operator.process(texts)[200:])


def test_headlines_that_differ_in_one_word_are_no_copies():
    headlines = [f"Quill inquiry hears witness {word}" for word in words_of(50)[:3]]
    assert "Quill" in TopicOperator().process(headlines)[-1].story.label


def test_the_commoner_of_a_singular_and_a_plural_stands_for_both():
    operator = trained()
    operator.process(["Lago", *Newsroom().reports(50, "{} Lagos {}", 20)])
    assert "lagos" in operator.topics()[-1].words


@pytest.mark.parametrize(
    ("language", "forms"),
    [("en", ["film", "films"]), ("en", ["city", "cities"]), ("de", ["Wahl", "Wahlen"]), ("it", ["governo", "governi"])],
)
def test_no_singular_stands_beside_its_plural(language, forms):
    for label in labels_after([f"{{}}, {forms[0]}, {{}}, {forms[1]}, {{}}"], language=language):
        assert sum(word.lower() in map(str.lower, forms) for word in label.split(", ")) == 1, label


def test_a_byline_is_in_no_label():
    for label in labels_after(["{} harvest fails {}"], body="reports Jillian Pollack and Jillian Pollack alone"):
        assert "harvest" in label.lower()
        assert "Pollack" not in label


def test_a_label_has_five_words_at_most():
    labels = labels_after(
        [f"Royal Tarvo Bay Harbour Pilots Union Strike Ballot {word}" for word in words_of(0)], articles=30
    )
    labels += tuple(topic.label for topic in trained(20, 2000).topics())
    assert {len(label.split()) for label in labels} <= {1, 2, 3, 4, 5}


def test_a_label_follows_its_topic_and_is_otherwise_steady():
    operator, room = trained(), Newsroom()
    settled = [found.topics[0] for found in operator.process(room.reports(0, "{} {} " + words_of(0)[0], 1))]
    labels = [found.topics[0].label for found in operator.process(room.stream([0], 300)[0])]
    assert len(set(labels)) <= 4
    last = operator.process(room.reports(0, "Tarvo, {}, {}, " + words_of(0)[0], 300))[-1].topics[0]
    assert (last.id, "Tarvo" in last.label) == (settled[0].id, True)


@pytest.mark.parametrize(("articles", "is_stored"), [(1, False), (2, False), (3, True)])
def test_a_phrase_is_stored_once_three_articles_use_it(articles, is_stored):
    operator = trained()
    reports = Newsroom().reports(50, "{}, Ada Quill, {}", articles)
    operator.process(reports + [f"{reports[0]} ({number})" for number in range(10)])
    model, quill = operator._model, operator.export().words.index("quill")
    bound = [
        (c.terms["neighbours"] == quill) & (c.terms["bonds"] > 0)
        for c in (model.stories.clusters, model.topics.clusters)
    ]
    assert any(found.any() for found in bound) == is_stored == (b"Ada Quill" in operator.to_bytes())


def test_a_snapshot_does_not_tell_the_order_of_an_articles_words():
    def stored(headline, body):
        operator = trained()
        operator.process([f"{headline}\n{body}"])
        # These hold hashes of whole texts, and a few bits of those of pairs.
        operator._model.window, operator._model.phrases = TopicOperator()._model.window, TopicOperator()._model.phrases
        return operator.to_bytes()

    assert stored("Quill accuses Vance", "secret payment reached lawyer") == stored(
        "Vance accuses Quill", "lawyer reached payment secret"
    )


@pytest.mark.parametrize(
    ("stored", "shown"),
    [("oil, gas", "Oil, gas"), ("iPhone, sales", "iPhone, sales"), ("a\u202eb\x1b, c\nd", "Ab, c d"), ("", None)],
)
def test_a_label_is_shown_as_plain_text(stored, shown):
    assert displayed(stored.encode()) == shown


def test_a_tokenizer_of_the_users_gets_labels_too():
    operator = TopicOperator(tokenizer=lambda text: re.findall(r"\w+", text.lower()))
    found = operator.process(Newsroom().stream([0, 1], 100)[0])[-1]
    assert set(re.findall(r"\w+", found.topics[0].label.lower())) & {words_of(0)[0], words_of(1)[0]}
