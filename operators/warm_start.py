"""Puts topics that were fitted to an archive in the place of those that sREM learned from it."""

import math

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.options import ModelOptions
from topicwire.operators.srem_data import Statistics


def install_topics(
    model: Statistics, options: ModelOptions, word_topic: NDArray[np.floating], topic_uses: NDArray[np.floating]
) -> None:
    progress = model.progress
    used, weight = int(progress["vocabulary"][0]), progress["weighted_articles"][0] / progress["learned"][0]
    counts = model.word_topic[:used, : options.num_topics]
    counts[:] = word_topic * weight
    model.word_totals[:used] = counts.sum(axis=1, dtype=np.float64)
    model.topic_totals[:] = counts.sum(axis=0, dtype=np.float64)
    model.topic_uses[:] = topic_uses * weight
    model.topic_young_until[:] = 0
    progress["tokens"], progress["uses"] = math.fsum(model.topic_totals), math.fsum(model.topic_uses)
    model.topic_activity[:] = model.topic_totals * (progress["activity"][0] / progress["tokens"][0])
