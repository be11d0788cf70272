"""The report as a reader uses it, in Chromium."""

import random

import pytest
from playwright.sync_api import expect

from tests.report.overviews import crowded, entry, newsroom, overview, period
from topicwire.operators import TopicOperator
from topicwire.pipeline.demo.desks import ERUPTION
from topicwire.pipeline.report.overview import overview_of
from topicwire.pipeline.state import State


def test_the_first_screen_tells_what_is_large_rising_born_and_retired(show):
    tab = show(newsroom())
    expect(tab.page.locator("#summary")).to_have_text(
        "4,800 articles learned 6 topics 2 Mar – 18 Apr 2026 model 7c1e09ab"
    )
    assert tab.ids("#legend") == [0, 4, 2, 1, 5]
    shares = [float(text.removesuffix("%")) for text in tab.texts("#legend .size")]
    assert shares == pytest.approx([22.75, 19, 11, 6.25, 4], abs=0.06)
    assert tab.ids("#rising") == [5, 2]
    assert tab.texts("#rising .note") == [" change +40.0 pts to 40.0%", " change +10.0 pts to 20.0%"]
    assert tab.ids("#born") == [6, 5]
    assert tab.texts("#retired .note") == ["31 Mar 2026, into Energy"]


def test_sorting_and_the_kinds_of_topic(show):
    tab = show(newsroom())
    assert tab.ids() == [0, 4, 2, 5, 6]
    assert tab.texts("#rows .words")[-1] == "No words yet"
    for choice, ids in [("Rise", [5, 2, 6, 0, 4]), ("Newest", [6, 5, 4, 2, 0]), ("Hidden", [3]), ("Retired", [1])]:
        tab.page.get_by_role("radio", name=choice).check()
        assert tab.ids() == ids


def test_search_by_word_label_or_id_finds_every_kind(show):
    tab = show(newsroom())
    assert tab.search("oil") == [0, 3, 1]
    assert tab.texts("#rows mark") == ["oil", "oil", "turmoil"]
    assert tab.texts("#found") == ["3 matches"]
    wanted = {"ENER": [0], "oil, crude": [0], "4": [4], "#1": [1], "cafe Straße": [2], "oil goal": [], ".*": []}
    assert {query: tab.search(query) for query in wanted} == wanted
    assert tab.search(" ") == [0, 4, 2, 5, 6]


def test_a_link_opens_a_topic_and_leads_to_its_successor(show):
    tab = show(newsroom(), "#1")
    facts = tab.facts()
    assert (facts["Born"], facts["Retired"]) == ("With the model", "31 Mar 2026 · article\xa03,000")
    tab.page.click("#facts a")
    expect(tab.page.get_by_role("dialog", name="Energy")).to_be_visible()
    assert tab.facts()["Took over from"] == "gas pipeline turmoil"
    assert tab.facts()["Edits"] == "Named by an editor. Pinned, so it will not retire."
    tab.page.go_back()
    expect(tab.page.get_by_role("dialog", name="gas pipeline turmoil")).to_be_visible()
    tab.page.mouse.click(5, 300)
    tab.page.wait_for_url("**/*.html")
    expect(show(newsroom(), "#99").page.get_by_role("dialog", name="No such topic")).to_be_visible()


def test_an_update_does_not_reopen_a_topic_that_was_just_closed(show):
    page = show(newsroom(), "#1").page
    # A change of range redraws as an update does, and can come within the same task.
    close_and_redraw = "dialog => (dialog.close(), window.range.dispatchEvent(new Event('change')), dialog.open)"
    assert page.locator("#detail").evaluate(close_and_redraw) is False
    page.wait_for_url("**/*.html")


def test_hovering_reads_values_off_periods_of_unequal_length(show):
    tab = show(newsroom(), "#0")
    plot = tab.page.locator("#detail .plot")
    for step, reading in [
        (1, "20.0% 2 – 3 Mar 2026 · articles 101 to 200"),
        (30, "30.0% 31 Mar – 1 Apr 2026 · articles 3,001 to 3,100"),
        (43, "22.0% 13 – 14 Apr 2026 · articles 4,301 to 4,400"),
    ]:
        plot.hover(position={"x": plot.bounding_box()["width"] * (step + 0.5) / 48, "y": 50})
        expect(tab.page.locator("#detail-note")).to_have_text(reading)


