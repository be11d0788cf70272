"""Which id each slot's topic has, what the ids stand for, and which have retired."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from topicwire.operators.assignment import CatalogueEntry
from topicwire.operators.edits import EditError
from topicwire.operators.text.tokenizer import Tokenizer

WORDS_LISTED = 10
NO_ID = -1
# A retired entry goes once it is this many articles old and this many others have retired after it.
KEPT_ARTICLES, KEPT_ENTRIES = 100_000, 1000
_CORE_WORDS = 5
_FALLBACK_WORDS = 3
_MAX_ID = 2**62


class Slot(msgspec.Struct, frozen=True, array_like=True, gc=False):
    entry: CatalogueEntry
    own_label: str | None = None  # What its headlines say, whether or not an editor has named it.
    meaning: list[str] = []  # Its first words.


class StoredCatalogue(msgspec.Struct):
    slots: list[Slot | None]
    retired: list[CatalogueEntry]
    next_id: int
    version: int


class Catalogue:
    """`ids` and `labels` are by slot. A slot has `NO_ID` until a topic is born in it."""

    def __init__(self, num_topics: int) -> None:
        self._slots: dict[int, Slot] = {}
        self._retired: list[CatalogueEntry] = []
        self.ids, self.labels, self.hidden_ids = [NO_ID] * num_topics, [""] * num_topics, set[int]()
        self.next_id = self.version = 0

    def entries(self) -> list[CatalogueEntry]:
        return sorted([*self._retired, *self.live()], key=lambda entry: entry.id)

    def live_slots(self) -> list[int]:
        return sorted(self._slots)

    def live_ids(self) -> list[int]:
        return [self.ids[index] for index in self.live_slots()]

    def live(self) -> list[CatalogueEntry]:
        return [self.entry(index) for index in self.live_slots()]

    def entry(self, index: int) -> CatalogueEntry:
        return self._slots[index].entry

    def slot_of(self, topic_id: int) -> int:
        """Raises `EditError`, saying what became of an id that is not live."""
        if topic_id != NO_ID and topic_id in self.ids:
            return self.ids.index(topic_id)
        for entry in self._retired:
            if entry.id == topic_id:
                successor = "" if entry.successor is None else f", and {entry.successor} is its successor"
                raise EditError(f"topic {topic_id} retired at article {entry.retired:,}{successor}")
        raise EditError(f"the model has no topic {topic_id!r}")

    def begin(self, index: int, articles: int) -> None:
        """Issue an id for a new topic in this slot. Any that it had retires."""
        if index in self._slots:
            self.retire(index, articles, None)
        self._put(index, Slot(CatalogueEntry(self._issue_id(), "", [], 0.0, articles)))

    def retire(self, index: int, articles: int, successor: int | None) -> None:
        """`successor` is a slot too."""
        successor_id = None if successor is None else self.ids[successor]
        self._retired.append(replace(self.entry(index), share=0.0, retired=articles, successor=successor_id))
        while len(self._retired) > KEPT_ENTRIES and (self._retired[0].retired or 0) < articles - KEPT_ARTICLES:
            del self._retired[0]
        self._put(index, None)

    def describe(self, index: int, words: list[str], share: float, articles: int) -> None:
        """Take in a topic's best words. One that has lost the meaning that it was born with gets a new id."""
        slot = self._slots[index]
        if _has_strayed(slot, words):
            self.begin(index, articles)
            slot = replace(self._slots[index], own_label=slot.own_label)
        self._put(index, Slot(replace(slot.entry, words=words, share=share), slot.own_label, slot.meaning or words))

    def relabel(self, index: int, label: str | None) -> None:
        self._put(index, replace(self._slots[index], own_label=label))

    def rename(self, index: int, name: str | None) -> None:
        self.mark(index, label=name or "", named=name is not None)

    def mark(self, index: int, **changes: object) -> None:
        self._put(index, replace(self._slots[index], entry=replace(self.entry(index), **changes)))

    def forget_meaning(self, index: int) -> None:
        self._put(index, replace(self._slots[index], meaning=[]))

    def resize(self, num_topics: int, kept: Sequence[int]) -> None:
        """The `kept` slots, which are all the live ones, become the first."""
        self._fill(num_topics, [self._slots[index] for index in kept])

    def scrub(self, tokenizer: Tokenizer) -> list[int]:
        """Remove the blocked words, and return the slots that had any."""
        self._retired = [scrubbed(entry, tokenizer) for entry in self._retired]
        before = self._slots.copy()
        for index, slot in before.items():
            own_label = None if _mentions_blocked(slot.own_label or "", tokenizer) else slot.own_label
            self._put(index, Slot(scrubbed(slot.entry, tokenizer), own_label, _unblocked(slot.meaning, tokenizer)))
        self.version += 1
        return sorted(index for index, slot in before.items() if slot != self._slots[index])

    def reserve_ids(self, below: int, renumber_from: int | None) -> dict[int, int]:
        """Returns the fresh id of each live topic that was renumbered."""
        if not 0 <= below < _MAX_ID:
            raise ValueError(f"below must be from 0 to {_MAX_ID - 1}, not {below}")
        self.next_id = max(self.next_id, int(below))
        if renumber_from is None:
            return {}
        fresh = {topic_id: self._issue_id() for topic_id in sorted(self.live_ids()) if topic_id >= renumber_from}
        for old_id, new_id in fresh.items():
            self.mark(self.ids.index(old_id), id=new_id)
        retired = [
            entry
            if entry.successor is None or entry.successor < renumber_from
            else replace(entry, successor=fresh.get(entry.successor))
            for entry in self._retired
            if entry.id < renumber_from
        ]
        self._retired, self.version = retired, self.version + (retired != self._retired)
        return fresh

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._slots, twin._retired = self._slots.copy(), self._retired.copy()
        twin.ids, twin.labels, twin.hidden_ids = self.ids.copy(), self.labels.copy(), self.hidden_ids.copy()
        return twin

    def dump(self) -> Any:
        slots = [self._slots.get(index) for index in range(len(self.ids))]
        return msgspec.to_builtins(StoredCatalogue(slots, self._retired, self.next_id, self.version))

    def load(self, dump: Any) -> None:
        """Raises ValueError if the `dump` is not that of a catalogue of this size."""
        try:
            stored = msgspec.convert(dump, StoredCatalogue)
        except msgspec.ValidationError as error:
            raise ValueError(f"in the catalogue: {error}") from error
        if len(stored.slots) != len(self.ids):
            raise ValueError("the catalogue does not match the number of topics")
        self._fill(len(stored.slots), stored.slots)
        self._retired, self.next_id, self.version = stored.retired, stored.next_id, stored.version
        ids = [entry.id for entry in self.entries()]
        if len(set(ids)) < len(ids) or min(ids, default=0) < 0 or not max(ids, default=-1) < self.next_id < 2 * _MAX_ID:
            raise ValueError("a topic id is repeated, or was never issued")
        if not 0 <= stored.version < _MAX_ID:
            raise ValueError("the catalogue's version is impossible")

    def _fill(self, num_topics: int, slots: Iterable[Slot | None]) -> None:
        self._slots, self.ids, self.labels, self.hidden_ids = {}, [NO_ID] * num_topics, [""] * num_topics, set()
        for index, slot in enumerate(slots):
            self._put(index, slot)

    def _issue_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def _put(self, index: int, slot: Slot | None) -> None:
        """Every change to a slot goes through here, which keeps its label, the lists and the version in step."""
        if slot and not slot.entry.named:
            slot = replace(slot, entry=replace(slot.entry, label=slot.own_label or _fallback_label(slot.entry)))
        self.version += self._slots.pop(index, None) != slot
        self.hidden_ids.discard(self.ids[index])
        self.ids[index], self.labels[index] = (slot.entry.id, slot.entry.label) if slot else (NO_ID, "")
        if slot:
            self._slots[index] = slot
            if slot.entry.hidden:
                self.hidden_ids.add(slot.entry.id)


