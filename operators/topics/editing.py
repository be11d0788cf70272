"""What each edit does to the model, and when it is refused."""

import unicodedata
from dataclasses import replace

from topicwire.operators.clusters.likeness import nearest
from topicwire.operators.edits import MAX_NAME_CHARACTERS, Block, Edit, EditError, Hide, Merge, Name, Pin, Resize
from topicwire.operators.model import Model

SUCCESSOR_SIMILARITY = 0.2


def apply(model: Model, edit: Edit) -> None:
    match edit:
        case Name(topic, text):
            _name(model, topic, text)
        case Pin(topic, on):
            _mark(model, topic, "pinned", on)
        case Hide(topic, on):
            _mark(model, topic, "hidden", on)
        case Merge(topic, into):
            _merge(model, topic, into)
        case Block(digest, True):
            _block(model, digest)
        case Block(digest, False):
            _unblock(model, digest)
        case Resize(num_topics):
            _resize(model, num_topics)
        case _:
            raise TypeError(f"{edit!r} is not an edit")
    model.share_holds()


def _name(model: Model, topic: int, text: str | None) -> None:
    slot = model.catalogue.slot_of(topic)
    if text is None and not model.catalogue.entry(slot).named:
        raise EditError(f"topic {topic} has no name")
    if text is not None:
        text = " ".join(text.split())
        if not 0 < len(text) <= MAX_NAME_CHARACTERS:
            raise EditError(f"a name has 1 to {MAX_NAME_CHARACTERS} characters, and this one has {len(text):,}")
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
            raise EditError("the name holds a control character, or is not valid Unicode")
        if model.tokenizer.mentions_blocked(text):
            raise EditError("the name holds a blocked word")
    model.catalogue.rename(slot, text)


def _mark(model: Model, topic: int, mark: str, on: bool) -> None:
    slot = model.catalogue.slot_of(topic)
    if not on and not getattr(model.catalogue.entry(slot), mark):
        raise EditError(f"topic {topic} is not {mark}")
    model.catalogue.mark(slot, **{mark: bool(on)})


def _merge(model: Model, topic: int, into: int) -> None:
    slot, heir = model.catalogue.slot_of(topic), model.catalogue.slot_of(into)
    if slot == heir:
        raise EditError(f"topic {topic} cannot be merged into itself")
    if model.catalogue.entry(slot).pinned:
        raise EditError(f"topic {topic} is pinned, and a merge would retire it")
    model.close_period()
    model.retire(slot, heir)
    model.redefine([heir])


def _block(model: Model, digest: int) -> None:
    if type(digest) is not int or not 0 <= digest < 2**63:
        raise EditError("a word is blocked by its hash, which `digest` gives")
    model.tokenizer.blocked = model.tokenizer.blocked | {digest}
    model.keep_words(model.tokenizer.unblocked_ids())
    model.redefine(model.catalogue.scrub(model.tokenizer))


def _unblock(model: Model, digest: int) -> None:
    if digest not in model.tokenizer.blocked:
        raise EditError("that word is not blocked")
    model.tokenizer.blocked = model.tokenizer.blocked - {digest}


def _resize(model: Model, num_topics: int) -> None:
    try:
        options = replace(model.options, num_topics=num_topics)
    except ValueError as error:
        raise EditError(str(error)) from None
    live, activity = model.catalogue.live_slots(), model.topics.clusters.slots["activity"]
    if (pinned := sum(entry.pinned for entry in model.catalogue.live())) > num_topics:
        raise EditError(f"{pinned} topics are pinned, and {num_topics} cannot hold them")
    model.close_period()
    entries = dict(zip(live, model.catalogue.live(), strict=True))
    live.sort(key=lambda slot: (entries[slot].pinned, entries[slot].named, activity[slot]), reverse=True)
    staying, leaving = sorted(live[:num_topics]), live[num_topics:]
    heirs = nearest(model.topics.clusters, model.words, leaving, staying, SUCCESSOR_SIMILARITY)
    for slot, heir in zip(leaving, heirs, strict=True):
        model.retire(slot, heir)
    model.redefine(sorted({heir for heir in heirs if heir is not None}))
    model.resize(options)


def standing_edits(source: Model, target: Model, countermodel: dict[int, int]) -> list[Edit]:
    """What gives `target` the blocks of `source`, and each topic the name and marks of the one that maps to it."""
    wanted_blocks, blocks = source.tokenizer.blocked, target.tokenizer.blocked
    edits: list[Edit] = [Block(digest, digest in wanted_blocks) for digest in sorted(wanted_blocks ^ blocks)]
    theirs, ours = ({entry.id: entry for entry in model.catalogue.live()} for model in (source, target))
    for their_id, topic in sorted(countermodel.items()):
        if their_id in theirs and topic in ours:
            wanted, entry = theirs[their_id], ours[topic]
            # A block above may already have taken the name that is to go.
            if wanted.named or (entry.named and not source.tokenizer.mentions_blocked(entry.label)):
                edits.append(Name(topic, wanted.label if wanted.named else None))
            edits += [Pin(topic, wanted.pinned)] * (wanted.pinned != entry.pinned)
            edits += [Hide(topic, wanted.hidden)] * (wanted.hidden != entry.hidden)
    return edits
