"""The leader's reading of the edits topic. The journal says how far it has got, so each request is answered once."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from confluent_kafka import KafkaException

from topicwire.operators.edits import Edit, EditError, Resize
from topicwire.operators.options import ModelOptions
from topicwire.pipeline import metrics
from topicwire.pipeline.editing.requests import decode_request
from topicwire.pipeline.journal import Edited, RequestPosition
from topicwire.pipeline.kafka.cluster import Cluster
from topicwire.pipeline.kafka.log_reader import LogReader
from topicwire.pipeline.logs import log
from topicwire.pipeline.memory import usable_memory
from topicwire.pipeline.state import State

_TABLES_AT_A_SNAPSHOT = 2.5  # The counts, their copy, and their stored form.


class EditInbox:
    def __init__(self, cluster: Cluster, answered: RequestPosition | None) -> None:
        self._cluster = cluster
        self._topic_id = cluster.edits_shape().id
        self._reader = LogReader(cluster, cluster.settings.edits_topic, lambda value, _: value)
        start = answered.offset + 1 if answered and answered.topic_id == self._topic_id else 0
        self._waiting_below = self._reader.end_offset(committed=True)
        self._reader.start_at(min(max(start, self._reader.first_offset()), self._waiting_below))

    def answers(self, state: State, commit: Callable[[Edited], None]) -> Iterator[Edited]:
        """Make or refuse each request that has come, and have `commit` put the answer in the journal.

        Those that were sent while no replica led come before the first article.
        """
        waiting_below, self._waiting_below = self._waiting_below, 0
        for offset, value in self._reader.until(waiting_below) if waiting_below else self._reader.arrived(0):
            edits, refusal = _make_or_refuse(value, state)
            request, operator = RequestPosition(self._topic_id, offset), state.operator
            answer = Edited(request, edits, refusal, operator.next_topic_id, operator.next_story_id)
            commit(answer)
            # Deleting is optional, and only keeps the topic from holding names for good.
            with suppress(KafkaException):
                self._cluster.delete_below(self._cluster.settings.edits_topic, {0: offset + 1})
            yield answer

    def close(self) -> None:
        self._reader.close()


def report(answer: Edited) -> None:
    if answer.refusal:
        log.warning("Refused an edit: %s.", answer.refusal)
    else:
        log.info("Made an edit: %s.", ", ".join(sorted({type(edit).__name__.lower() for edit in answer.edits})))
        metrics.EDITS.inc(len(answer.edits))


def _make_or_refuse(request: bytes, state: State) -> tuple[list[Edit], str | None]:
    try:
        edits = decode_request(request, state.lineage)
        _require_memory(edits, state.operator.options)
        state.operator.edit(*edits)
    except EditError as error:
        return [], str(error)
    except MemoryError:
        return [], "the leader lacks the memory for it"
    return edits, None


def _require_memory(edits: list[Edit], options: ModelOptions) -> None:
    """A leader that the system killed would leave the request for the next one, and so on for ever."""
    size = max((edit.num_topics for edit in edits if isinstance(edit, Resize)), default=0)
    needed, usable = _TABLES_AT_A_SNAPSHOT * 4 * size * options.max_words, usable_memory()
    if size > options.num_topics and needed > usable:
        raise EditError(
            f"{size:,} topics need {needed / 1e9:,.1f} GB once the vocabulary is full, "
            f"and the leader can spare {usable / 1e9:,.1f} GB"
        )
