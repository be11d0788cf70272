import sys

import msgspec
import pytest

from tests.examples.running import example, finish, packages_apart
from tests.service.news import lone_report
from topicwire.operators import TopicOperator


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="Quix Streams needs rocksdict, which has no build for it")
def test_two_runs_label_as_one_operator_would(make_rig):
    packages = packages_apart("quixstreams", "quixstreams==3.28.2")
    rig = make_rig(partitions=1)
    rig.create_topic(rig.output)
    model = rig.folder / "model"
    options = [*rig.kafka_options, "--model", model, "--until-idle", 2]
    for run in range(2):
        rig.send(rig.next_article(**lone_report(f"libel {run}")))
        rig.send_deletion(f"libel {run}-0", as_event=False)
        rig.send_articles(150)
        finish(example("quix_streams.py", *options, log_path=rig.folder / "log", packages=packages))

    operator, expected = TopicOperator(), []
    for _, sent in sorted(rig.sent.items()):
        if sent.deletes:
            operator.delete([sent.id])
        else:
            [assignment] = operator.process([sent.text], ids=[sent.id], times=[sent.timestamp / 1000])
            expected.append([sent.id, assignment.topics, assignment.story])
    records = rig.records()
    assert [[record["id"], record["topics"], record["story"]] for record in records] == msgspec.to_builtins(expected)
    tombstones = [message.key() for message in rig.received[rig.output] if message.value() is None]
    assert tombstones == [b"libel 0-0", b"libel 1-0"]
    assert len({record["run"] for record in records}) == 2
    assert model.read_bytes() == operator.to_bytes()
