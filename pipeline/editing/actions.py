"""From the words of a `topicwire edit` command to the edits that it asks for."""

from collections.abc import Sequence

from topicwire.operators import EditError, TopicOperator
from topicwire.operators.edits import Block, Edit, Hide, Merge, Name, Pin, Resize
from topicwire.operators.topics.matching import SAME_SUBJECT
from topicwire.pipeline.editing.usage import ACTIONS
from topicwire.pipeline.errors import UserError
from topicwire.pipeline.logs import log
from topicwire.pipeline.state import require_newest
from topicwire.pipeline.store import Store


def edits_for(action: str, arguments: Sequence[str], operator: TopicOperator) -> list[Edit]:
    on = not action.startswith("un")
    match action.removeprefix("un"), arguments:
        case "name", [topic, first, *rest] if on:
            return [Name(_number(topic), " ".join([first, *rest]))]
        case "name", [_, *_] if not on:
            return [Name(_number(topic), None) for topic in arguments]
        case "pin", [_, *_]:
            return [Pin(_number(topic), on) for topic in arguments]
        case "hide", [_, *_]:
            return [Hide(_number(topic), on) for topic in arguments]
        case "block", [_, *_] if on:
            return [Block(digest) for digest in dict.fromkeys(map(operator.digest, arguments))]
        case "block", [_, *_]:
            digests = (digest for word in arguments for digest in operator.blocks_on(word) or [operator.digest(word)])
            return [Block(digest, on=False) for digest in dict.fromkeys(digests)]
        case "merge", [topic, into]:
            return [Merge(_number(topic), _number(into))]
        case "resize", [num_topics]:
            return [Resize(_number(num_topics))]
        case "inherit", [url]:
            return _inherited(operator, require_newest(Store(url)).operator)
    raise UserError(f"`edit {action}` has the wrong arguments", f"Write: topicwire edit {action} {ACTIONS[action][0]}")


def _number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise EditError(f"{text!r} is not a whole number")
    return int(text)


def _inherited(operator: TopicOperator, old: TopicOperator) -> list[Edit]:
    """It only adds. Where several edited topics have one counterpart, the most similar has the say."""
    edited = {topic.id: topic for topic in old.topics(0) if topic.named or topic.pinned or topic.hidden}
    matches = sorted(old.match(operator), key=lambda match: match.similarity)
    heirs = {match.new: match.old for match in matches if match.old in edited and match.similarity >= SAME_SUBJECT}
    for topic in sorted(edited.keys() - heirs.values()):
        log.warning(
            "The edits of topic %d, %s, are left out: it has no counterpart of its own.", topic, edited[topic].label
        )
    edits = operator.edits_from(old, {old_id: new_id for new_id, old_id in heirs.items() if new_id is not None})
    return [edit for edit in edits if getattr(edit, "on", None) or getattr(edit, "text", None)]
