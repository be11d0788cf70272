"""Keeps an eye on the store for a replica that does not write to it."""

from collections.abc import Callable

from topicwire.pipeline import metrics
from topicwire.pipeline.errors import UnavailableError
from topicwire.pipeline.logs import log
from topicwire.pipeline.service.context import Context
from topicwire.pipeline.threads import Periodic

_INTERVAL_SECONDS = 2


def watch_snapshots(context: Context, after_listing: Callable[[], None] = lambda: None) -> Periodic:
    """Keeps `status.snapshot` current, from a thread, so that a slow store holds nothing up."""
    failing = False

    def list_snapshots() -> None:
        nonlocal failing
        try:
            context.status.snapshot = max(context.store.snapshots(), default=None)
            after_listing()
            failing = False
        except UnavailableError as error:
            metrics.STORE_FAILURES.inc()
            if not failing:
                log.warning("Going on with the model in memory: %s", error)
            failing = True

    return Periodic(list_snapshots, _INTERVAL_SECONDS)
