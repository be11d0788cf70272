"""Whether groups and transactions work, without joining one or starting one.

Kafka authorizes a request before it looks at its timeout. So one with an impossible timeout is a dry run, and it goes
under an id that no replica uses in case a broker should take it.
"""

import time
from contextlib import closing

from confluent_kafka import KafkaError, KafkaException

from topicwire.pipeline.check.findings import Findings, Verdict
from topicwire.pipeline.check.topics import grant
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.kafka.cluster import NO_GROUPS_REMEDY, NO_TRANSACTIONS_REMEDY, Cluster, error_of

_ANSWER_SECONDS = 10
_PREFIXED = "--resource-pattern-type prefixed"


def check_transactions(cluster: Cluster, findings: Findings) -> None:
    prefix = cluster.settings.pipeline_id
    config = {"transactional.id": f"{prefix}-check", "transaction.timeout.ms": 2**31 - 1}
    try:
        cluster.producer(config).init_transactions(_ANSWER_SECONDS)
    except KafkaException as exception:
        error = error_of(exception)
        if error.code() == KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
            raise UserError(
                f"Kafka denies Write on transactional ids that begin with {prefix}",
                grant(("Write",), f"{_PREFIXED} --transactional-id {prefix}"),
            ) from exception
        if error.code() != KafkaError.INVALID_TRANSACTION_TIMEOUT:
            raise UserError(f"Kafka does not start transactions: {error.str()}", NO_TRANSACTIONS_REMEDY) from exception
    findings.add(Verdict.OK, "transactions", f"the coordinator answers; Write allowed on ids that begin with {prefix}")


def check_groups(cluster: Cluster, findings: Findings, readable_topic: str) -> None:
    prefix = cluster.settings.pipeline_id
    config = {"group.id": f"{prefix}-check", "group.protocol": "classic", "session.timeout.ms": 1}
    with closing(cluster.consumer(config)) as consumer:
        consumer.subscribe([readable_topic])
        deadline = time.monotonic() + _ANSWER_SECONDS
        while time.monotonic() < deadline:
            event = consumer.poll(0.1)
            error = None if event is None else event.error()
            if error and error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
                raise UserError(
                    f"Kafka denies Read on groups that begin with {prefix}",
                    grant(("Read",), f"{_PREFIXED} --group {prefix}"),
                )
            if error and error.code() == KafkaError.INVALID_SESSION_TIMEOUT:
                findings.add(
                    Verdict.OK, "groups", f"the coordinator answers; Read allowed on ids that begin with {prefix}"
                )
                return
    raise UserError(f"no group coordinator has answered within {_ANSWER_SECONDS} s", NO_GROUPS_REMEDY)
