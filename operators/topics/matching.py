"""Finds each topic's counterpart in another model."""

from typing import NamedTuple

import numpy as np

from topicwire.operators.kernels.lanes import Floats
from topicwire.operators.model import Model

SAME_SUBJECT = 0.5


class Match(NamedTuple):
    """`similarity` is from 0 to 1. `new` is None if no topic shares a word with `old`."""

    old: int
    new: int | None
    similarity: float


def match_topics(old: Model, new: Model) -> list[Match]:
    new_rows = {word: row for row, word in enumerate(new.tokenizer.words())}
    pairs = [(row, new_rows[word]) for row, word in enumerate(old.tokenizer.words()) if word in new_rows]
    in_old, in_new = np.array(pairs, np.int64).reshape(-1, 2).T
    new_ids = new.catalogue.live_ids()
    similarities = (_directions(old)[in_old].T @ _directions(new)[in_new]).clip(0, 1)
    return sorted(
        Match(topic, new_ids[row.argmax()] if row.any() else None, round(float(row.max(initial=0)), 3))
        for topic, row in zip(old.catalogue.live_ids(), similarities, strict=True)
    )


def _directions(model: Model) -> Floats:
    """A unit vector for each live topic. A word's counts are scaled so that common words do not dominate."""
    counts, totals = model.learner.used_rows()
    counts = counts[:, model.catalogue.live_slots()]
    # A newborn's counts are of families of words, and can exceed the word's own total.
    totals = np.maximum(totals, counts.sum(axis=1))
    tiny = np.finfo(np.float32).tiny
    scaled: Floats = np.divide(counts, np.sqrt(totals + tiny)[:, None], dtype=np.float32)
    scaled /= np.linalg.norm(scaled, axis=0) + tiny
    return scaled
