"""Text in, topic assignments out."""

import copy
from collections.abc import Iterable
from itertools import islice, repeat
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.assignment import Assignment, CatalogueEntry, Topic
from topicwire.operators.edits import Edit, EditError
from topicwire.operators.envelope import SnapshotError, seal, unseal
from topicwire.operators.labelling import label_passage
from topicwire.operators.labels import distinctive_words
from topicwire.operators.options import ModelOptions
from topicwire.operators.parts import Parts
from topicwire.operators.text.bags import Bags
from topicwire.operators.text.passages import checked
from topicwire.operators.text.plug_in import TokenizerFunction
from topicwire.operators.text.repeats import NO_IDS, packed_ids
from topicwire.operators.text.stop_words import stop_words_for
from topicwire.operators.topics import editing
from topicwire.operators.topics.catalogue import scrubbed
from topicwire.operators.topics.history import Period
from topicwire.operators.topics.matching import Match, match_topics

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

    Its state depends only on the options, and the articles and edits in order. `process` and `edit` must not overlap
    with any other call; the other methods may run in several threads at once.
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
        self._parts = Parts(options, listed, tokenizer)

    @property
    def options(self) -> ModelOptions:
        return self._parts.options

    @property
    def articles(self) -> int:
        """How many articles `process` has been given, repeats aside. Those with no usable word count."""
        return self._parts.model.articles

    @property
    def vocabulary_size(self) -> int:
        return self._parts.model.vocabulary_size

    @property
    def next_topic_id(self) -> int:
        """Every id issued so far is below this."""
        return self._parts.catalogue.next_id

    @property
    def blocked(self) -> frozenset[int]:
        """The digests of the blocked words."""
        return self._parts.tokenizer.blocked

    @property
    def former_sizes(self) -> frozenset[int]:
        """The numbers of topics that the model had before it was resized."""
        return self._parts.former_sizes

    @property
    def catalogue_version(self) -> int:
        """A count that rises whenever `catalogue` changes."""
        return self._parts.catalogue.version

    def process(
        self, texts: Iterable[str], *, ids: Iterable[str | None] | None = None, all_topics: bool = False
    ) -> list[Assignment]:
        """Label each text, and learn from it unless it repeats a recent text or revises a recent one of the `ids`.

        `ids` are the articles' own, with None for one that has none. `all_topics` lists every topic, not only those
        with a weight of 0.05 or more.
        """
        listed = checked(texts)
        remaining_ids = None if ids is None else iter(_checked_ids(ids, len(listed)))
        assignments: list[Assignment] = []
        try:
            for passage in self._parts.tokenizer.passages(listed):
                own_ids = NO_IDS if remaining_ids is None else packed_ids(islice(remaining_ids, len(passage[0].ends)))
                assignments += label_passage(self._parts, passage, own_ids, learn=True, all_topics=all_topics)
        except BaseException:
            # A signal's handler may raise anything. The model is whole after any article, once its upkeep is done.
            self._parts.keep_up([])
            raise
        return assignments

    def infer(self, texts: Iterable[str], *, all_topics: bool = False) -> list[Assignment]:
        """Label each text, and change nothing."""
        assignments: list[Assignment] = []
        for passage in self._parts.tokenizer.passages(checked(texts)):
            assignments += label_passage(self._parts, passage, NO_IDS, learn=False, all_topics=all_topics)
        return assignments

    def encode(self, texts: Iterable[str]) -> Bags:
        """The texts as ids of the words that the vocabulary holds now. It changes nothing."""
        return self._parts.tokenizer.encode(texts, grow=False)

    def replace_topics(
        self, word_topic: NDArray[np.floating], topic_uses: NDArray[np.floating], archive: Bags | None = None
    ) -> None:
        """Go on from topics that were fitted to the articles so far, with ids from 0 in the order of the columns.

        `word_topic` counts each word's tokens by topic, and `topic_uses` the articles that used each topic. Without
        the `archive` of those articles, the history starts afresh.
        """
        self._parts.replace_topics(word_topic, topic_uses, archive)

    def topics(self, top_words: int = 10) -> list[Topic]:
        """Every live topic in order of id, under the label that assignments now carry."""
        if top_words < 0:
            raise ValueError(f"top_words cannot be negative, got {top_words}")
        words = distinctive_words(self._parts.model, self._parts.tokenizer, top_words)
        topics = [
            Topic(entry.id, entry.label, best, share, entry.named, entry.pinned, entry.hidden)
            for entry, best, share in zip(
                self._parts.catalogue.live(), words, self._parts.model.shares().tolist(), strict=True
            )
        ]
        return sorted(topics, key=lambda topic: topic.id)

    def without_blocked_words(self, entry: CatalogueEntry) -> CatalogueEntry:
        """For an entry that was stored elsewhere, and that the catalogue may have forgotten."""
        return scrubbed(entry, self._parts.tokenizer)

    def shares(self) -> dict[int, float]:
        """Each live topic's share of the tokens learned, by id."""
        return dict(zip(self._parts.catalogue.ids, self._parts.model.shares().tolist(), strict=True))

    def catalogue(self) -> list[CatalogueEntry]:
        """The live topics as of the last refresh of the labels, and those retired lately, in order of id."""
        return self._parts.catalogue.entries()

    def reserve_ids(self, below: int, renumber_from: int | None = None) -> None:
        """Issue no more ids under `below`, and give up those from `renumber_from`, which may have had other meanings.

        Live topics with such ids get fresh ones, and retired ones leave the catalogue.
        """
        fresh = self._parts.catalogue.reserve_ids(below, renumber_from)
        if renumber_from is not None:
            self._parts.history.renumber(renumber_from, fresh)

    def history(self) -> list[Period]:
        """How many articles' worth each topic took in each period of the stream, oldest first."""
        parts, history = self._parts, self._parts.history.copy()
        history.add(self.articles, parts.catalogue.ids, parts.model.statistics.topic_period)
        return history.periods

    def edit(self, *edits: Edit) -> None:
        """Make these edits in order. If one is impossible, raise `EditError` and make none."""
        edited = self._parts.copy()
        for edit in edits:
            editing.apply(edited, edit)
        self._parts = edited

    def digest(self, word: str) -> int:
        """The hash by which `Block` knows a word, however it is capitalised. It is the same in every model."""
        tokenizer = self._parts.tokenizer
        words = tokenizer.spell(word)
        if not words:
            raise EditError(f"{word!r} never enters the model: it is a stop word, a number, an address or too short")
        if len(words) > 1:
            raise EditError(f"{word!r} is {len(words)} words to the model, so give them apart: {' '.join(words)}")
        return tokenizer.digests(words)[0]

    def match(self, new: TopicOperator) -> list[Match]:
        """The most similar topic of another model for each live one, in order of id."""
        return match_topics(self._parts, new._parts)

    def edits_from(self, other: TopicOperator, counterparts: dict[int, int]) -> list[Edit]:
        """The edits that bring over another model's blocks, and its names, pins and hides by a map from its ids."""
        return editing.standing_edits(other._parts, self._parts, counterparts)

    def take_over_from(self, later: TopicOperator, *, same_ids: bool = True) -> None:
        """After going back to an older snapshot, get back the blocks, and the names, pins and hides of `same_ids`."""
        self.edit(*self.edits_from(later, {topic: topic for topic in self.shares()} if same_ids else {}))
        self._parts.former_sizes |= {*later.former_sizes, later.options.num_topics} - {self.options.num_topics}

    def export(self) -> Export:
        """The live topics, in order of id."""
        ids = np.array(self._parts.catalogue.ids, np.int64)
        order = np.argsort(ids)
        return Export(
            self._parts.tokenizer.words(),
            self._parts.model.topic_word()[order],
            ids[order],
            self._parts.model.alpha()[order],
        )

    def copy(self) -> Self:
        """An independent twin, much quicker to make than `to_bytes`."""
        twin = copy.copy(self)
        twin._parts = self._parts.copy()
        return twin

    def to_bytes(self) -> bytes:
        return seal(_SNAPSHOT_KIND, _SNAPSHOT_VERSION, self._parts.dump())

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
            operator._parts = Parts.load(body, tokenizer)
        except KeyError as error:
            raise SnapshotError(f"it lacks the field {error}") from error
        except (TypeError, ValueError) as error:
            raise SnapshotError(f"its content is inconsistent: {error}") from error
        return operator


def _check_callable(tokenizer: object) -> None:
    if tokenizer is not None and not callable(tokenizer):
        raise TypeError(f"tokenizer must be a function from a text to its words, not {type(tokenizer).__name__}")


def _checked_ids(ids: Iterable[str | None], count: int) -> list[str]:
    """An id for each of `count` texts, empty where there is none."""
    listed = ["" if article_id is None else article_id for article_id in ids]
    if isinstance(ids, str) or not all(map(isinstance, listed, repeat(str))):
        raise TypeError("ids must be an iterable with a str or None for each text")
    if len(listed) != count:
        raise ValueError(f"there are {len(listed)} ids for {count} texts")
    return listed
