"""A state that a service owns, which always has a checkpoint."""

from dataclasses import dataclass, field, replace

from topicwire.pipeline.journal import Checkpoint, Entry
from topicwire.pipeline.state import State


@dataclass
class ServiceState(State):
    checkpoint: Checkpoint = field(kw_only=True)

    @staticmethod
    def of(state: State, checkpoint: Checkpoint) -> ServiceState:
        return ServiceState(**vars(replace(state, checkpoint=checkpoint)))

    def advance(self, journal_offset: int, entry: Entry) -> None:
        """Call this only once the journal has the entry."""
        self.checkpoint = self.checkpoint.after(journal_offset, entry)
