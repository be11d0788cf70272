"""Makes whole topics of bare counts, such as a batch algorithm fits: their profiles, labels and history."""

import math

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters.labels import label_space, relabel
from topicwire.operators.clusters.profiles import add_keywords, open_slot
from topicwire.operators.clusters.state import TERMS, Clusters, live_cells
from topicwire.operators.clusters.terms import offer_terms
from topicwire.operators.kernels.jit import kernel
from topicwire.operators.model import Model
from topicwire.operators.text.bags import Bags
from topicwire.operators.text.headlines import ALONE, FORM_PARTS, MAX_FORM_BYTES, TERM
from topicwire.operators.text.weighing import Keywords
from topicwire.operators.topics.catalogue import Catalogue
from topicwire.operators.topics.history import History, even_periods
from topicwire.operators.topics.state import new_topics

PROFILE_WORDS = 1000
# A profile counts as the topic's own articles, within these limits, so that the stream soon corrects it.
MIN_ARTICLES, MAX_ARTICLES = 3.0, 30.0
_MEMBER_COSINE = 0.25  # The usual length of a profile, for each of its articles.
_ACTIVE_ARTICLES = 3000


def replace_topics(
    model: Model, word_topic: NDArray[np.floating], topic_uses: NDArray[np.floating], archive: Bags | None
) -> None:
    """Put fitted topics in the place of those that were born, with ids from 0. An empty one gets none."""
    if archive is not None:
        _check_archive(archive, model.words)
    model.learner.install(word_topic, topic_uses, max(model.worded, 1))
    former, num_topics = model.topics.clusters, model.options.num_topics
    model.topics, model.catalogue = new_topics(len(former.cells), num_topics), Catalogue(num_topics)
    used = np.flatnonzero(model.learner.shares()).tolist()
    for slot in used:
        model.catalogue.begin(slot, 0)
    profile_topics(model, former)
    model.take_labels(used)
    model.refresh()
    model.history = History() if archive is None else _history_of(model, archive)


def profile_topics(model: Model, former: Clusters | None) -> None:
    """Give each live slot the profile and the terms that its counts suggest.

    With the `former` topics of the same stream, the terms are words that their headlines and the stories' had, as
    they wrote them.
    """
    clusters, (counts, word_totals), shares = model.topics.clusters, model.learner.used_rows(), model.learner.shares()
    families = model.lexicon.words["family"][: model.words]
    totals = np.bincount(families, word_totals, model.words) + np.finfo(np.float32).tiny
    known = [] if former is None else [former, model.stories.clusters]
    in_headlines = _headline_words(known, model.words) if known else np.ones(model.words, np.bool_)
    terms = np.concatenate([np.zeros(0, TERM), *(each.terms.ravel() for each in known)])
    terms = terms[np.argsort(terms["uses"], kind="stable")]
    term_of = {word: row for row, word in enumerate(terms["word"].tolist()) if terms["uses"][row]}
    for slot in model.catalogue.live_slots():
        share = shares.item(slot)
        # A word weighs its count, and more for the share of its uses that the topic has.
        own = np.bincount(families, counts[:, slot], model.words)
        weights = np.sqrt(own * own * np.sqrt(own / totals) / np.sqrt(totals))
        words = np.flatnonzero(weights)
        words = words[np.argsort(-weights[words], kind="stable")[:PROFILE_WORDS]]
        articles = min(max(share * model.worded, MIN_ARTICLES), MAX_ARTICLES)
        unit = weights[words] / (math.sqrt(math.fsum((weights[words] ** 2).tolist())) or 1)
        order = np.argsort(~in_headlines[words], kind="stable")
        headline = words[in_headlines[words]][:TERMS]
        keywords = Keywords(words[order].astype(np.int32), unit[order].astype(np.float32), len(headline))
        offered = _terms_for(headline, terms, term_of, model)
        _fill_slot(clusters, slot, keywords, articles * _MEMBER_COSINE, offered, model.words, label_space())
        clusters.slots["articles"][slot] = articles if len(words) else 0
        clusters.slots["activity"][slot] = share * min(model.worded, _ACTIVE_ARTICLES)


def _headline_words(known: list[Clusters], words: int) -> NDArray[np.bool_]:
    found = np.zeros(words, np.bool_)
    for clusters in known:
        found |= ((clusters.cells["mentions"][:words] > 0) & live_cells(clusters, words)).any(axis=1)
    return found


def _terms_for(
    words: NDArray[np.int64], known: NDArray[np.void], row_of: dict[int, int], model: Model
) -> NDArray[np.void]:
    """The term that was used most for each word, or else one with the vocabulary's spelling."""
    terms = np.zeros(len(words), TERM)
    for place, (word, spelling) in enumerate(zip(words.tolist(), model.spellings(words), strict=True)):
        if word in row_of:
            terms[place] = known[row_of[word]]
        elif len(form := spelling.encode()) <= MAX_FORM_BYTES:
            terms["forms"][place, :FORM_PARTS] = np.frombuffer(form.ljust(8 * FORM_PARTS, b"\0"), np.int64)
            terms["word"][place], terms["uses"][place], terms["form_bytes"][place, ALONE] = word, 1, len(form)
    terms["is_shared"] = terms["uses"] > 0
    return terms


@kernel
def _fill_slot(
    clusters: Clusters,
    slot: int,
    keywords: Keywords,
    amount: float,
    terms: NDArray[np.void],
    words: int,
    text: NDArray[np.uint8],
) -> None:
    open_slot(clusters, slot, words)
    add_keywords(clusters, slot, keywords, amount)
    offer_terms(clusters, slot, terms)
    relabel(clusters, slot, True, text)


def _check_archive(archive: Bags, vocabulary_size: int) -> None:
    """The kernel trusts its indexes."""
    starts, words, counts, unknown = archive
    has_shape = len(starts) == len(unknown) + 1 and len(words) == len(counts)
    if not has_shape or np.diff(starts, prepend=0, append=len(words)).min() < 0 or counts.min(initial=1) < 1:
        raise ValueError("the archive's arrays are not such as `encode` gives")
    if words.min(initial=0) < 0 or words.max(initial=-1) >= vocabulary_size:
        raise ValueError("the archive holds a word id that the vocabulary lacks: encode it again with this operator")


def _history_of(model: Model, archive: Bags) -> History:
    """By the topics as they are now. The archive stands for all articles so far, though it may lack the wordless."""
    history, size = History(), len(archive.unknown)
    for start, end in even_periods(min(size, model.articles)):
        period = Bags(archive.starts[start : end + 1], archive.words, archive.counts, archive.unknown[start:end])
        amounts = model.learner.run(period, learn=False)
        history.add(max(end, end * model.articles // size), model.catalogue.ids, amounts)
    return history
