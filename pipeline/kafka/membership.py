"""Membership of a consumer group: to win the leadership, or a share of the input."""

import threading
import time
from collections.abc import Callable
from typing import Any

from confluent_kafka import OFFSET_END, Consumer, KafkaError, KafkaException, Message, TopicPartition

from topicwire.pipeline.errors import RecoveryNeededError, UnavailableError, UserError
from topicwire.pipeline.journal import Offsets
from topicwire.pipeline.kafka.cluster import NO_GROUPS_REMEDY, Cluster, positions
from topicwire.pipeline.kafka.polling import POLL_SECONDS, sort_arrivals
from topicwire.pipeline.threads import Periodic

_JOIN_GRACE_SECONDS = 20


class _Member:
    def __init__(self, cluster: Cluster, group: str, failover_seconds: float, config: dict[str, Any]) -> None:
        self._group = group
        self._join_deadline: float | None = time.monotonic() + failover_seconds + _JOIN_GRACE_SECONDS
        self._consumer = cluster.consumer(
            {
                "group.id": group,
                # Only the classic protocol lets the client set its session, and so the time to fail over.
                "group.protocol": "classic",
                "session.timeout.ms": int(failover_seconds * 1000),
                "heartbeat.interval.ms": 300,
                **config,
            }
        )

    def _poll(self, timeout: float) -> Message | None:
        event = self._consumer.poll(timeout)
        if event is None and self._join_deadline and time.monotonic() > self._join_deadline:
            raise UnavailableError(
                f"Kafka has not let this replica into the consumer group {self._group}", NO_GROUPS_REMEDY
            )
        error = None if event is None else event.error()
        if error and error.code() == KafkaError.INVALID_SESSION_TIMEOUT:
            raise UserError(
                "the brokers refuse --failover-seconds as a session timeout",
                "Keep it between their group.min.session.timeout.ms and group.max.session.timeout.ms.",
            )
        return event


class Election(_Member):
    """The replica that is assigned the journal's partition leads. This only picks one: fencing gives the safety."""

    def __init__(self, cluster: Cluster, failover_seconds: float) -> None:
        # Any other assignor might move the leadership when a standby joins.
        config = {"partition.assignment.strategy": "cooperative-sticky", "auto.offset.reset": "latest"}
        super().__init__(cluster, cluster.settings.election_group, failover_seconds, config)
        self.joined = threading.Event()
        self._won = threading.Event()
        self._lost = self._closed = False
        self._consumer.subscribe([cluster.settings.journal_topic], self._on_assign, self._on_revoke, self._on_revoke)
        # From a thread, so that a long replay or commit cannot cost the membership.
        self._polling = Periodic(self._keep_membership, 0)

    def _keep_membership(self) -> None:
        event = self._poll(0.1)
        error = None if event is None else event.error()
        if error and (error.fatal() or error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED):
            raise KafkaException(error)

    def _on_assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        consumer.incremental_assign([TopicPartition(item.topic, item.partition, OFFSET_END) for item in partitions])
        self._join_deadline = None
        if any(item.partition == 0 for item in partitions):
            self._won.set()
        self.joined.set()

    def _on_revoke(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self._lost = self._lost or any(item.partition == 0 for item in partitions)

    def leads(self) -> bool:
        """Raises once a leadership that was won has been lost."""
        self._polling.check()
        if self._lost:
            raise RecoveryNeededError("this replica has lost the leadership")
        return self._won.is_set()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._polling.close()
            self._consumer.close()


class InputShare(_Member):
    """A label worker's share of the input. `find_offsets` says where newly assigned partitions start."""

    def __init__(self, cluster: Cluster, failover_seconds: float, find_offsets: Callable[[list[int]], Offsets]) -> None:
        # Eager: a rebalance takes every partition away, so one rule covers every message read before it.
        config = {"partition.assignment.strategy": "roundrobin"}
        super().__init__(cluster, cluster.settings.pipeline_id, failover_seconds, config)
        self.next_offsets: Offsets = {}
        self._topic = cluster.settings.input_topic
        self._find_offsets = find_offsets
        self._events: list[Message] = []
        self._at_end: dict[int, bool] | None = None
        self._unplaced: list[int] | None = None
        self._group_metadata: object = None
        self._consumer.subscribe([self._topic], self._on_assign, self._on_revoke, self._on_revoke)

    @property
    def caught_up(self) -> bool:
        return self._at_end is not None and all(self._at_end.values())

    def group_metadata(self) -> object:
        """As of the assignment. A client that was put out of its group may give a blank, which Kafka never fences."""
        return self._group_metadata

    def take(self, limit: int) -> list[Message]:
        # One at a time, since `consume` would hide where in its batch a rebalance fell.
        self._events, timeout = [], POLL_SECONDS
        while len(self._events) < limit and (event := self._poll(timeout)) is not None:
            self._events.append(event)
            timeout = 0
        if self._unplaced is not None:
            self._place(self._unplaced)
            return []
        arrivals = sort_arrivals(self._events)
        if arrivals.misplaced:
            raise RecoveryNeededError("the input no longer holds this worker's position")
        if self._at_end is not None:
            self._at_end |= arrivals.at_end
        self.next_offsets = self.next_offsets | arrivals.next_offsets
        return arrivals.messages()

    def _on_assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        # They are placed after the callback, where waiting and failing are safe.
        consumer.assign([])
        self._group_metadata = consumer.consumer_group_metadata()
        self._join_deadline = None
        self._unplaced = [item.partition for item in partitions]

    def _place(self, partitions: list[int]) -> None:
        self.next_offsets = self._find_offsets(partitions)
        self._consumer.assign(positions(self._topic, self.next_offsets))
        self._at_end, self._unplaced = dict.fromkeys(partitions, False), None

    def _on_revoke(self, _: Consumer, __: list[TopicPartition]) -> None:
        self._events.clear()
        self.next_offsets, self._at_end, self._unplaced = {}, None, None

    def close(self) -> None:
        self._consumer.close()
