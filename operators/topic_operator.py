"""Text in, topic assignments out."""

import copy
from collections.abc import Iterable
from dataclasses import asdict
from itertools import pairwise, repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.assignment import Assignment, CatalogueEntry, Topic, TopicWeight
from topicwire.operators.bags import Bags
from topicwire.operators.catalogue import IDLE_ACTIVITY, WORDS_LISTED, Catalogue
from topicwire.operators.envelope import SnapshotError, seal, unseal
from topicwire.operators.eviction import max_new_words, surviving_words
from topicwire.operators.interrupts import uninterrupted
from topicwire.operators.labels import distinctive_words
from topicwire.operators.model import Model
from topicwire.operators.options import ModelOptions
from topicwire.operators.passages import Passage
from topicwire.operators.plug_in import TokenizerFunction
from topicwire.operators.repeats import RepeatWindow
from topicwire.operators.srem_data import Results
from topicwire.operators.stop_words import stop_words_for
from topicwire.operators.tokenizer import Tokenizer
from topicwire.operators.warm_start import install_topics

MIN_WEIGHT = 0.05
_ANY_WEIGHT = 1e-9
_INFERRED_AT_ONCE = 1024
_SNAPSHOT_KIND = "topicwire model"
_SNAPSHOT_VERSION = 1


class Export(NamedTuple):
    """The model as plain arrays. `topic_word[t, v]` is the probability of `words[v]` in topic `topic_ids[t]`."""

    words: list[str]
    topic_word: NDArray[np.float64]
    topic_ids: NDArray[np.int64]
    alpha: NDArray[np.float64]


