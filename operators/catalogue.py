"""Which id each slot's topic has, what the ids stand for, and which have retired."""

import copy
from typing import Any, Self

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from topicwire.operators.assignment import CatalogueEntry
from topicwire.operators.labels import LABEL_WORDS, steady_label

WORDS_LISTED = 10
IDLE_ACTIVITY = 5.0  # In articles' worth. The average topic has 20 to 40.
# A retired entry goes once it is this many articles old and this many others have retired after it.
KEPT_ARTICLES, KEPT_ENTRIES = 100_000, 1000
_MAX_ID = 2**62


class _Slot(msgspec.Struct, frozen=True, array_like=True):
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
        return sorted([*self._retired, *(slot.entry for slot in self._slots)], key=lambda entry: entry.id)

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
            if settled and _has_strayed(self._slots[index], words):
                if idle[index]:
                    words = self._slots[index].entry.words
                else:
                    self._retire(index, articles, None)
            entry, label_words, meaning = msgspec.structs.astuple(self._slots[index])
            label_words = steady_label(label_words if settled else [], words)
            label = " ".join(label_words) or entry.label
            entry = replace(entry, label=label, words=words, share=float(shares[index]))
            self._slots[index] = _Slot(entry, label_words, meaning if settled and meaning else words)
        self._changed()

    def replace(self, index: int, articles: int, successor: int | None) -> None:
        """A new topic has this slot. `successor` is a slot too."""
        self._retire(index, articles, None if successor is None else self.ids[successor])
        self._changed()

    def reserve_ids(self, below: int, renumber_from: int | None) -> None:
        if not 0 <= below < _MAX_ID:
            raise ValueError(f"below must be from 0 to {_MAX_ID - 1}, not {below}")
        self.next_id = max(self.next_id, int(below))
        if renumber_from is None:
            return
        before = self.entries()
        fresh = {topic_id: self._issue_id() for topic_id in sorted(self.ids) if topic_id >= renumber_from}
        for index, slot in enumerate(self._slots):
            if slot.entry.id in fresh:
                new_id = fresh[slot.entry.id]
                label = slot.entry.label if slot.label_words else _placeholder(new_id)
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

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._slots, twin._retired = self._slots.copy(), self._retired.copy()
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
        self._changed()
        self.version = stored.version

    def _retire(self, index: int, articles: int, successor_id: int | None) -> None:
        self._retired.append(replace(self._slots[index].entry, share=0.0, retired=articles, successor=successor_id))
        self._slots[index] = _wordless(self._issue_id(), born=articles)
        while len(self._retired) > KEPT_ENTRIES and (self._retired[0].retired or 0) < articles - KEPT_ARTICLES:
            del self._retired[0]

    def _issue_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def _changed(self) -> None:
        self.ids = [slot.entry.id for slot in self._slots]
        self.labels = [slot.entry.label for slot in self._slots]
        self.version += 1


def _has_strayed(slot: _Slot, words: list[str]) -> bool:
    """Whether the best words now and those of the id's meaning are missing from each other's lists.

    The whole label must change at this very refresh, so that no subject moves to a new id under its old name.
    """
    then, now = set(slot.meaning[:LABEL_WORDS]), set(words[:LABEL_WORDS])
    if not then or not now.isdisjoint(slot.label_words):
        return False
    return then.isdisjoint(words) and now.isdisjoint(slot.meaning)


def _placeholder(topic_id: int) -> str:
    return f"topic {topic_id}"


def _wordless(topic_id: int, born: int) -> _Slot:
    return _Slot(CatalogueEntry(topic_id, _placeholder(topic_id), [], 0.0, born))
