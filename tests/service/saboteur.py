"""Runs topicwire with one fault wired in from outside: `saboteur.py FAULT run ...`.

FAULT is `kill`, `freeze` or `hang`, then `before` or `after`, a step and which call of it, as in `kill:after:commit:3`.
Or it names one of the breakages below, which give the checker something to catch.
"""

import functools
import itertools
import os
import signal
import sys
import threading
from types import SimpleNamespace

from confluent_kafka import Producer
from msgspec.structs import replace

from topicwire.operators import TopicOperator
from topicwire.pipeline.cli import main
from topicwire.pipeline.journal import Batch
from topicwire.pipeline.kafka import cluster, writer
from topicwire.pipeline.service.replica import Replica
from topicwire.pipeline.store import Store


class OpenProducer(Producer):
    """Unlike the C class, this one lets its methods be replaced."""


STEPS = {
    "fence": (OpenProducer, "init_transactions"),
    "learn": (TopicOperator, "process"),
    "edit": (TopicOperator, "edit"),
    "produce": (OpenProducer, "produce"),
    "offsets": (OpenProducer, "send_offsets_to_transaction"),
    "commit": (OpenProducer, "commit_transaction"),
    "upload": (Store, "write"),
    "prune": (Store, "prune"),
    "trim": (cluster.Cluster, "delete_below"),
    "load": (Store, "read"),
    "replay": (Replica, "_replay"),
}


def wrap(owner, name):
    def install(replacement):
        setattr(owner, name, functools.partialmethod(replacement, getattr(owner, name)))

    return install


def strike_at(action, moment, step, call):
    calls = itertools.count(1)

    def strike(target):
        if isinstance(target, Producer):
            # The fault is only a test if the broker already has the records.
            target.flush()
        if action == "hang":
            threading.Event().wait()
        os.kill(os.getpid(), {"kill": signal.SIGKILL, "freeze": signal.SIGSTOP}[action])

    @wrap(*STEPS[step])
    def _(self, original, *arguments, **options):
        chosen = next(calls) == int(call)
        if chosen and moment == "before":
            strike(self)
        result = original(self, *arguments, **options)
        if chosen and moment == "after":
            strike(self)
        return result


def holds_assignments(records):
    return any(record.topic.endswith("-out") for record in records)


def split_transaction():
    """Commit the outputs apart from the journal entry, and die between the two."""

    @wrap(writer.Writer, "commit")
    def _(self, original, records=(), *arguments, **options):
        if holds_assignments(records):
            original(self, records)
            os.kill(os.getpid(), signal.SIGKILL)
        return original(self, records, *arguments, **options)


def forgetful_journal():
    """Leave the first range of every batch out of the journal."""
    encode = writer.encode_entry
    writer.encode_entry = lambda e: encode(replace(e, ranges=e.ranges[1:]) if isinstance(e, Batch) else e)


def hasty_journal():
    """Journal a position that is ahead of the outputs."""

    @wrap(writer.Writer, "commit")
    def _(self, original, records=(), *arguments, **options):
        return original(self, records[1:] if holds_assignments(records) else records, *arguments, **options)


def phantom_delivery():
    """Lose one assignment as a broker that is just becoming a leader can: it is reported delivered, with no offset."""
    assignments = itertools.count()

    @wrap(OpenProducer, "produce")
    def _(self, original, topic, value, key, partition, report, **options):
        if topic.endswith("-out") and next(assignments) == 5:
            return report(None, SimpleNamespace(offset=lambda: None))
        return original(self, topic, value, key, partition, report, **options)


def upgrade():
    """Stand in for a release that reads text differently."""

    @wrap(TopicOperator, "process")
    def _(self, original, texts, **options):
        return original(self, [text.replace("oil", "petroleum") for text in texts], **options)


def reversal():
    """Stand in for a release that begins a batch's stories in another order."""

    @wrap(TopicOperator, "process")
    def _(self, original, texts, **_options):
        return original(self, texts[::-1])[::-1]


def forgetful_stories():
    """Go on from the story ids of a model that was set back."""
    TopicOperator.reserve_story_ids = lambda *_, **__: None


BREAKAGES = split_transaction, forgetful_journal, hasty_journal, phantom_delivery, upgrade, reversal, forgetful_stories

if __name__ == "__main__":
    cluster.Producer = OpenProducer
    fault = sys.argv.pop(1)
    if ":" in fault:
        strike_at(*fault.split(":"))
    else:
        {breakage.__name__: breakage for breakage in BREAKAGES}[fault]()
    main()
