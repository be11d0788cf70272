"""Text in, stories and topics out."""

import copy
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.assignment import Assignment, CatalogueEntry, Story, Topic
from topicwire.operators.edits import Edit, EditError
from topicwire.operators.envelope import SnapshotError, seal, unseal_with_version
from topicwire.operators.inputs import checked_strings, checked_times, with_titles
from topicwire.operators.labelling import label_passage
from topicwire.operators.model import Model
from topicwire.operators.options import ModelOptions
from topicwire.operators.snapshot import dump_model, load_model
from topicwire.operators.stories import roster
from topicwire.operators.text.bags import Bags
from topicwire.operators.text.passages import checked
from topicwire.operators.text.plug_in import TokenizerFunction
from topicwire.operators.text.repeats import NO_IDS, packed_ids
from topicwire.operators.text.stop_words import stop_words_for
from topicwire.operators.topics import editing
from topicwire.operators.topics.catalogue import scrubbed
from topicwire.operators.topics.fitted import replace_topics
from topicwire.operators.topics.history import Period
from topicwire.operators.topics.matching import Match, match_topics

_SNAPSHOT_KIND = "topicwire model"
_SNAPSHOT_VERSION = 2


class Export(NamedTuple):
    """The model as plain arrays. `topic_word[t, v]` is the probability of `words[v]` in topic `topic_ids[t]`."""

    words: list[str]
    topic_word: NDArray[np.float64]
    topic_ids: NDArray[np.int64]
    alpha: NDArray[np.float64]


