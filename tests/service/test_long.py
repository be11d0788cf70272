"""The promises that are about time, under default settings. Each prints the figures that the manual quotes."""

import json
import signal
import time

import pytest
from confluent_kafka.admin import ResourceType

from tests.service.checker import check
from tests.service.rig import Sent
from topicwire.operators import ModelOptions
from topicwire.pipeline.reading.dates import time_of
from topicwire.pipeline.reading.files import FileReader
from topicwire.pipeline.settings import FieldSettings

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]
OUTAGE_SECONDS = 600


def test_a_corpus_goes_through_with_a_crash_and_a_restart(s3_rig, request):
    rig, path = s3_rig, request.config.getoption("--corpus")
    if not path:
        pytest.skip("no --corpus was given")
    articles = [article for chunk in FileReader([path], FieldSettings()).chunks() for _, article in chunk.articles]
    for article in articles:
        rig.send(Sent(article.id, article.text, None, json.dumps(article.original).encode(), date=time_of(article)))
    rig.producer.flush()
    for share, ending in ((1 / 3, signal.SIGKILL), (2 / 3, signal.SIGTERM)):
        replica = rig.start("--batch-size", 100, base=())
        rig.wait_for_outcomes(share * len(articles))
        replica.popen.send_signal(ending)
        replica.popen.wait()
        assert rig.outcomes < len(articles)
    rig.drain(base=())
    check(rig, num_topics=ModelOptions.num_topics)
    print(f"\n{len(articles):,} articles, {len(rig.records()):,} assignments")


@pytest.mark.parametrize(("ending", "limit"), [(signal.SIGKILL, 15), (signal.SIGTERM, 3)])
def test_a_standby_is_labelling_in_time(s3_rig, rng, ending, limit):
    rig, gaps = s3_rig, []
    with rig.trickle():
        leader = rig.start(base=()).wait_for_phase("working")
        for _ in range(5):
            standby = rig.start(base=()).wait_for_phase("standby")
            time.sleep(rng.uniform(1, 3))
            struck = time.monotonic()
            leader.popen.send_signal(ending)
            standby.wait_until(lambda standby=standby: standby.metric("articles_total"), "its first commit")
            gaps.append(time.monotonic() - struck)
            leader.popen.wait()
            leader = standby
    rig.finish()
    check(rig, num_topics=ModelOptions.num_topics)
    print(f"\nFrom {ending.name} to the standby's first commit: {min(gaps):.1f} to {max(gaps):.1f} s")
    assert max(gaps) < limit


def watch_memory(replica):
    """Compare the peak of the last third of the outage with that of the middle, when buffers have filled."""
    samples, deadline = [], time.monotonic() + OUTAGE_SECONDS
    while time.monotonic() < deadline:
        samples.append(replica.metric("process_resident_memory_bytes") / 1e6)
        time.sleep(2)
    third = len(samples) // 3
    early, middle, late = max(samples[:third]), max(samples[third:-third]), max(samples[-third:])
    print(f"\nPeak memory in each third of the outage: {early:.0f}, {middle:.0f} and {late:.0f} MB")
    assert 0 < late < 1.1 * middle


def test_memory_stays_flat_while_the_store_is_down(rig, own_s3):
    with rig.trickle():
        replica = rig.start("--snapshot-seconds", 10, base=()).wait_for_phase("working")
        own_s3.kill()
        watch_memory(replica)
        assert replica.metric("unsaved_seconds") > OUTAGE_SECONDS - 5
        assert replica.metric("store_failures_total") > 10
        assert replica.metric("lag_messages") < 5000
    own_s3.start()
    replica.wait_until(lambda: not replica.metric("unsaved_seconds"), "a snapshot")
    rig.finish()
    check(rig, num_topics=ModelOptions.num_topics)


def test_memory_stays_flat_while_the_output_is_blocked(s3_rig):
    rig = s3_rig
    with rig.trickle():
        replica = rig.start(base=())
        rig.wait_for_more(5000)
        with rig.denied(ResourceType.TOPIC, rig.output):
            watch_memory(replica)
            assert replica.metric("transaction_retries_total", error="TOPIC_AUTHORIZATION_FAILED") > 10
            assert replica.metric("lag_messages") > 0.9 * (len(rig.sent) - rig.outcomes)
    rig.finish()
    check(rig, num_topics=ModelOptions.num_topics)
