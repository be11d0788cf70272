"""Checks that a backfill can begin, and sees it through."""

import functools
from collections.abc import Sequence

from topicwire.pipeline.backfill.backfiller import Backfiller, Job, no_model_error, refuse_if_begun
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.interventions import journalled_progress
from topicwire.pipeline.kafka.cluster import talking_to
from topicwire.pipeline.logs import log
from topicwire.pipeline.reading.files import FileReader
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.service.supervisor import supervise


def backfill_files(files: Sequence[str], context: Context) -> None:
    if FileReader(files, context.fields).size is None:
        raise UserError("a backfill may have to read its archive again", "Give files, not a pipe.")
    # Before any Kafka topic is created. The model itself is looked at when it is loaded.
    if not context.store.snapshots():
        raise no_model_error(context.store)
    cluster = context.cluster
    with talking_to(cluster):
        # Now, since it would otherwise stand by behind a running service.
        if cluster.describe(cluster.settings.journal_topic):
            refuse_if_begun(journalled_progress(cluster))
    job = Job(files)
    supervise(context, functools.partial(Backfiller, job))
    if not job.is_finished:
        raise UserError("the backfill was stopped before its end", "Run the same command again to finish it.")
    log.info("The backfill is complete. Start `topicwire run`.")
    if job.bad_lines:
        raise UserError(
            f"{job.bad_lines:,} lines of the archive got no record", "Mend them, and send them to the input topic."
        )
