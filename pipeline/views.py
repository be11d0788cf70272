"""Topics, edits and snapshots, printed for people or as JSON."""

from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec

from topicwire.operators import SnapshotError, Topic, TopicOperator
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.printing import print_json, print_table, table
from topicwire.pipeline.state import State, load
from topicwire.pipeline.store import Store, Stored

_NO_TOPICS = "The model has no topics yet. One is born once three or more articles share a subject."


def print_topics(topics: Sequence[Topic], *, as_json: bool = False, limit: int | None = None) -> None:
    largest = sorted(topics, key=lambda topic: -topic.share)[:limit]
    if as_json:
        print_json(largest)
        return
    if not largest:
        print(_NO_TOPICS)
        return
    rows = [
        (str(topic.id), f"{topic.share:.1%}", topic.label + " (hidden)" * topic.hidden, " ".join(topic.words))
        for topic in largest
    ]
    print_table(table(("id", "share", "label", "top words"), rows))


def print_edits(operator: TopicOperator, *, as_json: bool) -> None:
    edited = [topic for topic in operator.topics(5) if topic.named or topic.pinned or topic.hidden]
    if as_json:
        print_json({"topics": edited, "blocked_words": len(operator.blocked)})
        return
    rows = [
        (str(topic.id), topic.label * topic.named, "yes" * topic.pinned, "yes" * topic.hidden, " ".join(topic.words))
        for topic in edited
    ]
    print_table(table(("id", "name", "pinned", "hidden", "top words"), rows))
    print(f"\nBlocked words: {len(operator.blocked):,}. Only their hashes are kept, so they cannot be listed.")


def print_map(old: State, new: State, *, as_json: bool) -> None:
    old_labels, new_labels = ({entry.id: entry.label for entry in state.operator.catalogue()} for state in (old, new))
    matches = [
        {
            **match._asdict(),
            "old_label": old_labels[match.old],
            "new_label": None if match.new is None else new_labels[match.new],
        }
        for match in old.operator.match(new.operator)
    ]
    if as_json:
        print_json({"old_model": old.lineage, "new_model": new.lineage, "topics": matches})
        return
    rows = [
        (
            str(item["old"]),
            str(item["new"]) if item["new_label"] else "",
            f"{item['similarity']:.2f}",
            item["old_label"],
            item["new_label"] or "",
        )
        for item in matches
    ]
    print(f"From model {old.lineage} to model {new.lineage}:\n")
    print_table(table(("old id", "new id", "similarity", "old label", "new label"), rows))


class _Verified(msgspec.Struct):
    name: str
    saved: str
    bytes: int
    model: str | None = None
    articles: int | None = None
    damage: str | None = None


def _verify(store: Store, stored: Stored) -> _Verified:
    saved = datetime.fromtimestamp(stored.saved_at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    try:
        state = load(store, stored.name)
    except SnapshotError as error:
        return _Verified(str(stored.name), saved, stored.size, damage=str(error))
    return _Verified(str(stored.name), saved, stored.size, state.lineage, state.operator.articles)


def print_snapshots(store: Store, *, as_json: bool) -> None:
    verified = [_verify(store, stored) for stored in store.snapshots()]
    if not verified:
        raise UserError(f"--state {store.url} holds no snapshot", "Check the path.")
    if as_json:
        print_json(verified)
    else:
        rows = [(item.name, item.saved, f"{item.bytes:,}", item.model or "", *_condition(item)) for item in verified]
        print_table(table(("name", "saved", "bytes", "model", "articles", "condition"), rows))
    if damaged := sum(item.damage is not None for item in verified):
        raise UserError(f"{damaged} of {len(verified)} snapshots are damaged", "Restore or delete them.")


def _condition(item: _Verified) -> tuple[str, str]:
    return ("", f"damaged: {item.damage}") if item.damage else (f"{item.articles:,}", "intact")