def test_the_keyboard_reaches_a_topic_and_its_values_and_comes_back(show):
    page = show(newsroom()).page
    page.keyboard.type("/quake")
    page.locator("#rows a").press("Enter")
    expect(page.get_by_role("heading", name="quake rescue tremor")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("End")
    assert page.get_by_role("slider", name="This topic").get_attribute("aria-valuetext").startswith("40.0% ")
    page.keyboard.press("Escape")
    expect(page.locator("#rows a")).to_be_focused()
    page.wait_for_url("**/*.html")


def test_a_shuffled_archive_gets_article_numbers_for_dates(show):
    counts, times = zip(*newsroom().marks, strict=True)
    shuffled = list(zip(counts, random.Random(0).sample(times, len(times)), strict=True))
    tab = show(newsroom()._replace(marks=shuffled))
    assert tab.texts("#largest .tick") == ["0", "1,200", "2,400", "3,600", "4,800"]
    assert tab.texts("#retired .note") == ["article 3,000, into Energy"]
    assert "2026" not in tab.page.inner_text("main")


def test_a_shorter_range_changes_the_shares(show):
    tab = show(newsroom())
    tab.page.select_option("#range", label="Last 1,000 articles")
    assert dict(zip(tab.ids("#legend"), tab.texts("#legend .size"), strict=True))[5] == "19.2%"


def test_the_smallest_models(show):
    state = State(TopicOperator(num_topics=2), "7c1e09ab")
    tab = show(overview_of(state), "#1")
    assert tab.texts("#detail-title") == ["No such topic"]
    headlines = iter(ERUPTION)
    while not state.operator.topics():
        tab = show(overview_of(state))
        assert tab.texts("#notice")[0].startswith("This model has no topics yet.")
        expect(tab.page.locator("#highlights")).to_be_hidden()
        state.operator.process([next(headlines)])
    tab = show(overview_of(state))
    assert (tab.ids("#legend"), tab.texts("#legend .size")) == ([0], [f"{1 / state.operator.articles:.1%}"])
    assert tab.search("volcano") == [0]


def test_a_model_without_history_shows_its_shares_of_the_words(show):
    tab = show(overview([entry(0, "oil"), entry(1, "goal")], articles=5000))
    assert tab.texts("#rows .size") == [" share 50.0%"] * 2
    expect(tab.page.locator("#largest")).to_be_hidden()


def test_the_largest_model_is_listed_in_parts_and_searched_whole(show):
    model = crowded(10_000, 1000)
    tab = show(model)
    assert tab.texts("#kinds span") == ["10,000", "1,000", "0"]
    assert len(tab.ids()) == 100
    tab.page.click("#more")
    assert len(set(tab.ids())) == 200
    assert tab.search(model.entries[-1].label) == [10_999]


def test_the_largest_ids_are_exact(show):
    ids = [2**62 + 1, 2**62 + 2]
    tab = show(overview([entry(ids[0], "oil"), entry(ids[1], "goal")], [period(100, {ids[1]: 100})]), f"#{ids[1]}", 320)
    assert tab.texts("#detail-title") == ["goal"]
    assert not tab.scrolls_sideways()


def test_right_to_left_and_unspaced_scripts(show):
    entries = [entry(0, "نفط أوبك برميل"), entry(1, "日本 本銀 銀行 金利"), entry(2, "oil opec")]
    tab = show(overview(entries, [period(100, {0: 50, 1: 30, 2: 20})]))
    lefts = tab.page.locator("#rows .words").evaluate_all("all => all.map(w => [...w.children].map(e => e.offsetLeft))")
    assert [row[0] > row[1] for row in lefts] == [True, False, False]
    assert [tab.search(query) for query in ("اوبك", "日本銀行", "金")] == [[0], [1], [1]]


def test_the_colours_follow_the_system(show):
    page, backgrounds = show(newsroom()).page, []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.append(page.evaluate("+getComputedStyle(document.documentElement).backgroundColor.match(/\\d+/)"))
    assert backgrounds[0] < 50 < 200 < backgrounds[1]
