"""Waits out an outage of the Schema Registry in place, so that a replica keeps its model, leadership and group."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from topicwire.pipeline.errors import UnavailableError
from topicwire.pipeline.logs import log, occasional_log
from topicwire.pipeline.metrics import REGISTRY_FAILURES
from topicwire.pipeline.service.status import Phase, Status
from topicwire.pipeline.threads import in_background

_PROMPT_SECONDS = 2
_MAX_DELAY_SECONDS = 5
_outage_log = occasional_log("registry")


def wait_for_registry(status: Status, pause: Callable[[float], None], request: Callable[[], Any]) -> Any:
    """Make the request until it is answered. `pause` raises if the wait is to be given up."""
    # A batch of junk may name thousands of schemas, each of them a request.
    pause(0)
    answer = in_background(request, "registry")
    if wait([answer], _PROMPT_SECONDS).done and not _has_failed(answer):
        return answer.result()
    phase, status.phase = status.phase, Phase.WAITING
    delay = 0.25
    try:
        with status.stage("registry", timed=False):
            while not answer.done() or _has_failed(answer):
                if _has_failed(answer):
                    REGISTRY_FAILURES.inc()
                    _outage_log.warning("Waiting, since %s", answer.exception())
                    pause(delay)
                    delay = min(_MAX_DELAY_SECONDS, 2 * delay)
                    answer = in_background(request, "registry")
                wait([answer], 0.2)
                pause(0)
    finally:
        status.phase = phase
    log.info("The Schema Registry has answered.")
    return answer.result()


def _has_failed(answer: Future[Any]) -> bool:
    return answer.done() and isinstance(answer.exception(), UnavailableError)
