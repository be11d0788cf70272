"""What each edit does to the operator's parts, and when it is refused."""

import unicodedata
from dataclasses import replace

import numpy as np

from topicwire.operators.edits import MAX_NAME_CHARACTERS, Block, Edit, EditError, Hide, Merge, Name, Pin, Resize
from topicwire.operators.parts import Parts
from topicwire.operators.srem import births


def apply(parts: Parts, edit: Edit) -> None:
    match edit:
        case Name(topic, text):
            _name(parts, topic, text)
        case Pin(topic, on):
            _mark(parts, topic, "pinned", on)
        case Hide(topic, on):
            _mark(parts, topic, "hidden", on)
        case Merge(topic, into):
            _merge(parts, topic, into)
        case Block(digest, True):
            _block(parts, digest)
        case Block(digest, False):
            _unblock(parts, digest)
        case Resize(num_topics):
            _resize(parts, num_topics)
        case _:
            raise TypeError(f"{edit!r} is not an edit")
    parts.share_pins()


def _name(parts: Parts, topic: int, text: str | None) -> None:
    slot = parts.catalogue.slot_of(topic)
    if text is None and not parts.catalogue.entry(slot).named:
        raise EditError(f"topic {topic} has no name")
    if text is not None:
        text = " ".join(text.split())
        if not 0 < len(text) <= MAX_NAME_CHARACTERS:
            raise EditError(f"a name has 1 to {MAX_NAME_CHARACTERS} characters, and this one has {len(text):,}")
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
            raise EditError("the name holds a control character, or is not valid Unicode")
        if parts.tokenizer.mentions_blocked(text):
            raise EditError("the name holds a blocked word")
    parts.catalogue.rename(slot, text)


def _mark(parts: Parts, topic: int, mark: str, on: bool) -> None:
    slot = parts.catalogue.slot_of(topic)
    if not on and not getattr(parts.catalogue.entry(slot), mark):
        raise EditError(f"topic {topic} is not {mark}")
    parts.catalogue.mark(slot, **{mark: bool(on)})


def _merge(parts: Parts, topic: int, into: int) -> None:
    slot, heir = parts.catalogue.slot_of(topic), parts.catalogue.slot_of(into)
    if slot == heir:
        raise EditError(f"topic {topic} cannot be merged into itself")
    if parts.catalogue.entry(slot).pinned:
        raise EditError(f"topic {topic} is pinned, and a merge would retire it")
    parts.close_period()
    births.retire(parts.model.statistics, slot, heir)
    parts.catalogue.replace(slot, parts.model.articles, heir)
    parts.redefine([heir])


def _block(parts: Parts, digest: int) -> None:
    if type(digest) is not int or not 0 <= digest < 2**63:
        raise EditError("a word is blocked by its hash, which `digest` gives")
    parts.tokenizer.blocked = parts.tokenizer.blocked | {digest}
    parts.keep_words(parts.tokenizer.unblocked_ids())
    parts.redefine(parts.catalogue.scrub(parts.tokenizer))
    _drop_uncounted_words(parts)


def _unblock(parts: Parts, digest: int) -> None:
    if digest not in parts.tokenizer.blocked:
        raise EditError("that word is not blocked")
    parts.tokenizer.blocked = parts.tokenizer.blocked - {digest}


def _resize(parts: Parts, num_topics: int) -> None:
    try:
        options = replace(parts.options, num_topics=num_topics)
    except ValueError as error:
        raise EditError(str(error)) from None
    statistics, catalogue = parts.model.statistics, parts.catalogue
    if (pinned := int(statistics.topic_pinned.sum())) > num_topics:
        raise EditError(f"{pinned} topics are pinned, and {num_topics} cannot hold them")
    parts.close_period()
    retired = births.retire_least_missed(statistics, parts.options.num_topics - num_topics)
    for slot, heir in retired:
        catalogue.retire(slot, parts.model.articles, heir)
    heirs = {heir for _, heir in retired}
    kept = sorted(set(range(parts.options.num_topics)) - {slot for slot, _ in retired})
    parts.resize(options, kept)
    parts.redefine([slot for slot, former in enumerate(kept) if former in heirs])
    _drop_uncounted_words(parts)


def _drop_uncounted_words(parts: Parts) -> None:
    """A model that has lost its last count is blank again, and a blank model has no words."""
    if not parts.model.statistics.topic_totals.any():
        parts.keep_words(np.zeros(0, np.int64))


def standing_edits(source: Parts, target: Parts, counterparts: dict[int, int]) -> list[Edit]:
    """What gives `target` the blocks of `source`, and each topic the name and marks of the one that maps to it."""
    wanted_blocks, blocks = source.tokenizer.blocked, target.tokenizer.blocked
    edits: list[Edit] = [Block(digest, digest in wanted_blocks) for digest in sorted(wanted_blocks ^ blocks)]
    theirs, ours = ({entry.id: entry for entry in parts.catalogue.live()} for parts in (source, target))
    for their_id, topic in sorted(counterparts.items()):
        if their_id in theirs and topic in ours:
            wanted, entry = theirs[their_id], ours[topic]
            # A block above may already have taken the name that is to go.
            if wanted.named or (entry.named and not source.tokenizer.mentions_blocked(entry.label)):
                edits.append(Name(topic, wanted.label if wanted.named else None))
            edits += [Pin(topic, wanted.pinned)] * (wanted.pinned != entry.pinned)
            edits += [Hide(topic, wanted.hidden)] * (wanted.hidden != entry.hidden)
    return edits
