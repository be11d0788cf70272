"""The page that a service serves."""

import gzip
import http.client
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.report.overviews import crowded, newsroom
from tests.servers.process import free_port, wait_for
from topicwire.pipeline.report import live
from topicwire.pipeline.service.endpoints import serve_endpoints
from topicwire.pipeline.service.status import Status
from topicwire.pipeline.threads import in_background


@pytest.fixture
def served(monkeypatch):
    """The endpoints alone, which show a new `status.overview` at once."""
    monkeypatch.setattr(live, "_MIN_SECONDS_BETWEEN_RENDERS", 0)
    monkeypatch.setattr(live, "_MAX_SHARE_OF_A_CORE", 1)
    status, port = Status(), free_port()
    with serve_endpoints("127.0.0.1", port, status):
        yield SimpleNamespace(status=status, port=port, url=f"http://127.0.0.1:{port}/")


def wait_for_text(tab, selector, text):
    def is_shown():
        tab.page.clock.fast_forward(3000)
        return text in tab.page.text_content(selector)

    wait_for(is_shown, lambda: f"{text!r} in {tab.page.text_content(selector)!r}", 30, interval=0.3)


def test_a_running_service_keeps_its_page_current(rig, live_tab):
    rig.send_articles(300)
    replica = rig.start()
    rig.wait_for_outcomes()
    page, url = live_tab.page, f"http://127.0.0.1:{replica.port}/"
    page.goto(url)
    wait_for_text(live_tab, "#summary", "300 articles learned")
    found = live_tab.search("refinery")
    page.click("#rows a")
    rig.send_articles(100)
    wait_for_text(live_tab, "#summary", "400 articles learned")
    expect(page.locator("#detail-kind")).to_contain_text(f"Topic {found[0]}")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert page.input_value("#search") == "refinery"
    assert (set(live_tab.requests), live_tab.complaints) == ({url, f"{url}?content"}, [])
    replica.stop()
    wait_for_text(live_tab, "#live", "Offline")
    assert found[0] in live_tab.ids()


def test_an_update_keeps_the_readers_place(served, live_tab):
    page, model = live_tab.page, crowded(150, 0)
    page.goto(served.url + "#7")
    expect(page.locator("#notice")).to_contain_text("has not loaded a model yet")
    served.status.overview = model
    wait_for_text(live_tab, "#detail-title", model.entries[7].label)
    page.keyboard.press("Escape")
    page.select_option("#range", label="Whole stream")
    page.get_by_role("radio", name="Newest").check()
    page.click("#more")
    row = page.locator('#rows a[href="#20"]')
    row.focus()
    place, above = row.bounding_box(), page.locator("#highlights").bounding_box()

    # With no topic to draw, the chart above the list leaves.
    served.status.overview = model._replace(articles=10_000_001, periods=[])
    wait_for_text(live_tab, "#summary", "10,000,001")
    assert page.locator("#highlights").bounding_box()["height"] < above["height"]
    expect(row).to_be_focused()
    assert row.bounding_box() == pytest.approx(place, abs=1)

    served.status.overview = None
    wait_for_text(live_tab, "#live", "Waiting")
    assert len(live_tab.ids()) == 150
    assert live_tab.complaints == []


def test_a_pause_or_a_selection_holds_updates_back(served, live_tab):
    served.status.overview = newsroom()
    page = live_tab.page
    page.goto(served.url)
    page.click("#live")
    live_tab.requests.clear()
    served.status.overview = newsroom()._replace(articles=4801)
    page.clock.run_for(10_000)
    assert live_tab.requests == []
    page.click("#live")
    page.locator("#summary").select_text()
    wait_for_text(live_tab, "#live", "Paused")
    assert "4,800" in page.evaluate("String(getSelection())")
    page.evaluate("getSelection().empty()")
    wait_for_text(live_tab, "#summary", "4,801")


def test_replies_are_compressed_and_not_sent_twice(served):
    def get(path, headers):
        with closing(http.client.HTTPConnection("127.0.0.1", served.port)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return response, response.read()

    served.status.overview = crowded(1000, 0)
    response, page = get("/", {})
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'sha256-")
    assert gzip.decompress(get("/", {"Accept-Encoding": "gzip"})[1]) == page
    known = {"If-None-Match": get("/?content", {})[0].headers["ETag"]}
    assert get("/?content", known)[0].status == 304
    served.status.overview = newsroom()
    wait_for(lambda: get("/?content", known)[0].status == 200, "the new content", 10)


@pytest.mark.parametrize(("render_seconds", "renders"), [(0.001, 20), (0.2, 2)])
def test_however_often_it_is_asked_for_its_work_is_rationed(monkeypatch, render_seconds, renders):
    clock = SimpleNamespace(now=0.0, renders=0)

    def sleep(seconds):
        clock.now += seconds

    def newest_overview():
        clock.renders += 1
        sleep(render_seconds)

    monkeypatch.setattr(
        live, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: clock.now, thread_time=lambda: clock.now)
    )
    report = live.LiveReport(newest_overview)
    for _ in range(200):
        report.rendering()
    assert clock.now >= 19.9
    assert renders * 0.9 <= clock.renders <= renders


def test_a_reader_who_would_wait_too_long_is_turned_away(monkeypatch):
    monkeypatch.setattr(live, "_MAX_SECONDS_IN_THE_QUEUE", 0.01)
    rendering, may_finish = threading.Event(), threading.Event()

    def newest_overview():
        rendering.set()
        may_finish.wait()

    report = live.LiveReport(newest_overview)
    first = in_background(report.rendering, "first reader")
    rendering.wait()
    assert report.rendering() is None
    may_finish.set()
    assert first.result().content.plain == report.rendering().content.plain == b"null"