class TopicOperator:
    """Learns from each article once, and gives it its story and its topics.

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
        self._model = Model(options, listed, tokenizer)

    @property
    def options(self) -> ModelOptions:
        return self._model.options

    @property
    def articles(self) -> int:
        """How many articles `process` has been given, repeats aside. Those with no usable word count."""
        return self._model.articles

    @property
    def vocabulary_size(self) -> int:
        return self._model.words

    @property
    def next_topic_id(self) -> int:
        """Every id issued so far is below this."""
        return self._model.catalogue.next_id

    @property
    def blocked(self) -> frozenset[int]:
        """The digests of the blocked words."""
        return self._model.tokenizer.blocked

    @property
    def former_sizes(self) -> frozenset[int]:
        """The numbers of topics that the model had before it was resized."""
        return self._model.former_sizes

    @property
    def catalogue_version(self) -> int:
        """A count that rises whenever `catalogue` changes."""
        return self._model.catalogue.version

    @property
    def next_story_id(self) -> int:
        """Every story id issued so far is below this."""
        return int(self._model.stories.counters["next_id"][0])

    @property
    def live_stories(self) -> int:
        return int(np.count_nonzero(self._model.stories.clusters.scales))

    def process(
        self,
        texts: Iterable[str],
        *,
        ids: Iterable[str | None] | None = None,
        keys: Iterable[str | None] | None = None,
        titles: Iterable[str | None] | None = None,
        times: Iterable[datetime | float | None] | None = None,
        all_topics: bool = False,
    ) -> list[Assignment]:
        """Label each text, and learn from it unless it repeats a recent text or revises a recent one of the `ids`.

        `ids`, `keys`, `titles` and `times` have one item for each text, or None where it has none. A key is another
        name by which `delete` may know the article, and may recur. Without a title, the first line is the headline.
        A time is a datetime or seconds since 1970. `all_topics` lists the whole mixture.
        """
        try:
            return self._label(with_titles(checked(texts), titles), ids, keys, times, learn=True, all_topics=all_topics)
        except BaseException:
            # A signal's handler may raise anything. The model is whole after any article, once its upkeep is done.
            if not self._model.is_in_step:
                self._model.keep_up()
            raise

    def infer(
        self,
        texts: Iterable[str],
        *,
        titles: Iterable[str | None] | None = None,
        times: Iterable[datetime | float | None] | None = None,
        all_topics: bool = False,
    ) -> list[Assignment]:
        """Label each text, and change nothing."""
        return self._label(with_titles(checked(texts), titles), None, None, times, learn=False, all_topics=all_topics)

    def _label(
        self,
        texts: list[str],
        ids: Iterable[str | None] | None,
        keys: Iterable[str | None] | None,
        times: Iterable[datetime | float | None] | None,
        *,
        learn: bool,
        all_topics: bool,
    ) -> list[Assignment]:
        listed_ids = None if ids is None else checked_strings(ids, "ids", len(texts))
        listed_keys = None if keys is None else checked_strings(keys, "keys", len(texts))
        seconds = checked_times(times, len(texts))
        assignments: list[Assignment] = []
        for passage in self._model.tokenizer.passages(texts):
            part = slice(len(assignments), len(assignments) + len(passage.folded.ends))
            own_ids = NO_IDS if listed_ids is None else packed_ids(listed_ids[part])
            own_keys = NO_IDS if listed_keys is None else packed_ids(listed_keys[part])
            assignments += label_passage(
                self._model, passage, own_ids, own_keys, seconds[part], learn=learn, all_topics=all_topics
            )
        return assignments

    def delete(self, ids: Iterable[str]) -> None:
        """Take in that the articles with these ids or keys were deleted: drop each story that only one of them made."""
        roster.drop_stories_of(self._model.stories, packed_ids(checked_strings(ids, "ids", None)), self._model.words)

    def stories(self) -> list[Story]:
        """The live stories, largest first."""
        return roster.listed_stories(self._model.stories)

    def reserve_story_ids(self, below: int, drop_from: int | None = None) -> None:
        """Issue no more story ids under `below`, and drop those from `drop_from`, which may have had other meanings."""
        roster.reserve_story_ids(self._model.stories, below, drop_from, self._model.words)

    def encode(self, texts: Iterable[str]) -> Bags:
        """The texts as ids of the words that the vocabulary holds now. It changes nothing."""
        return self._model.tokenizer.encode(texts, grow=False)

    def replace_topics(
        self, word_topic: NDArray[np.floating], topic_uses: NDArray[np.floating], archive: Bags | None = None
    ) -> None:
        """Go on from topics that were fitted to the articles so far, with ids from 0 in the order of the columns.

        `word_topic` counts each word's tokens by topic, and `topic_uses` the articles that used each topic. Without
        the `archive` of those articles, the history starts afresh.
        """
        replace_topics(self._model, word_topic, topic_uses, archive)

    def topics(self, top_words: int = 10) -> list[Topic]:
        """Every live topic in order of id, under the label that assignments now carry."""
        if top_words < 0:
            raise ValueError(f"top_words cannot be negative, got {top_words}")
        model, slots = self._model, self._model.catalogue.live_slots()
        shares = model.learner.shares()
        topics = [
            Topic(entry.id, entry.label, words, shares.item(slot), entry.named, entry.pinned, entry.hidden)
            for slot, entry, words in zip(
                slots, model.catalogue.live(), model.best_words(slots, top_words), strict=True
            )
        ]
        return sorted(topics, key=lambda topic: topic.id)

    def without_blocked_words(self, entry: CatalogueEntry) -> CatalogueEntry:
        """For an entry that was stored elsewhere, and that the catalogue may have forgotten."""
        return scrubbed(entry, self._model.tokenizer)

    def shares(self) -> dict[int, float]:
        """Each live topic's share of the tokens learned, by id."""
        catalogue, shares = self._model.catalogue, self._model.learner.shares()
        return {catalogue.ids[slot]: shares.item(slot) for slot in catalogue.live_slots()}

    def catalogue(self) -> list[CatalogueEntry]:
        """The live topics and those retired lately, in order of id. Their words and shares are of the last refresh."""
        return self._model.catalogue.entries()

    def reserve_ids(self, below: int, renumber_from: int | None = None) -> None:
        """Issue no more ids under `below`, and give up those from `renumber_from`, which may have had other meanings.

        Live topics with such ids get fresh ones, and retired ones leave the catalogue.
        """
        fresh = self._model.catalogue.reserve_ids(below, renumber_from)
        if renumber_from is not None:
            self._model.history.renumber(renumber_from, fresh)

    def history(self) -> list[Period]:
        """How many articles' worth each topic took in each period of the stream, oldest first."""
        history = self._model.history.copy()
        history.add(self.articles, self._model.catalogue.ids, self._model.topics.period)
        return history.periods

    def edit(self, *edits: Edit) -> None:
        """Make these edits in order. If one is impossible, raise `EditError` and make none."""
        edited = self._model.copy()
        for edit in edits:
            editing.apply(edited, edit)
        self._model = edited

    def digest(self, word: str) -> int:
        """The hash by which `Block` knows a word, however it is capitalised. It is the same in every model."""
        tokenizer = self._model.tokenizer
        words = tokenizer.spell(word)
        if not words:
            raise EditError(f"{word!r} never enters the model: it is a stop word, a number, an address or too short")
        if len(words) > 1:
            raise EditError(f"{word!r} is {len(words)} words to the model, so give them apart: {' '.join(words)}")
        return tokenizer.digests(words)[0]

    def blocks_on(self, word: str) -> list[int]:
        """The hashes among `blocked` that keep this word out, which may be those of its other forms."""
        return sorted(
            {digest for own in self._model.tokenizer.spell(word) for digest in self._model.tokenizer.blocks_on(own)}
        )

    def match(self, new: TopicOperator) -> list[Match]:
        """The most similar topic of another model for each live one, in order of id."""
        return match_topics(self._model, new._model)

    def edits_from(self, other: TopicOperator, counterparts: dict[int, int]) -> list[Edit]:
        """The edits that bring over another model's blocks, and its names, pins and hides by a map from its ids."""
        return editing.standing_edits(other._model, self._model, counterparts)

    def take_over_from(self, later: TopicOperator, *, same_ids: bool = True) -> None:
        """After going back to an older snapshot, get back the blocks, and the names, pins and hides of `same_ids`.

        No story id is issued again. Stories of one article are dropped, since any of them may have been deleted since.
        """
        self.edit(*self.edits_from(later, {topic: topic for topic in self.shares()} if same_ids else {}))
        self._model.former_sizes |= {*later.former_sizes, later.options.num_topics} - {self.options.num_topics}
        self.reserve_story_ids(later.next_story_id)
        roster.drop_lone_stories(self._model.stories, self._model.words)

    def export(self) -> Export:
        """The live topics, in order of id."""
        model, ids = self._model, self._model.catalogue.ids
        slots = sorted(model.catalogue.live_slots(), key=ids.__getitem__)
        topic_ids = np.array(ids, np.int64)[slots]
        return Export(model.tokenizer.words(), model.learner.topic_word(slots), topic_ids, model.learner.alpha()[slots])

    def copy(self) -> Self:
        """An independent twin, much quicker to make than `to_bytes`."""
        twin = copy.copy(self)
        twin._model = self._model.copy()
        return twin

    def to_bytes(self) -> bytes:
        return seal(_SNAPSHOT_KIND, _SNAPSHOT_VERSION, dump_model(self._model))

    @classmethod
    def from_bytes(cls, data: bytes, *, tokenizer: TokenizerFunction | None = None) -> Self:
        """The operator that `to_bytes` described, given its `tokenizer` again. Other data raises `SnapshotError`."""
        _check_callable(tokenizer)
        version, body = unseal_with_version(_SNAPSHOT_KIND, _SNAPSHOT_VERSION, data)
        # Not a SnapshotError, on which a caller may give up a snapshot as damaged.
        if body.get("own_tokenizer") is True and tokenizer is None:
            raise ValueError("this model has its own tokenizer: open it with from_bytes(data, tokenizer=...) in Python")
        if body.get("own_tokenizer") is False and tokenizer is not None:
            raise ValueError("this model uses the built-in tokenizer, and cannot go on with another")
        operator = cls.__new__(cls)
        try:
            operator._model = load_model(version, body, tokenizer)
        except KeyError as error:
            raise SnapshotError(f"it lacks the field {error}") from error
        except (TypeError, ValueError) as error:
            raise SnapshotError(f"its content is inconsistent: {error}") from error
        return operator


def _check_callable(tokenizer: object) -> None:
    if tokenizer is not None and not callable(tokenizer):
        raise TypeError(f"tokenizer must be a function from a text to its words, not {type(tokenizer).__name__}")
