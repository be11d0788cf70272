"""Runs articles through the model, and turns its arrays into assignments."""

from itertools import pairwise, repeat

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.assignment import Assignment, TopicWeight
from topicwire.operators.bags import Bags
from topicwire.operators.catalogue import Catalogue
from topicwire.operators.eviction import max_new_words
from topicwire.operators.history import History, even_periods
from topicwire.operators.parts import Parts
from topicwire.operators.passages import Passage
from topicwire.operators.srem_data import Results

MIN_WEIGHT = 0.05
_ANY_WEIGHT = 1e-9


def learn_passage(parts: Parts, passage: Passage, repeats: NDArray[np.bool_], all_topics: bool) -> list[Assignment]:
    """The tokenizer pauses where words must make room, and the model where topics or labels change."""
    allowance = max_new_words(parts.options.max_words)
    assignments: list[Assignment] = []
    while len(assignments) < len(repeats):
        bags = parts.tokenizer.admit(passage, len(assignments), allowance, repeats)
        while True:
            labelled = label_bags(parts, bags, repeats[len(assignments) :], all_topics, learn=True)
            assignments += labelled
            parts.keep_up(labelled[-1].topics)
            if len(labelled) == len(bags.unknown):
                break
            bags = bags.after(len(labelled))
    return assignments


def label_bags(
    parts: Parts, bags: Bags, repeats: NDArray[np.bool_], all_topics: bool, *, learn: bool
) -> list[Assignment]:
    """Assignments for the articles; if they are learned, only for those up to the model's next pause."""
    model, catalogue = parts.model, parts.catalogue
    warming_up = model.learned < parts.warm_up
    results = model.run(
        bags,
        learn_until=parts.upkeep_due if learn else 0,
        min_weight=_ANY_WEIGHT if all_topics else MIN_WEIGHT,
        repeats=repeats,
    )
    topics = _topic_lists(results, catalogue)
    if all_topics:
        labels = dict(zip(catalogue.ids, catalogue.labels, strict=True))
        for listed in filter(None, topics):
            unlisted = labels.keys() - {topic.id for topic in listed}
            listed.extend(TopicWeight(topic, 0.0, labels[topic]) for topic in sorted(unlisted))
    if hidden := catalogue.hidden_ids:
        topics = [[topic for topic in listed if topic.id not in hidden] for listed in topics]
    tokens, fits, articles = results.tokens.tolist(), results.fits.tolist(), results.articles.tolist()
    is_repeat, unknown = repeats[: len(topics)].tolist(), results.unknown.tolist()
    perplexities = results.perplexities.tolist()
    return list(map(Assignment, topics, tokens, fits, articles, repeat(warming_up), is_repeat, unknown, perplexities))


def _topic_lists(results: Results, catalogue: Catalogue) -> list[list[TopicWeight]]:
    slots = results.topics.tolist()
    ids, labels = map(catalogue.ids.__getitem__, slots), map(catalogue.labels.__getitem__, slots)
    weights = list(map(TopicWeight, ids, results.weights.tolist(), labels))
    return [weights[start:end] for start, end in pairwise(results.starts.tolist())]


def history_of(parts: Parts, archive: Bags) -> History:
    """By the topics as they are now. The archive stands for all articles so far, though it may lack the wordless."""
    history, size, model = History(), len(archive.unknown), parts.model
    for start, end in even_periods(min(size, model.articles)):
        period = Bags(archive.starts[start : end + 1], archive.words, archive.counts, archive.unknown[start:end])
        results = model.run(period, learn_until=0, min_weight=_ANY_WEIGHT)
        amounts = np.bincount(results.topics, results.weights, parts.options.num_topics).astype(np.float64)
        history.add(max(end, end * model.articles // size), parts.catalogue.ids, amounts)
    return history
