"""Which id each slot's topic has, what the ids stand for, and which have retired."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any, Self

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from topicwire.operators.assignment import CatalogueEntry
from topicwire.operators.edits import EditError
from topicwire.operators.labels import LABEL_WORDS, steady_label
from topicwire.operators.text.tokenizer import Tokenizer

WORDS_LISTED = 10
IDLE_ACTIVITY = 5.0  # In articles' worth. The average topic has 20 to 40.
# A retired entry goes once it is this many articles old and this many others have retired after it.
KEPT_ARTICLES, KEPT_ENTRIES = 100_000, 1000
_MAX_ID = 2**62


class _Slot(msgspec.Struct, frozen=True, array_like=True, gc=False):
    entry: CatalogueEntry
    label_words: list[str] = []
    meaning: list[str] = []  # The words that the id was issued for, or had at the end of the warm-up.


class _Stored(msgspec.Struct):
    slots: list[_Slot]
    retired: list[CatalogueEntry]
    next_id: int
    version: int


class Catalogue:
    """`ids` and `labels` are by slot."""

    def __init__(self, num_topics: int) -> None:
        self._slots = [_wordless(topic_id, born=0) for topic_id in range(num_topics)]
        self._retired: list[CatalogueEntry] = []
        self.next_id = num_topics
        self.version = 0
        self._changed()

    def entries(self) -> list[CatalogueEntry]:
        return sorted([*self._retired, *self.live()], key=lambda entry: entry.id)

    def live(self) -> list[CatalogueEntry]:
        return [slot.entry for slot in self._slots]

    def entry(self, index: int) -> CatalogueEntry:
        return self._slots[index].entry

    def slot_of(self, topic_id: int) -> int:
        """Raises `EditError`, saying what became of an id that is not live."""
        if topic_id in self.ids:
            return self.ids.index(topic_id)
        for entry in self._retired:
            if entry.id == topic_id:
                successor = "" if entry.successor is None else f", and {entry.successor} is its successor"
                raise EditError(f"topic {topic_id} retired at article {entry.retired:,}{successor}")
        raise EditError(f"the model has no topic {topic_id!r}")

    def describe(
        self,
        ranked_words: dict[int, list[str]],
        shares: NDArray[np.float64],
        idle: NDArray[np.bool_],
        articles: int,
        *,
        settled: bool,
    ) -> None:
        """Take in these slots' best words. Once `settled`, a topic that has lost its meaning gets a new id.

        An `idle` one has no new meaning yet, only stray words, and keeps its id and description until it is used.
        """
        for index, words in ranked_words.items():
            slot = self._slots[index]
            if settled and _has_strayed(slot, words):
                if idle[index]:
                    words = slot.entry.words
                else:
                    self.retire(index, articles, None)
                    self._fill(index, articles)
                    slot = self._slots[index]
            label_words = steady_label(slot.label_words if settled else [], words)
            label = slot.entry.label if slot.entry.named else " ".join(label_words) or slot.entry.label
            entry = replace(slot.entry, label=label, words=words, share=shares.item(index))
            self._slots[index] = _Slot(entry, label_words, slot.meaning if settled and slot.meaning else words)
        self._changed(ranked_words)

    def replace(self, index: int, articles: int, successor: int | None) -> None:
        """A new topic has this slot. `successor` is a slot too."""
        self.retire(index, articles, successor)
        self._fill(index, articles)
        self._changed([index])

    def retire(self, index: int, articles: int, successor: int | None) -> None:
        """The slot must then be filled, or dropped by `resize`."""
        successor_id = None if successor is None else self.ids[successor]
        self._retired.append(replace(self.entry(index), share=0.0, retired=articles, successor=successor_id))
        while len(self._retired) > KEPT_ENTRIES and (self._retired[0].retired or 0) < articles - KEPT_ARTICLES:
            del self._retired[0]

    def resize(self, num_topics: int, kept: Sequence[int], articles: int) -> None:
        added = [_wordless(self._issue_id(), born=articles) for _ in range(num_topics - len(kept))]
        self._slots = [self._slots[index] for index in kept] + added
        self._changed()

    def rename(self, index: int, name: str | None) -> None:
        slot = self._slots[index]
        self.mark(index, label=name or _label(slot.entry.id, slot.label_words), named=name is not None)

    def mark(self, index: int, **changes: object) -> None:
        self._slots[index] = replace(self._slots[index], entry=replace(self.entry(index), **changes))
        self._changed([index])

    def forget_meanings(self, indexes: Sequence[int]) -> None:
        for index in indexes:
            self._slots[index] = replace(self._slots[index], meaning=[])

    def scrub(self, tokenizer: Tokenizer) -> list[int]:
        """Remove the blocked words, and return the slots that had any."""
        self._retired = [scrubbed(entry, tokenizer) for entry in self._retired]
        before = self._slots
        self._slots = [
            _Slot(
                scrubbed(slot.entry, tokenizer),
                *(_unblocked(words, tokenizer) for words in (slot.label_words, slot.meaning)),
            )
            for slot in before
        ]
        self._changed()
        return [index for index, slot in enumerate(before) if slot != self._slots[index]]

    def reserve_ids(self, below: int, renumber_from: int | None) -> dict[int, int]:
        """Returns the fresh id of each live topic that was renumbered."""
        if not 0 <= below < _MAX_ID:
            raise ValueError(f"below must be from 0 to {_MAX_ID - 1}, not {below}")
        self.next_id = max(self.next_id, int(below))
        if renumber_from is None:
            return {}
        before = self.entries()
        fresh = {topic_id: self._issue_id() for topic_id in sorted(self.ids) if topic_id >= renumber_from}
        for index, slot in enumerate(self._slots):
            if slot.entry.id in fresh:
                new_id = fresh[slot.entry.id]
                label = slot.entry.label if slot.entry.named else _label(new_id, slot.label_words)
                self._slots[index] = replace(slot, entry=replace(slot.entry, id=new_id, label=label))
        self._retired = [
            entry
            if entry.successor is None or entry.successor < renumber_from
            else replace(entry, successor=fresh.get(entry.successor))
            for entry in self._retired
            if entry.id < renumber_from
        ]
        if self.entries() != before:
            self._changed()
        return fresh

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._slots, twin._retired = self._slots.copy(), self._retired.copy()
        twin.ids, twin.labels, twin.hidden_ids = self.ids.copy(), self.labels.copy(), self.hidden_ids.copy()
        return twin

    def dump(self) -> Any:
        return msgspec.to_builtins(_Stored(self._slots, self._retired, self.next_id, self.version))

    def load(self, dump: Any) -> None:
        """Raises ValueError if the `dump` is not that of a catalogue of this size."""
        try:
            stored = msgspec.convert(dump, _Stored)
        except msgspec.ValidationError as error:
            raise ValueError(f"in the catalogue: {error}") from error
        if len(stored.slots) != len(self._slots):
            raise ValueError("the catalogue does not match the number of topics")
        self._slots, self._retired, self.next_id = stored.slots, stored.retired, stored.next_id
        ids = [entry.id for entry in self.entries()]
        if len(set(ids)) < len(ids) or ids[0] < 0 or not ids[-1] < self.next_id < 2 * _MAX_ID:
            raise ValueError("a topic id is repeated, or was never issued")
        if not 0 <= stored.version < _MAX_ID:
            raise ValueError("the catalogue's version is impossible")
        self._changed()
        self.version = stored.version

    def _fill(self, index: int, articles: int) -> None:
        self._slots[index] = _wordless(self._issue_id(), born=articles)

    def _issue_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def _changed(self, indexes: Iterable[int] | None = None) -> None:
        """Bring `ids`, `labels` and `hidden_ids` up to date with these slots, or with all."""
        if indexes is None:
            indexes = range(len(self._slots))
            self.ids, self.labels, self.hidden_ids = [-1] * len(indexes), [""] * len(indexes), set[int]()
        for index in indexes:
            entry = self._slots[index].entry
            self.hidden_ids.discard(self.ids[index])
            self.ids[index], self.labels[index] = entry.id, entry.label
            if entry.hidden:
                self.hidden_ids.add(entry.id)
        self.version += 1


def _has_strayed(slot: _Slot, words: list[str]) -> bool:
    """Whether the best words now and those of the id's meaning are missing from each other's lists.

    The whole label must change at this very refresh, so that no subject moves to a new id under its old name.
    """
    now = set(words[:LABEL_WORDS])
    if not now.isdisjoint(slot.label_words) or slot.entry.pinned or not slot.meaning:
        return False
    return now.isdisjoint(slot.meaning) and set(slot.meaning[:LABEL_WORDS]).isdisjoint(words)


def scrubbed(entry: CatalogueEntry, tokenizer: Tokenizer) -> CatalogueEntry:
    """Without the blocked words. A name that holds one goes altogether."""
    words = _unblocked(entry.words, tokenizer)
    label_words = tokenizer.spell(entry.label) if entry.named else entry.label.split(" ")
    if _unblocked(label_words, tokenizer) == label_words and (entry.named or words == entry.words):
        return replace(entry, words=words)
    return replace(entry, words=words, label=_label(entry.id, words), named=False)


def _unblocked(words: list[str], tokenizer: Tokenizer) -> list[str]:
    blocked = tokenizer.blocked
    return [word for word, digest in zip(words, tokenizer.digests(words), strict=True) if digest not in blocked]


def _label(topic_id: int, words: list[str]) -> str:
    return " ".join(words[:LABEL_WORDS]) or f"topic {topic_id}"


def _wordless(topic_id: int, born: int) -> _Slot:
    return _Slot(CatalogueEntry(topic_id, _label(topic_id, []), [], 0.0, born))
