"""A real Prometheus scrapes running replicas, and is asked what the dashboard and the alerts would ask."""

import json
import math
import re
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.command import topicwire
from tests.servers.process import Process, wait_for
from tests.servers.prometheus import RULES, LocalPrometheus, alerts
from tests.service.news import DESKS, words_of
from topicwire.pipeline.threads import Periodic

DEPLOY = Path(__file__).parents[2] / "deploy"
DASHBOARD = json.loads((DEPLOY / "grafana" / "topicwire.json").read_text())
QUERIES = [(panel["title"], target) for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]
RISING = next(target for title, target in QUERIES if title == "Rising topics")
LAYOUTS = {"leader-standby": ("both", "both"), "scaled-out": ("learn", "label", "label")}


def as_grafana_asks(prometheus, target):
    """The labels of each series that has a number to draw. Seconds stand in for the dashboard's minutes."""
    variables = {"$job": "topicwire", "$recent": "3s", "$__rate_interval": "3s", "$__range": "5m"}
    expression = re.sub(r"\$\w+", lambda match: variables[match[0]], target["expr"])
    if target["instant"]:
        return [labels for labels, value in prometheus.query(expression) if math.isfinite(value)]
    now = time.time()
    series = prometheus.ask("query_range", query=expression, start=now - 5, end=now, step=1)["result"]
    return [item["metric"] for item in series if any(math.isfinite(float(value)) for _, value in item["values"])]


def start_watched(rig, roles, stack):
    replicas = [rig.start("--role", role, "--snapshot-seconds", 1) for role in roles]
    prometheus = LocalPrometheus(rig.folder / "prometheus", [replica.port for replica in replicas]).start()
    stack.callback(prometheus.kill)
    rig.send_articles(2000)
    rig.wait_for_outcomes()
    for replica in replicas:
        replica.wait_until(lambda replica=replica: replica.get("/readyz")[0] == 200, "readiness")
    wait_for(lambda: len(prometheus.query("topicwire_role")) == len(roles), "the first scrapes", interval=0.5)
    return prometheus


def check_no_alert_holds(prometheus):
    """Each rule's condition is asked directly, so that none hides behind its `for`."""

    def holding():
        return [rule["alert"] for rule in alerts() if prometheus.query(rule["expr"])]

    wait_for(lambda: not holding(), lambda: f"{holding()} to clear", seconds=10, interval=0.5)


def check_every_query_has_data(prometheus):
    def lacking():
        found = []
        for title, target in QUERIES:
            series, named = as_grafana_asks(prometheus, target), re.findall(r"{{(\w+)}}", target["legendFormat"])
            if not series or not all(name in labels for name in named for labels in series):
                found.append((title, target["refId"]))
        return found

    wait_for(lambda: not lacking(), lambda: f"data in {lacking()}", seconds=30, interval=1)


def check_edits_reach_every_panel(rig, prometheus):
    """Also where a panel draws the time before the edit."""

    def shown():
        series = [as_grafana_asks(prometheus, target) for _, target in QUERIES if "{{label}}" in target["legendFormat"]]
        return {(labels["topic"], labels["label"]) for panel in series for labels in panel}

    (named, _), (hidden, _), (_, label) = sorted(dict(shown()).items())[:3]
    name, word = '<b>"Ελλάδα" \\ $job</b>', min(words_of(label), key=label.lower().index)
    for edit in (("name", named, name), ("hide", hidden), ("block", word)):
        topicwire("edit", *edit, *rig.options)

    def edited():
        now = shown()
        return (named, name) in now and not any(topic == hidden or word in words_of(label) for topic, label in now)

    wait_for(edited, lambda: f"the edits to show in {shown()}", seconds=30, interval=0.5)


def check_each_article_counts_once(rig, prometheus):
    def counts_match():
        labelled = [record for record in rig.records() if record["topics"] and not record.get("repeat")]
        expected = Counter(str(record["topics"][0]["id"]) for record in labelled)
        counted = prometheus.query("sum by (topic) (topicwire_topic_articles_total)")
        return counted and all(expected[labels["topic"]] == value for labels, value in counted)

    wait_for(counts_match, "the counters to match the output", seconds=20, interval=0.5)


def check_names_exist(prometheus):
    """A misspelt metric would keep its alert quiet for ever."""
    named = set(re.findall(r"\b(?:topicwire|process)_\w+|topicwire:\w+", RULES.read_text()))
    assert named - set(prometheus.ask("label/__name__/values")) == set()
    [pipelines] = [item["query"] for item in DASHBOARD["templating"]["list"] if item["name"] == "job"]
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", pipelines).groups()
    assert prometheus.ask(f"label/{label}/values", **{"match[]": metric}) == ["topicwire"]


@pytest.mark.parametrize("roles", LAYOUTS.values(), ids=LAYOUTS)
def test_the_dashboard_and_the_alerts_on_a_running_service(rig, roles):
    with ExitStack() as stack:
        prometheus = start_watched(rig, roles, stack)
        check_no_alert_holds(prometheus)

        # Against this even mix, one desk has to rise.
        rig.send_articles(2000)
        rig.wait_for_outcomes()
        rig.articles = (item for item in rig.articles if item["desk"] == "energy" or item["id"].endswith("7"))
        feed = stack.enter_context(closing(Periodic(lambda: rig.send_articles(10), 0.05)))
        rig.wait_for_more(900)
        [top, *_] = wait_for(lambda: as_grafana_asks(prometheus, RISING), "a rising topic", interval=0.5)
        assert words_of(top["label"]) <= words_of(DESKS["energy"])

        check_every_query_has_data(prometheus)
        check_names_exist(prometheus)
        check_edits_reach_every_panel(rig, prometheus)
        check_no_alert_holds(prometheus)
        feed.close()
        check_each_article_counts_once(rig, prometheus)


def test_the_sample_feed_dwells_on_one_desk_and_stops_cleanly(rig):
    rig.start("--embed-article")
    options = ["--brokers", rig.brokers, "--input-topic", rig.input, "--rate", 1000, "--seed", 1, "--spell", 10**6]
    feed = Process([sys.executable, DEPLOY / "sample_feed.py", *options], rig.folder / "feed.log").start()
    try:
        rig.wait_for_outcomes(500)
        feed.popen.terminate()
        assert (feed.popen.wait(30), feed.log) == (0, "")
    finally:
        feed.kill()
    [(_, most), (_, next_most)] = Counter(record["article"]["desk"] for record in rig.records()).most_common(2)
    assert most > 2 * next_most


def test_panels_have_ids_and_places_of_their_own():
    panels = DASHBOARD["panels"]
    cells = [
        (place["x"] + x, place["y"] + y)
        for place in (panel["gridPos"] for panel in panels)
        for x in range(place["w"])
        for y in range(place["h"])
    ]
    assert len(set(cells)) == len(cells)
    assert max(x for x, _ in cells) < 24
    assert len({panel["id"] for panel in panels}) == len(panels)
