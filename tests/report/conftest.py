import pytest

from tests.report.browser import Tab, chromium
from tests.service.conftest import make_rig, rig  # noqa: F401
from topicwire.pipeline.report.page import write_report


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def shared_tab(browser):
    """A new tab costs more than most tests."""
    return Tab(browser)


@pytest.fixture
def show(shared_tab, tmp_path):
    """Opens an overview's report, which must ask for nothing else and cause no error."""
    shared_tab.requests.clear()
    shared_tab.complaints.clear()
    opened = []

    def open_report(overview, fragment="", width=1280):
        path = tmp_path / f"report-{len(opened)}.html"
        write_report(overview, path)
        opened.append(path.as_uri())
        shared_tab.page.set_viewport_size({"width": width, "height": 720})
        shared_tab.page.goto(opened[-1] + fragment)
        return shared_tab

    yield open_report
    assert (shared_tab.requests, shared_tab.complaints) == (opened, [])


@pytest.fixture
def live_tab(browser):
    tab = Tab(browser)
    tab.page.clock.install()
    yield tab
    tab.page.context.close()
