"""Pure computation: text to words, words to stories and topics, and those to assignments."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from topicwire.operators.assignment import Assignment, CatalogueEntry, Story, Topic, TopicWeight
    from topicwire.operators.edits import EditError
    from topicwire.operators.envelope import SnapshotError
    from topicwire.operators.options import ModelOptions
    from topicwire.operators.topic_operator import TopicOperator

__all__ = [
    "Assignment",
    "CatalogueEntry",
    "EditError",
    "ModelOptions",
    "SnapshotError",
    "Story",
    "Topic",
    "TopicOperator",
    "TopicWeight",
]

_MODULES = {
    "Assignment": "assignment",
    "CatalogueEntry": "assignment",
    "EditError": "edits",
    "ModelOptions": "options",
    "SnapshotError": "envelope",
    "Story": "assignment",
    "Topic": "assignment",
    "TopicOperator": "topic_operator",
    "TopicWeight": "assignment",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command that needs no kernel does not wait for numba."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
