"""Runs articles through the kernel, and turns its results into assignments."""

from collections.abc import Callable, Iterator
from struct import Struct
from typing import Any

import numpy as np

from topicwire.operators.assignment import MIN_WEIGHT, Assignment, TopicWeight
from topicwire.operators.engine import advance, scratch_for
from topicwire.operators.parts import Parts
from topicwire.operators.srem.statistics import ANY_WEIGHT, OUTCOME, SLOT_WEIGHT, Results
from topicwire.operators.text.passages import Passage
from topicwire.operators.text.repeats import Ids
from topicwire.operators.text.tokens import new_tokens, token_capacity
from topicwire.operators.topics.catalogue import Catalogue


def _reader(record: np.dtype[Any]) -> Callable[[Any], Iterator[tuple[Any, ...]]]:
    """Turns an array of records into tuples, several times as fast as numpy's `tolist`."""
    return Struct("".join(record[name].char for name in record.names or ())).iter_unpack


_each_outcome, _each_slot_weight = _reader(OUTCOME), _reader(SLOT_WEIGHT)


def label_passage(parts: Parts, passage: Passage, ids: Ids, *, learn: bool, all_topics: bool) -> list[Assignment]:
    assignments: list[Assignment] = []
    text = np.empty(2 * len(passage.folded.data) + len(passage.scanned.data), np.uint8)
    tokens = new_tokens(token_capacity(passage))
    min_weight, is_due = ANY_WEIGHT if all_topics else MIN_WEIGHT, True
    while is_due:
        tokenizer, model = parts.tokenizer, parts.model
        scratch = scratch_for(parts.options.num_topics, tokenizer.vocabulary.capacity)
        done, topics, is_due = advance(
            passage,
            ids,
            len(assignments),
            parts.window.log,
            tokenizer.rules,
            tokenizer.vocabulary.table,
            model.statistics,
            model.candidates,
            model.tuning,
            parts.limits,
            parts.upkeep_due if learn else 0,
            min_weight,
            text,
            tokens,
            scratch,
        )
        assignments += _assignments(scratch.results, done, topics, parts.catalogue, all_topics)
        if is_due:
            parts.keep_up(assignments[-1].topics if done else [])
    return assignments


def _assignments(results: Results, done: int, topics: int, catalogue: Catalogue, all_topics: bool) -> list[Assignment]:
    ids, labels, outcomes = catalogue.ids, catalogue.labels, _each_outcome(results.outcomes[:done])
    weights = [
        TopicWeight(ids[slot], weight, labels[slot]) for slot, weight in _each_slot_weight(results.topics[:topics])
    ]
    assignments = [
        Assignment(weights[first:last], tokens, fit, articles, warming_up, repeat, unknown, perplexity)
        for first, last, tokens, fit, articles, warming_up, repeat, unknown, perplexity in outcomes
    ]
    if all_topics:
        _list_all_topics(assignments, catalogue)
    if hidden := catalogue.hidden_ids:
        for assignment in assignments:
            assignment.topics = [topic for topic in assignment.topics if topic.id not in hidden]
    return assignments


def _list_all_topics(assignments: list[Assignment], catalogue: Catalogue) -> None:
    in_order = sorted(zip(catalogue.ids, catalogue.labels, strict=True))
    for assignment in assignments:
        if listed := {topic.id for topic in assignment.topics}:
            assignment.topics += [TopicWeight(topic, 0.0, label) for topic, label in in_order if topic not in listed]
