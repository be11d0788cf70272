import msgspec

from tests.examples.running import example, finish, packages_apart
from tests.service.rig import Sent
from topicwire.operators import TopicOperator


def test_two_runs_label_as_one_operator_would(make_rig):
    packages = packages_apart("quixstreams", "quixstreams==3.28.1")
    rig = make_rig(partitions=1)
    rig.create_topic(rig.output)
    model = rig.folder / "model"
    options = [*rig.kafka_options, "--model", model, "--until-idle", 2]
    for _ in range(2):
        rig.send(Sent(None, None, b"taken-down", None))
        rig.send_articles(150)
        finish(example("quix_streams.py", *options, log_path=rig.folder / "log", packages=packages))

    articles = [sent for _, sent in sorted(rig.sent.items()) if sent.text]
    operator = TopicOperator()
    expected = operator.process([sent.text for sent in articles], ids=[sent.id for sent in articles])
    records = rig.records()
    assert [(record["id"], record["topics"]) for record in records] == [
        (sent.id, msgspec.to_builtins(assignment.topics)) for sent, assignment in zip(articles, expected, strict=True)
    ]
    assert [message.key() for message in rig.received[rig.output] if message.value() is None] == [b"taken-down"] * 2
    assert len({record["run"] for record in records}) == 2
    assert model.read_bytes() == operator.to_bytes()