class TopicOperator:
    """Learns topics from each article once, and labels it: sREM, after Sato, Kurihara and Nakagawa (NIPS 2010).

    >>> operator = TopicOperator(num_topics=10)
    >>> assignments = operator.process(["Oil prices rise as OPEC cuts oil output", "Late goal wins the cup"])
    >>> [assignment.tokens for assignment in assignments]
    [7, 4]
    >>> TopicOperator.from_bytes(operator.to_bytes()).infer(["oil"]) == operator.infer(["oil"])
    True

    `tokenizer` replaces the built-in rules with a function from a text to its words.

    Its state depends only on the options and the articles in order. `process` must not overlap with any other call;
    the other methods may run in several threads at once.
    """

    def __init__(
        self,
        num_topics: int = ModelOptions.num_topics,
        *,
        seed: int = ModelOptions.seed,
        language: str = ModelOptions.language,
        stop_words: Iterable[str] | None = ModelOptions.stop_words,
        max_words: int = ModelOptions.max_words,
        half_life: int = ModelOptions.half_life,
        tokenizer: TokenizerFunction | None = None,
    ) -> None:
        _check_callable(tokenizer)
        options = ModelOptions(num_topics, seed, language, stop_words, max_words, half_life)  # type: ignore[arg-type]
        listed = stop_words_for(language) if options.stop_words is None else options.stop_words
        self._start(options, listed, b"", tokenizer)

    def _start(
        self, options: ModelOptions, stop_words: tuple[str, ...], words: bytes, split: TokenizerFunction | None
    ) -> None:
        self._options = options
        self._stop_words = stop_words
        self._tokenizer = Tokenizer(stop_words, options.max_words, words, split)
        self._window = RepeatWindow()
        self._model = Model(options)
        self._catalogue = Catalogue(options.num_topics)
        self._labels_due = 1
        self._warm_up = max(500, 10 * options.num_topics)

    @property
    def options(self) -> ModelOptions:
        return self._options

    @property
    def articles(self) -> int:
        """How many articles `process` has been given, repeats aside. Those with no usable word count."""
        return self._model.articles

    @property
    def vocabulary_size(self) -> int:
        return self._model.vocabulary_size

    @property
    def next_topic_id(self) -> int:
        """Every id issued so far is below this."""
        return self._catalogue.next_id

    @property
    def catalogue_version(self) -> int:
        """A count that rises whenever `catalogue` changes."""
        return self._catalogue.version

    def process(
        self, texts: Iterable[str], *, ids: Iterable[str | None] | None = None, all_topics: bool = False
    ) -> list[Assignment]:
        """Label each text, and learn from it unless it repeats a recent text or revises a recent one of the `ids`.

        `ids` are the articles' own, with None for one that has none. `all_topics` lists every topic, not only those
        of `MIN_WEIGHT` or more.
        """
        listed = _checked_texts(texts)
        listed_ids = _checked_ids(ids, len(listed))
        assignments: list[Assignment] = []
        for passage in self._tokenizer.passages(listed):
            passage_ids = listed_ids[len(assignments) : len(assignments) + len(passage.folded.ends)]
            # The window and the tokenizer run ahead of the model until the passage is learned.
            with uninterrupted():
                assignments += self._learn(passage, self._window.screen(passage.folded, passage_ids), all_topics)
        return assignments

    def infer(self, texts: Iterable[str], *, all_topics: bool = False) -> list[Assignment]:
        """Label each text, and change nothing."""
        listed = _checked_texts(texts)
        assignments: list[Assignment] = []
        for start in range(0, len(listed), _INFERRED_AT_ONCE):
            bags = self._tokenizer.encode(listed[start : start + _INFERRED_AT_ONCE], grow=False)
            assignments += self._label(bags, np.zeros(len(bags.unknown), np.bool_), all_topics, learn=False)
        return assignments

    def encode(self, texts: Iterable[str]) -> Bags:
        """The texts as ids of the words that the vocabulary holds now. It changes nothing."""
        return self._tokenizer.encode(_checked_texts(texts), grow=False)

    def replace_topics(self, word_topic: NDArray[np.floating], topic_uses: NDArray[np.floating]) -> None:
        """Go on from topics that were fitted to the articles so far, with ids from 0 in the order of the columns.

        `word_topic` counts each word's tokens by topic, and `topic_uses` the articles that used each topic.
        """
        install_topics(self._model.statistics, self._options, word_topic, topic_uses)
        self._catalogue = Catalogue(self._options.num_topics)
        self._refresh_labels()

    def topics(self, top_words: int = 10) -> list[Topic]:
        """Every live topic in order of id, under the label that assignments now carry."""
        if top_words < 0:
            raise ValueError(f"top_words cannot be negative, got {top_words}")
        words = distinctive_words(self._model, self._tokenizer, top_words)
        topics = map(Topic, self._catalogue.ids, self._catalogue.labels, words, self._model.shares().tolist())
        return sorted(topics, key=lambda topic: topic.id)

    def shares(self) -> dict[int, float]:
        """Each live topic's share of the tokens learned, by id."""
        return dict(zip(self._catalogue.ids, self._model.shares().tolist(), strict=True))

    def catalogue(self) -> list[CatalogueEntry]:
        """The live topics as of the last refresh of the labels, and those retired lately, in order of id."""
        return self._catalogue.entries()

    def reserve_ids(self, below: int, renumber_from: int | None = None) -> None:
        """Issue no more ids under `below`, and give up those from `renumber_from`, which may have had other meanings.

        Live topics with such ids get fresh ones, and retired ones leave the catalogue.
        """
        self._catalogue.reserve_ids(below, renumber_from)

    def export(self) -> Export:
        """The live topics, in order of id."""
        ids = np.array(self._catalogue.ids, np.int64)
        order = np.argsort(ids)
        return Export(self._tokenizer.words(), self._model.topic_word()[order], ids[order], self._model.alpha()[order])

    def copy(self) -> Self:
        """An independent twin, much quicker to make than `to_bytes`."""
        twin = copy.copy(self)
        twin._tokenizer = self._tokenizer.copy()
        twin._window = self._window.copy()
        twin._model = self._model.copy()
        twin._catalogue = self._catalogue.copy()
        return twin

    def to_bytes(self) -> bytes:
        body = {
            "options": asdict(self._options),
            # The library's list may change, and a model must go on as it began.
            "stop_words": self._stop_words,
            "words": self._tokenizer.dump(),
            "own_tokenizer": self._tokenizer.split is not None,
            "fingerprints": self._window.dump(),
            "catalogue": self._catalogue.dump(),
            "labels_due": self._labels_due,
            "model": self._model.dump(),
        }
        return seal(_SNAPSHOT_KIND, _SNAPSHOT_VERSION, body)

    @classmethod
    def from_bytes(cls, data: bytes, *, tokenizer: TokenizerFunction | None = None) -> Self:
        """The operator that `to_bytes` described, given its `tokenizer` again. Other data raises `SnapshotError`."""
        _check_callable(tokenizer)
        body = unseal(_SNAPSHOT_KIND, _SNAPSHOT_VERSION, data)
        # Not a SnapshotError, on which a caller may give up a snapshot as damaged.
        if body.get("own_tokenizer") is True and tokenizer is None:
            raise ValueError("this model has its own tokenizer: open it with from_bytes(data, tokenizer=...) in Python")
        if body.get("own_tokenizer") is False and tokenizer is not None:
            raise ValueError("this model uses the built-in tokenizer, and cannot go on with another")
        operator = cls.__new__(cls)
        try:
            operator._restore(body, tokenizer)
        except KeyError as error:
            raise SnapshotError(f"it lacks the field {error}") from error
        except (TypeError, ValueError) as error:
            raise SnapshotError(f"its content is inconsistent: {error}") from error
        return operator

    def _restore(self, body: dict[str, Any], split: TokenizerFunction | None) -> None:
        if type(body["own_tokenizer"]) is not bool:
            raise ValueError(f"own_tokenizer is {body['own_tokenizer']!r}")
        self._start(ModelOptions(**body["options"]), tuple(body["stop_words"]), body["words"], split)
        self._window = RepeatWindow(body["fingerprints"])
        self._model.load(body["model"])
        self._catalogue.load(body["catalogue"])
        self._labels_due = body["labels_due"]
        if type(self._labels_due) is not int or not 0 < self._labels_due < 2**63:
            raise ValueError(f"labels_due is {self._labels_due!r}")
        if self.vocabulary_size != len(self._tokenizer):
            raise ValueError("the counts and the vocabulary differ in their numbers of words")

    def _learn(self, passage: Passage, repeats: NDArray[np.bool_], all_topics: bool) -> list[Assignment]:
        """The tokenizer pauses where words must make room, and the model where topics or labels change."""
        allowances = np.where(repeats, 0, max_new_words(self._options.max_words))
        assignments: list[Assignment] = []
        while len(assignments) < len(repeats):
            bags = self._tokenizer.admit(passage, len(assignments), allowances)
            while len(bags.unknown):
                labelled = self._label(bags, repeats[len(assignments) :], all_topics, learn=True)
                assignments += labelled
                self._keep_up(labelled[-1].topics)
                bags = bags.after(len(labelled))
        return assignments

    def _keep_up(self, last_topics: Iterable[TopicWeight]) -> None:
        """Do what the last article learned has made due."""
        if self.vocabulary_size > self._options.max_words:
            usage = self._model.statistics.word_usage[: self.vocabulary_size]
            self._keep_words(surviving_words(usage, self._model.learned, self._options.max_words))
        if (slot := self._model.take_first_used()) is not None:
            self._name_first_used(slot, last_topics)
        if birth := self._model.give_birth():
            self._catalogue.replace(birth.slot, self.articles, birth.successor)
        if birth or self._model.learned >= self._labels_due:
            self._refresh_labels()

    def _name_first_used(self, slot: int, last_topics: Iterable[TopicWeight]) -> None:
        """The topic had no words when the last article was given to it, so that article's label is mended too."""
        id_while_empty = self._catalogue.ids[slot]
        [words] = distinctive_words(self._model, self._tokenizer, WORDS_LISTED, only=slot)
        self._describe({slot: words})
        for topic in last_topics:
            if topic.id == id_while_empty:
                topic.id, topic.label = self._catalogue.ids[slot], self._catalogue.labels[slot]

    def _describe(self, words: dict[int, list[str]]) -> None:
        settled = self._model.learned > self._warm_up
        idle = self._model.statistics.topic_activity < IDLE_ACTIVITY
        self._catalogue.describe(words, self._model.shares(), idle, self.articles, settled=settled)

    def _keep_words(self, ids: NDArray[np.int64]) -> None:
        """Drop all other words, from everything that holds word ids."""
        self._tokenizer = self._tokenizer.keeping(ids)
        self._model.keep_words(ids)

    def _refresh_labels(self) -> None:
        """Refreshes thin out as the model settles. One falls at the end of the warm-up, so no run straddles that."""
        learned = self._model.learned
        self._describe(dict(enumerate(distinctive_words(self._model, self._tokenizer, WORDS_LISTED))))
        self._labels_due = learned + min(1 + learned // 4, 10 * self._warm_up)
        if learned < self._warm_up:
            self._labels_due = min(self._labels_due, self._warm_up)

    def _label(self, bags: Bags, repeats: NDArray[np.bool_], all_topics: bool, *, learn: bool) -> list[Assignment]:
        """Assignments for the articles; if they are learned, only for those up to the model's next pause."""
        warming_up = self._model.learned < self._warm_up
        results = self._model.run(
            bags,
            learn_until=self._labels_due if learn else 0,
            min_weight=_ANY_WEIGHT if all_topics else MIN_WEIGHT,
            repeats=repeats,
        )
        topics = self._topic_lists(results)
        if all_topics:
            labels = dict(zip(self._catalogue.ids, self._catalogue.labels, strict=True))
            for listed in filter(None, topics):
                unlisted = labels.keys() - {topic.id for topic in listed}
                listed.extend(TopicWeight(topic, 0.0, labels[topic]) for topic in sorted(unlisted))
        tokens, fits, articles = results.tokens.tolist(), results.fits.tolist(), results.articles.tolist()
        is_repeat, unknown = repeats[: len(topics)].tolist(), results.unknown.tolist()
        perplexities = results.perplexities.tolist()
        return list(
            map(Assignment, topics, tokens, fits, articles, repeat(warming_up), is_repeat, unknown, perplexities)
        )

    def _topic_lists(self, results: Results) -> list[list[TopicWeight]]:
        slots = results.topics.tolist()
        ids, labels = map(self._catalogue.ids.__getitem__, slots), map(self._catalogue.labels.__getitem__, slots)
        weights = list(map(TopicWeight, ids, results.weights.tolist(), labels))
        return [weights[start:end] for start, end in pairwise(results.starts.tolist())]


def _check_callable(tokenizer: object) -> None:
    if tokenizer is not None and not callable(tokenizer):
        raise TypeError(f"tokenizer must be a function from a text to its words, not {type(tokenizer).__name__}")


def _checked_texts(texts: Iterable[str]) -> list[str]:
    """All are checked first, so a bad batch changes nothing."""
    if isinstance(texts, str | bytes):
        raise TypeError(
            f"texts must be an iterable of str, not one {type(texts).__name__}; pass [text] for one article"
        )
    listed = list(texts)
    if not all(map(isinstance, listed, repeat(str))):
        index = next(index for index, text in enumerate(listed) if not isinstance(text, str))
        raise TypeError(f"every text must be a str, but the one at index {index} is {type(listed[index]).__name__}")
    return listed


def _checked_ids(ids: Iterable[str | None] | None, count: int) -> list[str]:
    """An id for each of `count` texts, empty where there is none."""
    if ids is None:
        return [""] * count
    listed = ["" if article_id is None else article_id for article_id in ids]
    if isinstance(ids, str) or not all(map(isinstance, listed, repeat(str))):
        raise TypeError("ids must be an iterable with a str or None for each text")
    if len(listed) != count:
        raise ValueError(f"there are {len(listed)} ids for {count} texts")
    return listed
