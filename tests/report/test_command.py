import os
import resource
import stat

import pytest

from tests.command import error_line, topicwire
from tests.report.overviews import newsroom
from topicwire.operators import TopicOperator
from topicwire.operators.edits import Hide, Merge, Name
from topicwire.pipeline.demo.sample import generate_articles
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.report.page import write_report
from topicwire.pipeline.state import State, save_plain
from topicwire.pipeline.store import Store
from topicwire.pipeline.threads import in_background


def test_the_command_shows_a_saved_model_with_its_edits(shared_tab, tmp_path):
    operator = TopicOperator(num_topics=8)
    operator.process([article["text"] for article in generate_articles(600)])
    first, second, third = (topic.id for topic in operator.topics()[:3])
    operator.edit(Name(first, "</script> & <b>"), Merge(second, first), Hide(third))
    save_plain(Store(str(tmp_path)), State(operator, "7c1e09ab"))
    topicwire("report", tmp_path / "out.html", "--state", tmp_path)
    shared_tab.page.goto((tmp_path / "out.html").as_uri())
    assert set(shared_tab.ids()) == operator.shares().keys() - {third}
    assert shared_tab.texts("#retired .note")[0] == f"article {operator.articles}, into </script> & <b>"


def test_a_state_without_a_model_leaves_no_file(tmp_path):
    assert "holds no snapshot" in error_line("report", tmp_path / "out.html", "--state", tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_old_page_and_nothing_else(tmp_path):
    out = tmp_path / "out.html"
    out.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(UserError, match=r"cannot write .*out\.html: File too large"):
            write_report(newsroom(), out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "old")
    with pytest.raises(UserError, match="No such file or directory"):
        write_report(newsroom(), tmp_path / "missing" / "out.html")


def test_a_link_and_the_permissions_stay(tmp_path):
    target, link = tmp_path / "target.html", tmp_path / "link.html"
    target.touch(0o600)
    link.symlink_to(target)
    write_report(newsroom(), link)
    assert (link.is_symlink(), stat.S_IMODE(target.stat().st_mode)) == (True, 0o600)
    assert target.read_bytes().endswith(b"</html>\n")


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    received = in_background(pipe.read_bytes, "reader")
    write_report(newsroom(), pipe)
    assert pipe.is_fifo()
    assert received.result(10).endswith(b"</html>\n")
