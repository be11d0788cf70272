"""The operator's parts, and the upkeep that keeps them in step with each other."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.assignment import TopicWeight
from topicwire.operators.engine import Limits
from topicwire.operators.interrupts import uninterrupted
from topicwire.operators.labels import distinctive_words
from topicwire.operators.options import ModelOptions
from topicwire.operators.srem.eviction import max_new_words, surviving_words
from topicwire.operators.srem.model import Model
from topicwire.operators.srem.stored_model import dump_model, load_model
from topicwire.operators.srem.warm_start import check_archive, history_of, install_topics
from topicwire.operators.text.bags import Bags
from topicwire.operators.text.plug_in import TokenizerFunction
from topicwire.operators.text.repeats import RepeatWindow
from topicwire.operators.text.string_table import MAX_WORD_BYTES
from topicwire.operators.text.tokenizer import Tokenizer
from topicwire.operators.topics.catalogue import IDLE_ACTIVITY, WORDS_LISTED, Catalogue
from topicwire.operators.topics.history import History, period_length


class Parts:
    """`former_sizes` are the numbers of topics that the model had before it was resized."""

    def __init__(
        self, options: ModelOptions, stop_words: tuple[str, ...], split: TokenizerFunction | None, words: bytes = b""
    ) -> None:
        self.options, self.limits = options, _limits(options)
        self.former_sizes: frozenset[int] = frozenset()
        self.tokenizer = Tokenizer(stop_words, options.max_words, words, split)
        self.window = RepeatWindow()
        self.model = Model(options)
        self.catalogue = Catalogue(options.num_topics)
        self.history = History()
        self._stop_words = stop_words
        self._labels_due = self._period_due = 1

    @property
    def upkeep_due(self) -> int:
        """As a value of `model.learned`."""
        return min(self._labels_due, self._period_due)

    @uninterrupted()
    def keep_up(self, last_topics: Iterable[TopicWeight]) -> None:
        """Do what the last article learned has made due, if anything, and make room for the next."""
        model = self.model
        if model.vocabulary_size > self.options.max_words:
            usage = model.statistics.word_usage[: model.vocabulary_size]
            self.keep_words(surviving_words(usage, model.learned, self.options.max_words))
        if (slot := model.take_first_used()) is not None:
            self._name_first_used(slot, last_topics)
        birth = model.give_birth()
        if birth or model.learned >= self.upkeep_due:
            self.close_period()
            if birth:
                self.catalogue.replace(birth.slot, model.articles, birth.successor)
            if birth or model.learned >= self._labels_due:
                self.refresh_labels()
        self.window.make_room()
        self.tokenizer.vocabulary.reserve(self.limits.allowance, self.limits.allowance * MAX_WORD_BYTES)

    def keep_words(self, ids: NDArray[np.int64]) -> None:
        """Drop all other words, from everything that holds word ids."""
        self.tokenizer = self.tokenizer.keeping(ids)
        self.model.keep_words(ids)

    def close_period(self) -> None:
        """Credit the articles since the last call to the slots' ids. It must come before a slot changes hands."""
        self.history.add(self.model.articles, self.catalogue.ids, self.model.statistics.topic_period)
        self.model.statistics.topic_period[:] = 0
        self._period_due = self.model.learned + period_length(self.model.learned)

    def refresh_labels(self) -> None:
        """Refreshes thin out as the model settles. One falls at the end of the warm-up, to fix the meanings."""
        learned = self.model.learned
        self._describe(dict(enumerate(distinctive_words(self.model, self.tokenizer, WORDS_LISTED))))
        self._labels_due = learned + min(1 + learned // 4, 10 * self.limits.warm_up)
        if learned < self.limits.warm_up:
            self._labels_due = min(self._labels_due, self.limits.warm_up)

    def redefine(self, slots: Sequence[int]) -> None:
        """An edit has changed these topics on purpose, so whatever they now mean, they keep their ids."""
        if slots:
            words = distinctive_words(self.model, self.tokenizer, WORDS_LISTED)
            self.catalogue.forget_meanings(slots)
            self._describe({slot: words[slot] for slot in slots})

    def share_pins(self) -> None:
        """The catalogue stores the pins, and the kernel needs them too."""
        self.model.statistics.topic_pinned[:] = [entry.pinned for entry in self.catalogue.live()]

    def resize(self, options: ModelOptions, kept: Sequence[int]) -> None:
        """Go on with the `kept` slots, in that order, and with as many empty ones as the options ask for."""
        self.former_sizes |= {self.options.num_topics}
        self.options, self.limits = options, _limits(options)
        self.model = self.model.resized(options, kept)
        self.catalogue.resize(options.num_topics, kept, self.model.articles)
        if self.model.learned < self.limits.warm_up:
            self._labels_due = min(self._labels_due, self.limits.warm_up)

    def replace_topics(
        self, word_topic: NDArray[np.floating], topic_uses: NDArray[np.floating], archive: Bags | None
    ) -> None:
        if archive is not None:
            check_archive(archive, self.model.vocabulary_size)
        install_topics(self.model.statistics, self.options, word_topic, topic_uses)
        self.catalogue = Catalogue(self.options.num_topics)
        self.close_period()
        self.history = History() if archive is None else history_of(self.model, self.catalogue.ids, archive)
        self.refresh_labels()

    def _name_first_used(self, slot: int, last_topics: Iterable[TopicWeight]) -> None:
        """The topic had no words when the last article was given to it, so that article's label is mended too."""
        id_while_empty = self.catalogue.ids[slot]
        [words] = distinctive_words(self.model, self.tokenizer, WORDS_LISTED, only=slot)
        self._describe({slot: words})
        for topic in last_topics:
            if topic.id == id_while_empty:
                topic.id, topic.label = self.catalogue.ids[slot], self.catalogue.labels[slot]

    def _describe(self, words: dict[int, list[str]]) -> None:
        model = self.model
        idle = model.statistics.topic_activity < IDLE_ACTIVITY
        self.catalogue.describe(
            words, model.shares(), idle, model.articles, settled=model.learned > self.limits.warm_up
        )

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.tokenizer, twin.window, twin.model = self.tokenizer.copy(), self.window.copy(), self.model.copy()
        twin.catalogue, twin.history = self.catalogue.copy(), self.history.copy()
        return twin

    def dump(self) -> dict[str, Any]:
        if self.model.vocabulary_size > self.options.max_words:
            # A signal's handler has come between an article and its upkeep, without which this would not load.
            twin = self.copy()
            twin.keep_up([])
            return twin.dump()
        return {
            "options": asdict(self.options),
            "former_sizes": sorted(self.former_sizes),
            # The library's list may change, and a model must go on as it began.
            "stop_words": self._stop_words,
            "words": self.tokenizer.dump(),
            "blocked": sorted(self.tokenizer.blocked),
            "own_tokenizer": self.tokenizer.split is not None,
            "fingerprints": self.window.dump(),
            "catalogue": self.catalogue.dump(),
            "history": self.history.dump(),
            "labels_due": self._labels_due,
            "period_due": self._period_due,
            "model": dump_model(self.model),
        }

    @classmethod
    def load(cls, dump: dict[str, Any], split: TokenizerFunction | None) -> Self:
        """Raises KeyError, TypeError or ValueError if the `dump` is not one that the kernels could trust."""
        if type(dump["own_tokenizer"]) is not bool:
            raise ValueError(f"own_tokenizer is {dump['own_tokenizer']!r}")
        parts = cls(ModelOptions(**dump["options"]), tuple(dump["stop_words"]), split, dump["words"])
        parts.former_sizes = _counts(dump["former_sizes"], "former_sizes")
        parts.tokenizer.blocked = _counts(dump["blocked"], "blocked")
        parts.window = RepeatWindow(dump["fingerprints"])
        load_model(parts.model, dump["model"])
        parts.catalogue.load(dump["catalogue"])
        parts.history = History.load(dump["history"], parts.model.articles)
        parts._labels_due, parts._period_due = dump["labels_due"], dump["period_due"]
        if 0 in _counts([parts._labels_due, parts._period_due], "the schedule"):
            raise ValueError("the schedule holds a zero")
        if parts.model.vocabulary_size != len(parts.tokenizer):
            raise ValueError("the counts and the vocabulary differ in their numbers of words")
        parts.share_pins()
        return parts


def _limits(options: ModelOptions) -> Limits:
    return Limits(options.max_words, max_new_words(options.max_words), warm_up=max(500, 10 * options.num_topics))


def _counts(numbers: Any, name: str) -> frozenset[int]:
    if not all(type(number) is int and 0 <= number < 2**63 for number in numbers):
        raise ValueError(f"{name} holds something other than a count")
    return frozenset(numbers)
