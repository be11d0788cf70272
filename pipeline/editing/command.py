"""`topicwire edit`: at once on a plain state, and by way of Kafka for a service."""

from collections.abc import Sequence

from topicwire.operators import CatalogueEntry, EditError, TopicOperator
from topicwire.pipeline.editing.actions import edits_for
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.logs import log
from topicwire.pipeline.service.state import ServiceState
from topicwire.pipeline.settings import ServiceLocation
from topicwire.pipeline.state import require_newest, save_plain
from topicwire.pipeline.store import Store


def edit_model(store: Store, location: ServiceLocation, action: str, arguments: Sequence[str]) -> None:
    state = require_newest(store, or_older=False)
    entries, blocked = state.operator.catalogue(), state.operator.blocked
    try:
        edits = edits_for(action, arguments, state.operator)
        if not edits:
            log.info("There is nothing to change.")
            return
        if state.checkpoint:
            from topicwire.pipeline.editing.sending import send_to_service

            state = send_to_service(store, ServiceState.of(state, state.checkpoint), location, edits)
        else:
            state.operator.edit(*edits)
            save_plain(store, state)
    except EditError as error:
        raise UserError(str(error), "Nothing has changed.") from error
    log.info("Made %s.", "the edit" if len(edits) == 1 else f"{len(edits)} edits")
    if state.operator.blocked - blocked:
        _tell_of_takedown(entries, state.operator)


def _tell_of_takedown(entries_before: list[CatalogueEntry], operator: TopicOperator) -> None:
    for entry in entries_before:
        if entry.named and not operator.without_blocked_words(entry).named:
            log.warning("Topic %d has lost its name, which held a blocked word.", entry.id)
    log.info("Older snapshots still hold what was blocked. `topicwire prune` deletes them.")
