"""Chromium, and a record of all that a page asks for or complains of."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.servers.process import unavailable

_FLAGS = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        unavailable("the report is tested in Chromium, which is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[f"--{flag}" for flag in _FLAGS.split()])


class Tab:
    def __init__(self, browser, **options):
        self.page = browser.new_page(**options)
        self.requests, self.complaints = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def ids(self, section="#rows"):
        """Of the topics that a section links to, in order."""
        return self.page.locator(f"{section} a").evaluate_all("links => links.map(link => +link.hash.slice(1))")

    def search(self, query):
        self.page.fill("#search", query)
        return self.ids()

    def facts(self):
        return dict(zip(self.texts("#facts dt"), self.texts("#facts dd"), strict=True))

    def scrolls_sideways(self):
        return self.page.locator("html, dialog").evaluate_all("all => all.some(e => e.scrollWidth > e.clientWidth)")
