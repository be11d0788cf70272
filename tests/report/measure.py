"""The report's figures in the manual: python -m tests.report.measure"""

import multiprocessing
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from tests.report.browser import chromium
from tests.report.overviews import crowded
from tests.servers.process import free_port
from topicwire.operators import TopicOperator
from topicwire.pipeline.demo.sample import generate_articles
from topicwire.pipeline.report.live import Body
from topicwire.pipeline.report.page import write_report
from topicwire.pipeline.service.endpoints import serve_endpoints
from topicwire.pipeline.service.status import Status

RUNS, CLIENTS, SECONDS = 5, 16, 20


def one_run(browser, model, path):
    """CPU seconds to write the page, and of Chromium's main thread to open it and to answer a first keystroke."""
    started = time.process_time()
    write_report(model, path)
    written = time.process_time() - started
    page = browser.new_page()
    page.goto(path.parent.as_uri())
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_until_painted():
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    before = busy_until_painted()
    page.goto(path.as_uri())
    opened = busy_until_painted()
    page.keyboard.type("/e")
    typed = busy_until_painted()
    page.context.close()
    return written, opened - before, typed - opened


def fetch_for_ever(port):
    def fetch(_):
        request = urllib.request.Request(f"http://127.0.0.1:{port}/", headers={"Accept-Encoding": "gzip"})
        while True:
            urllib.request.urlopen(request).read()

    list(ThreadPoolExecutor(CLIENTS).map(fetch, range(CLIENTS)))


def serving_load(model):
    """The share of a core that the endpoints' threads take beside a labelling loop, while clients never let up."""
    operator, status, port = TopicOperator(), Status(), free_port()
    status.overview = model
    texts = [article["text"] for article in generate_articles(500)]
    operator.process(texts)
    clients = multiprocessing.get_context("spawn").Process(target=fetch_for_ever, args=(port,))
    with serve_endpoints("127.0.0.1", port, status):
        clients.start()
        time.sleep(3)
        started, others = time.monotonic(), time.process_time() - time.thread_time()
        while time.monotonic() < started + SECONDS:
            operator.infer(texts)
        load = (time.process_time() - time.thread_time() - others) / (time.monotonic() - started)
        assert clients.is_alive()
        clients.kill()
    return load


def main():
    print("| Topics | Retired | File | Gzipped | Write | Open | Keystroke | Serving |")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        for live in (100, 1000, 10_000):
            model, path = crowded(live, live // 10), Path(folder) / "report.html"
            runs = [one_run(browser, model, path) for _ in range(RUNS)]
            sizes = [f"{len(data) / 1e6:.2f} MB" for data in Body.of(path.read_bytes())[:2]]
            times = [f"{1000 * median(column):.0f} ms" for column in zip(*runs, strict=True)]
            cells = [f"{live:,}", f"{live // 10:,}", *sizes, *times, f"{serving_load(model):.1%}"]
            print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
