"""Runs articles through the kernel, and turns its results into assignments."""

from collections.abc import Callable, Iterator
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.assignment import MIN_WEIGHT, Assignment, Story, TopicWeight
from topicwire.operators.clusters.display import LABEL, displayed
from topicwire.operators.engine import Batch, advance
from topicwire.operators.model import Model
from topicwire.operators.scratch import OUTCOME, Scratch, scratch_for
from topicwire.operators.text.passages import Passage
from topicwire.operators.text.repeats import Ids
from topicwire.operators.text.tokens import new_tokens, token_capacity
from topicwire.operators.topics.catalogue import NO_ID, Catalogue
from topicwire.operators.topics.evidence import SLOT_WEIGHT


def _reader(record: np.dtype[Any]) -> Callable[[Any], Iterator[tuple[Any, ...]]]:
    """Turns an array of records into tuples, several times as fast as numpy's `tolist`."""
    return Struct("".join(record[name].char for name in record.names or ())).iter_unpack


_each_outcome, _each_slot_weight = _reader(OUTCOME), _reader(SLOT_WEIGHT)


def label_passage(
    model: Model, passage: Passage, ids: Ids, keys: Ids, times: NDArray[np.float64], *, learn: bool, all_topics: bool
) -> list[Assignment]:
    assignments: list[Assignment] = []
    text = np.empty(2 * len(passage.folded.data) + len(passage.scanned.data), np.uint8)
    batch = Batch(passage, ids, keys, times, text, new_tokens(token_capacity(passage)))
    min_weight, is_due = 0.0 if all_topics else MIN_WEIGHT, True
    while is_due:
        scratch = scratch_for(model.options.num_topics, model.tokenizer.vocabulary.capacity)
        learn_until = model.upkeep_due if learn else 0
        done, listed, is_due = advance(batch, len(assignments), model.memory(), learn_until, min_weight, scratch)
        assignments += _shown(_assignments(scratch, done, listed, model.catalogue), model.catalogue, all_topics)
        if is_due:
            model.keep_up()
        if is_due and done:
            # The last article's topics are as the catalogue has them once that article is learned.
            last = scratch.listed[scratch.outcomes[done - 1]["first"] : listed]
            assignments[-1].topics = [topic for topic in _topic_weights(last, model.catalogue) if topic.id != NO_ID]
            _shown(assignments[-1:], model.catalogue, all_topics)
    return assignments


def _assignments(scratch: Scratch, done: int, listed: int, catalogue: Catalogue) -> list[Assignment]:
    weights = _topic_weights(scratch.listed[:listed], catalogue)
    labels = scratch.story_labels[:done].view(LABEL).ravel().tolist()
    rows = zip(_each_outcome(scratch.outcomes[:done]), labels, strict=True)
    return [
        Assignment(
            weights[first:last],
            tokens,
            fit,
            articles,
            warming_up,
            repeat,
            unknown,
            perplexity,
            Story(story, displayed(label), size) if size else None,
        )
        for (first, last, story, size, tokens, fit, articles, warming_up, repeat, unknown, perplexity), label in rows
    ]


def _topic_weights(listed: NDArray[Any], catalogue: Catalogue) -> list[TopicWeight]:
    ids, labels = catalogue.ids, catalogue.labels
    return [TopicWeight(ids[slot], weight, labels[slot]) for slot, weight in _each_slot_weight(listed)]


def _shown(assignments: list[Assignment], catalogue: Catalogue, all_topics: bool) -> list[Assignment]:
    """Add the topics with no weight if all are wanted, and take out the hidden ones."""
    if all_topics:
        in_order = sorted((entry.id, entry.label) for entry in catalogue.live())
        for assignment in assignments:
            if listed := {topic.id for topic in assignment.topics}:
                assignment.topics += [
                    TopicWeight(topic, 0.0, label) for topic, label in in_order if topic not in listed
                ]
    if hidden := catalogue.hidden_ids:
        for assignment in assignments:
            assignment.topics = [topic for topic in assignment.topics if topic.id not in hidden]
    return assignments