def _has_strayed(slot: Slot, words: list[str]) -> bool:
    """Whether the best words now and those of the id's meaning are missing from each other's lists."""
    entry = slot.entry
    if entry.named or entry.pinned or entry.hidden or not slot.meaning or not words:
        return False
    return set(words[:_CORE_WORDS]).isdisjoint(slot.meaning) and set(slot.meaning[:_CORE_WORDS]).isdisjoint(words)


def scrubbed(entry: CatalogueEntry, tokenizer: Tokenizer) -> CatalogueEntry:
    """Without the blocked words. A label or a name that holds one goes altogether."""
    clean = replace(entry, words=_unblocked(entry.words, tokenizer))
    is_spoilt = _mentions_blocked(entry.label, tokenizer)
    return replace(clean, label=_fallback_label(clean), named=False) if is_spoilt else clean


def _mentions_blocked(label: str, tokenizer: Tokenizer) -> bool:
    # A tokenizer of the user's might take a label's commas for parts of its words.
    return tokenizer.mentions_blocked(f"{label} {label.lower().replace(', ', ' ')}")


def _unblocked(words: list[str], tokenizer: Tokenizer) -> list[str]:
    return [word for word, is_blocked in zip(words, tokenizer.is_blocked(words), strict=True) if not is_blocked]


def _fallback_label(entry: CatalogueEntry) -> str:
    return ", ".join(entry.words[:_FALLBACK_WORDS]) or f"topic {entry.id}"
