"""A store that is down, slow, full, damaged, empty or someone else's."""

import itertools
import resource
import shutil

import pytest

from tests.command import error_line, topicwire
from tests.service.checker import check, check_outcomes
from tests.service.rig import QUICK

OFTEN = ("--snapshot-seconds", 0.2)


def run_twice(rig):
    for _ in range(2):
        rig.send_articles(100)
        rig.drain()
    return [rig.folder / "state" / name for name in rig.snapshots()]


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def test_damaged_snapshots_are_passed_over_and_counted(rig):
    _, flipped, truncated = run_twice(rig)
    flip_a_bit(flipped)
    truncated.write_bytes(truncated.read_bytes()[:-100])
    listing = topicwire("snapshots", "--state", rig.state, check=False)
    assert [("damaged" in line) for line in listing.stdout.splitlines()[1:]] == [False, True, True]
    assert listing.returncode == 1
    rig.send_articles(100)
    replica = rig.start()
    rig.wait_for_outcomes()
    assert replica.metric("damaged_snapshots_total") == 2
    log = replica.stop().log
    assert all(f"snapshot {path.name} in {rig.state} is damaged" in log for path in (flipped, truncated))
    assert "after replaying 200 messages" in log
    check(rig)


@pytest.mark.parametrize(("loss", "cause"), [("damaged", "is damaged: its checksum"), ("gone", "holds no snapshot")])
def test_without_any_snapshot_it_refuses_until_a_blank_model_is_adopted(rig, loss, cause):
    for path in run_twice(rig):
        flip_a_bit(path) if loss == "damaged" else path.unlink()
    line = error_line("run", *rig.options, *QUICK)
    assert cause in line
    assert "topicwire adopt" in line
    rig.command("adopt", "--num-topics", 8)
    rig.send_articles(50)
    rig.drain()
    check_outcomes(rig)
    assert rig.saved_state().operator.articles == 50
    assert len({record["model"]["id"] for record in rig.records()}) == 2


@pytest.mark.long
def test_a_backup_older_than_the_journal_costs_learning_but_no_output(rig):
    rig.send_articles(100)
    rig.drain()
    shutil.copytree(rig.state, rig.folder / "backup")
    for _ in range(3):
        rig.send_articles(100)
        rig.drain("--keep-snapshots", 2)
    rig.state = str(rig.folder / "backup")
    rig.send_articles(100)
    replica = rig.start()
    rig.wait_for_outcomes()
    unlearned = replica.metric("unlearned_articles_total", cause="recovery")
    replica.stop()
    check_outcomes(rig)
    assert 0 < unlearned == 500 - rig.saved_state().operator.articles


@pytest.mark.long
def test_a_state_is_refused_to_another_pipeline_and_under_another_model_option(make_rig):
    first, second = make_rig(), make_rig()
    first.drain()
    assert "--num-topics is 9, not the 8" in error_line("run", *first.options, "--num-topics", 9)
    second.state = first.state
    assert f"belongs to the pipeline with the input '{first.input}'" in error_line("run", *second.options)


@pytest.mark.long
def test_a_deleted_journal_is_refused_until_adopted_and_repeats_nothing(rig):
    rig.send_articles(100)
    rig.drain()
    rig.send_articles(100)
    replica = rig.start()
    rig.wait_for_outcomes()
    replica.kill()
    rig.delete_topic(rig.journal)
    assert "which was deleted" in error_line("run", *rig.options)
    rig.wait_for_empty_election()
    rig.command("adopt")
    rig.send_articles(100)
    rig.drain()
    check_outcomes(rig)
    assert len({record["model"]["id"] for record in rig.records()}) == 1


def test_without_journal_or_group_the_snapshots_position_is_adopted(rig):
    rig.send_articles(30)
    rig.drain()
    rig.delete_topic(rig.journal)
    rig.admin.delete_consumer_groups([rig.group])[rig.group].result()
    rig.command("adopt")
    rig.send_articles(30)
    rig.drain()
    check_outcomes(rig)


def test_labelling_goes_on_while_the_disk_is_full(rig):
    rig.send(rig.next_article(text=" ".join(map("".join, itertools.product("bcdfghjklmnpqrstvwxz", repeat=3)))))
    with rig.trickle():
        replica = rig.start(*OFTEN).wait_for_phase("working")
        replica.wait_until(lambda: replica.metric("snapshot_bytes") > 50_000, "a snapshot far larger than the log")
        unlimited = resource.prlimit(replica.popen.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(replica.popen.pid, resource.RLIMIT_FSIZE, (40_000, unlimited[1]))
        replica.wait_until(lambda: replica.metric("store_failures_total"), "a failed snapshot")
        rig.wait_for_more(500)
        assert "on a disk with room" in replica.log
        replica.kill()
    rig.drain()
    check(rig)


@pytest.mark.long
def test_labelling_goes_on_while_the_store_hangs_and_then_is_down(rig, own_s3):
    with rig.trickle():
        replica = rig.start(*OFTEN).wait_for_phase("working")
        own_s3.freeze()
        replica.wait_until(lambda: replica.metric("unsaved_seconds") > 3, "unsaved changes")
        rig.wait_for_more(500)
        own_s3.kill()
        replica.wait_until(lambda: replica.metric("store_failures_total"), "a failed snapshot")
        rig.wait_for_more(500)
    own_s3.start()
    replica.wait_until(lambda: not replica.metric("unsaved_seconds"), "a snapshot")
    rig.finish()
    check(rig)
