"""A stored label as people see it."""

import functools
import unicodedata

from topicwire.operators.clusters.state import LABEL_BYTES, Clusters

LABEL = f"S{LABEL_BYTES}"
_JOINERS = "\u200c\u200d"  # Persian and the scripts of India are misspelt without them.


@functools.lru_cache(maxsize=4096)
def displayed(label: bytes) -> str | None:
    """With a capital to begin it, and no character that could steer a terminal or reorder a line."""
    text = " ".join(label.decode(errors="ignore").split())
    if not text.isprintable():
        text = "".join(c for c in text if c in _JOINERS or unicodedata.category(c) not in ("Cc", "Cf"))
    # "iPhone" stays as it is.
    return (text[0].title() + text[1:] if text.partition(" ")[0].islower() else text) or None


def label_of(clusters: Clusters, slot: int) -> str | None:
    return displayed(clusters.labels[slot].tobytes().rstrip(b"\0"))
