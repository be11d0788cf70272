"""Everything that an operator has learned, and the upkeep that keeps its parts in step with each other."""

import copy
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.clusters import upkeep
from topicwire.operators.clusters.display import label_of
from topicwire.operators.clusters.labels import label_space, relabel
from topicwire.operators.clusters.likeness import nearest
from topicwire.operators.clusters.profiles import empty_slot
from topicwire.operators.clusters.ranking import best_words
from topicwire.operators.clusters.state import NONE
from topicwire.operators.clusters.terms import pour
from topicwire.operators.engine import PROGRESS, Limits, Memory
from topicwire.operators.interrupts import uninterrupted
from topicwire.operators.options import ModelOptions
from topicwire.operators.srem.learner import Learner
from topicwire.operators.srem.learning import hand_down
from topicwire.operators.stories.roster import copied_stories, new_stories
from topicwire.operators.text import lexicon
from topicwire.operators.text.plug_in import TokenizerFunction
from topicwire.operators.text.repeats import RepeatWindow
from topicwire.operators.text.sightings import new_phrase_sightings, new_sentence_sightings
from topicwire.operators.text.string_table import MAX_WORD_BYTES
from topicwire.operators.text.tokenizer import Tokenizer
from topicwire.operators.topics.catalogue import NO_ID, WORDS_LISTED, Catalogue
from topicwire.operators.topics.history import History, period_length
from topicwire.operators.topics.state import new_topics, resized_topics

TWIN_COSINE = 0.8
_MAX_REFRESH_ARTICLES = 5000


