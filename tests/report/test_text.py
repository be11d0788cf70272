"""Words and names stay text, whatever they hold."""

from playwright.sync_api import expect

from tests.report.browser import Tab
from tests.report.overviews import entry, newsroom, overview, period
from tests.servers.process import wait_for
from topicwire.pipeline.report.page import write_report

AWKWARD = [
    "</script><script>window.ran=1</script>",
    "<!--<script>",
    "<img src=x onerror=window.ran=1>",
    "</noscript></table><h1>x</h1>",
    "\"'`\\u003c&amp;",
    "line\u2028paragraph\u2029end",
    "$content ${script} $$",
    "\u202eoverride\u2069",
    "__proto__",
    "W" * 100,
]


def awkward():
    entries = [entry(topic, AWKWARD, label=text, named=True, born=topic) for topic, text in enumerate(AWKWARD)]
    entries.append(entry(10, AWKWARD, label=AWKWARD[-1], retired=50, successor=9))
    return overview(entries, [period(100, {topic: 15 - topic for topic in range(11)})])


def test_markup_is_shown_as_it_is(show):
    tab = show(awkward(), "#0")
    assert tab.texts("#rows .label") == tab.texts("#detail-words bdi") == AWKWARD
    assert tab.texts("#legend .label") == AWKWARD[:8]
    tab.page.keyboard.press("Escape")
    assert len(tab.search("<img")) == 11
    assert set(tab.texts("#rows mark")) == {AWKWARD[2]}
    assert tab.page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_nothing_scrolls_sideways(show):
    for model, fragment in ((newsroom(), "#0"), (awkward(), "#9")):
        tab = show(model, fragment)
        for width in (320, 720, 1000):
            tab.page.set_viewport_size({"width": width, "height": 720})
            assert not tab.scrolls_sideways(), width


def test_the_topics_can_be_read_without_scripts(browser, tmp_path):
    model = awkward()
    model.entries.append(entry(11, "advert", hidden=True))
    write_report(model._replace(shares=model.shares | {11: 0.5}), tmp_path / "report.html")
    tab = Tab(browser, java_script_enabled=False, viewport={"width": 320, "height": 720})
    tab.page.goto((tmp_path / "report.html").as_uri())
    expect(tab.page.get_by_role("table")).to_be_visible()
    assert tab.page.get_by_role("rowheader").all_text_contents() == AWKWARD
    assert (len(tab.requests), tab.complaints, tab.scrolls_sideways()) == (1, [], False)
    tab.page.context.close()


def test_the_policy_would_stop_markup_that_got_in(browser, tmp_path):
    path = tmp_path / "report.html"
    write_report(newsroom(), path)
    (tmp_path / "other.js").write_text("window.ran = 1")
    added = '<script>window.ran = 1</script><script src="other.js"></script><style>h1 { display: none }</style>'
    added += '<img src="other.png" onerror="window.ran = 1"></main>'
    path.write_bytes(path.read_bytes().replace(b"</main>", added.encode()))
    tab = Tab(browser)
    tab.page.add_init_script("window.refused = []; onsecuritypolicyviolation = e => refused.push(e.effectiveDirective)")
    tab.page.goto(path.as_uri())
    tab.page.evaluate("fetch('other.js').catch(() => {})")
    tab.page.evaluate("() => { try { document.body.innerHTML = '<b>' } catch {} }")
    expect(tab.page.locator("h1")).to_be_visible()
    refused = [
        "script-src-elem",
        "script-src-attr",
        "style-src-elem",
        "img-src",
        "connect-src",
        "require-trusted-types-for",
    ]
    wait_for(lambda: set(tab.page.evaluate("refused")) == set(refused), lambda: tab.page.evaluate("refused"), 10)
    assert tab.page.evaluate("window.ran") is None
    tab.page.context.close()
