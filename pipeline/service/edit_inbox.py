"""The leader's reading of the edits topic. The journal says how far it has got, so each request is answered once."""

from collections.abc import Iterator
from contextlib import suppress

from confluent_kafka import KafkaException

from topicwire.operators.edits import Edit, EditError
from topicwire.pipeline import metrics
from topicwire.pipeline.editing.requests import decode_request
from topicwire.pipeline.journal import Edited, RequestPosition
from topicwire.pipeline.kafka.cluster import Cluster
from topicwire.pipeline.kafka.log_reader import LogReader
from topicwire.pipeline.logs import log
from topicwire.pipeline.state import State


class EditInbox:
    def __init__(self, cluster: Cluster, answered: RequestPosition | None) -> None:
        self._cluster = cluster
        self._topic_id = cluster.edits_shape().id
        self._reader = LogReader(cluster, cluster.settings.edits_topic, lambda value, _: value)
        start = answered.offset + 1 if answered and answered.topic_id == self._topic_id else 0
        self._waiting_below = self._reader.end_offset(committed=True)
        self._reader.start_at(min(max(start, self._reader.first_offset()), self._waiting_below))

    def answers(self, state: State) -> Iterator[Edited]:
        """Apply each request that has come. Those made while no replica led come before the first article."""
        waiting_below, self._waiting_below = self._waiting_below, 0
        for offset, value in self._reader.until(waiting_below) if waiting_below else self._reader.arrived(0):
            edits: list[Edit] = []
            refusal = None
            try:
                edits = decode_request(value, state.lineage)
                state.operator.edit(*edits)
            except EditError as error:
                edits, refusal = [], str(error)
            yield Edited(RequestPosition(self._topic_id, offset), edits, refusal, state.operator.next_topic_id)

    def settle(self, answer: Edited) -> None:
        """Call this once the journal has the answer."""
        if answer.refusal:
            log.warning("Refused an edit: %s.", answer.refusal)
        else:
            log.info("Applied an edit: %s.", ", ".join(sorted({type(edit).__name__.lower() for edit in answer.edits})))
            metrics.EDITS.inc(len(answer.edits))
        # Deleting is optional, and only keeps the topic from holding names for good.
        with suppress(KafkaException):
            self._cluster.delete_below(self._cluster.settings.edits_topic, {0: answer.request.offset + 1})

    def close(self) -> None:
        self._reader.close()