class Model:
    """`former_sizes` are the numbers of topics that it had before it was resized.

    `refresh_due` and `period_due` are values of `worded`.
    """

    def __init__(
        self, options: ModelOptions, stop_words: tuple[str, ...], split: TokenizerFunction | None, words: bytes = b""
    ) -> None:
        rows = lexicon.word_rows(options.max_words)
        self.options, self.stop_words, self.limits = options, stop_words, _limits(options)
        self.former_sizes: frozenset[int] = frozenset()
        self.tokenizer = Tokenizer(stop_words, options.max_words, words, split)
        self.lexicon = lexicon.new_lexicon(options.max_words)
        self.window = RepeatWindow()
        self.sentences, self.phrases = new_sentence_sightings(), new_phrase_sightings()
        self.stories, self.topics = new_stories(rows), new_topics(rows, options.num_topics)
        self.learner = Learner(options)
        self.catalogue, self.history = Catalogue(options.num_topics), History()
        self.progress = np.zeros(1, PROGRESS)
        self.progress["born"] = self.progress["relabelled"] = NONE
        self.refresh_due = self.period_due = 1

    @property
    def articles(self) -> int:
        return int(self.progress["articles"][0])

    @property
    def worded(self) -> int:
        """How many of the articles had a usable word."""
        return int(self.progress["worded"][0])

    @property
    def words(self) -> int:
        return self.learner.vocabulary_size

    @property
    def upkeep_due(self) -> int:
        return min(self.refresh_due, self.period_due)

    @property
    def is_in_step(self) -> bool:
        """Not between an article and the upkeep that it needs."""
        *_, born, relabelled = self.progress.item()
        return bool(self.words <= self.options.max_words and born == relabelled == NONE)

    def memory(self) -> Memory:
        return Memory(
            self.window.log,
            self.tokenizer.rules,
            self.tokenizer.vocabulary.table,
            self.lexicon,
            self.sentences,
            self.phrases,
            self.stories,
            self.topics,
            self.learner.statistics,
            self.progress,
            self.limits,
        )

    @uninterrupted()
    def keep_up(self) -> None:
        """Do what the last article learned has made due, if anything, and make room for the next."""
        *_, born, relabelled = self.progress.item()
        self.progress["born"] = self.progress["relabelled"] = NONE
        if self.worded >= self.period_due or (born != NONE and self.catalogue.ids[born] != NO_ID):
            self.close_period()
        if born != NONE:
            self.catalogue.begin(born, self.articles)
            self.topics.period[born] += 1
            self._describe_newborn(born)
        self.take_labels({born, relabelled} - {NONE})
        if self.words > self.options.max_words:
            terms = self.topics.clusters.terms
            in_labels = terms["word"][terms["in_label"]].astype(np.int64)
            self.keep_words(lexicon.surviving_words(self.lexicon, self.options.max_words, in_labels))
        if self.worded >= self.refresh_due:
            self._merge_twins()
            self.refresh()
        self.window.make_room()
        self.tokenizer.vocabulary.reserve(self.limits.allowance, self.limits.allowance * MAX_WORD_BYTES)

    def keep_words(self, ids: NDArray[np.int64]) -> None:
        """Drop all other words, from everything that holds word ids."""
        upkeep.keep_words(self.stories.clusters, ids, self.words)
        self.take_labels(upkeep.keep_words(self.topics.clusters, ids, self.words))
        lexicon.keep_words(self.lexicon, ids)
        self.learner.keep_words(ids)
        self.tokenizer = self.tokenizer.keeping(ids)

    def close_period(self) -> None:
        """Credit the articles since the last call to the slots' ids. It must come before a slot changes hands."""
        self.history.add(self.articles, self.catalogue.ids, self.topics.period)
        self.topics.period[:] = 0
        self.period_due = self.worded + period_length(self.worded)

    def take_labels(self, slots: Iterable[int]) -> None:
        for slot in slots:
            self.catalogue.relabel(slot, label_of(self.topics.clusters, slot))

    def refresh(self) -> None:
        """Bring the catalogue's words and shares up to date. Refreshes thin out as the model settles."""
        self.close_period()
        self.describe(self.catalogue.live_slots())
        self.refresh_due = self.worded + min(1 + self.worded // 4, _MAX_REFRESH_ARTICLES)

    def _merge_twins(self) -> None:
        """Two topics that were born apart may turn out to be one subject. The one with fewer articles retires."""
        clusters, catalogue = self.topics.clusters, self.catalogue
        slots = [slot for slot in catalogue.live_slots() if not catalogue.entry(slot).hidden]
        twins = dict(zip(slots, nearest(clusters, self.words, slots, slots, TWIN_COSINE), strict=True))
        sizes = clusters.slots["articles"]
        self.close_period()
        for slot, twin in twins.items():
            is_live = twin is not None and catalogue.ids[twin] != NO_ID
            if is_live and not self.topics.is_held[slot] and (sizes[slot], twin) < (sizes[twin], slot):
                self.retire(slot, twin)

    def retire(self, slot: int, heir: int | None) -> None:
        """Without an heir, what the topic has learned leaves the model. The period must have been closed."""
        clusters = self.topics.clusters
        if heir is not None:
            pour(clusters, np.arange(len(clusters.slots)) == slot, clusters, heir, np.empty(self.words, np.int32))
            clusters.slots["activity"][heir] += clusters.slots["activity"][slot]
            if relabel(clusters, heir, True, label_space()):
                self.take_labels([heir])
        empty_slot(clusters, slot, self.words)
        hand_down(self.learner.statistics, slot, slot if heir is None else heir)
        self.catalogue.retire(slot, self.articles, heir)

    def describe(self, slots: Sequence[int]) -> None:
        shares = self.learner.shares()
        for slot, words in zip(slots, self.best_words(slots, WORDS_LISTED), strict=True):
            self.catalogue.describe(slot, words, shares.item(slot), self.articles)

    def _describe_newborn(self, slot: int) -> None:
        """By its terms, if it has any. Finding its best words would take a pass over the vocabulary."""
        terms = self.topics.clusters.terms[slot]
        terms = terms[terms["uses"] > 0]
        best = terms["word"][np.argsort(-terms["score"], kind="stable")[:WORDS_LISTED]]
        words = self.spellings(best) or self.best_words([slot], WORDS_LISTED)[0]
        self.catalogue.describe(slot, words, self.learner.shares().item(slot), self.articles)

    def redefine(self, slots: Sequence[int]) -> None:
        """An edit has changed these topics on purpose, so whatever they now mean, they keep their ids."""
        for slot in slots:
            self.catalogue.forget_meaning(slot)
        self.describe(slots)

    def best_words(self, slots: Sequence[int], count: int) -> list[list[str]]:
        best = best_words(self.topics.clusters, self.words, slots, count)
        spelled = self.spellings(best[best >= 0])
        return [spelled[start:end] for start, end in pairwise([0, *accumulate((best >= 0).sum(axis=1).tolist())])]

    def spellings(self, families: NDArray[np.integer]) -> list[str]:
        """Of each family's singular and plural, the one that is used more."""
        family_of, totals = self.lexicon.words["family"][: self.words], self.learner.used_rows()[1]
        shown = np.arange(self.words)
        commoner = np.flatnonzero(totals > totals[family_of])
        shown[family_of[commoner]] = commoner
        return self.tokenizer.words(shown[families])

    def share_holds(self) -> None:
        """The catalogue stores the names and pins, and the kernel needs them too."""
        self.topics.is_held[:] = False
        for slot in self.catalogue.live_slots():
            entry = self.catalogue.entry(slot)
            self.topics.is_held[slot] = entry.pinned or entry.named

    def resize(self, options: ModelOptions) -> None:
        """The live topics must fit."""
        kept = self.catalogue.live_slots()
        self.former_sizes |= {self.options.num_topics}
        self.options, self.limits = options, _limits(options)
        self.topics = resized_topics(self.topics, self.words, options.num_topics, kept)
        self.learner = self.learner.resized(options, kept)
        self.catalogue.resize(options.num_topics, kept)

    def copy(self) -> Self:
        twin, words, slots = copy.copy(self), self.words, range(self.options.num_topics)
        twin.tokenizer, twin.window = self.tokenizer.copy(), self.window.copy()
        twin.lexicon = lexicon.new_lexicon(self.options.max_words)
        twin.lexicon.words[:words], twin.lexicon.totals[:] = self.lexicon.words[:words], self.lexicon.totals
        twin.sentences, twin.phrases, twin.progress = self.sentences.copy(), self.phrases.copy(), self.progress.copy()
        twin.stories = copied_stories(self.stories, words)
        twin.topics = resized_topics(self.topics, words, len(slots), slots)
        twin.learner = self.learner.resized(self.options, slots)
        twin.catalogue, twin.history = self.catalogue.copy(), self.history.copy()
        return twin


def _limits(options: ModelOptions) -> Limits:
    warm_up = min(max(500, 10 * options.num_topics), 1000)
    return Limits(options.max_words, lexicon.max_new_words(options.max_words), warm_up, options.half_life)
