"""A snapshot that was altered under a correct checksum is refused as damaged, or gives a model that works."""

import math
import struct

import msgpack

from topicwire.operators import SnapshotError, TopicOperator
from topicwire.operators.edits import Block, Hide, Merge, Name, Pin, Resize
from topicwire.operators.envelope import seal
from topicwire.pipeline.calendar import Calendar
from topicwire.pipeline.demo.desks import ERUPTION
from topicwire.pipeline.demo.sample import generate_articles
from topicwire.pipeline.report.content import content_of
from topicwire.pipeline.report.overview import overview_of
from topicwire.pipeline.state import State

_TEXTS = [f"{article['title']}\n{article['text']}" for article in generate_articles(640)]
_LONE = "Chess grandmaster wins endgame"
# A new subject, so that a story begins and a topic is born.
_LATER = [*_TEXTS[600:], *ERUPTION]
_VALUES = [
    None,
    True,
    "",
    "x",
    b"",
    b"\n",
    [],
    [[]],
    {},
    0,
    1,
    2,
    3,
    5,
    -1,
    255,
    600,
    10**6,
    2**31,
    2**63 - 1,
    2**64 - 1,
]
_VALUES += [0.0, -0.5, 1e-320, 1e300, math.inf, math.nan]
_PATTERNS = [b"\0" * 4, b"\xff" * 4, b"\xff\xff\xff\x7f", b"\xff" * 7 + b"\x7f", b"\1\0\0\0", b"\0\0\0\x80", b"\n\n"]
_PATTERNS += [struct.pack(kind, number) for kind in "fd" for number in (-1, 1e-44, 3e38, math.inf, math.nan)]


def _intact():
    operator = TopicOperator(4, stop_words=["the"], max_words=300)
    operator.process([*_TEXTS[:600], _LONE], ids=map(str, range(601)), times=range(0, 601_000, 1000))
    first, second, third, fourth = operator.shares()
    operator.edit(Name(first, "Named"), Pin(first), Hide(second), Merge(third, fourth), Block(operator.digest("oil")))
    operator.edit(Resize(5))
    return State(operator, "0a1b2c3d", calendar=Calendar([(100, 1.7e9)])).to_bytes()


_INTACT = _intact()
SEEDS = [b"", *(bytes([0, place, place, 7 * place % 256, 3]) for place in range(0, 250, 5))]


def run(data):
    """Each five bytes pick a field and a change to it."""
    outer_kind, outer_version, outer, _ = msgpack.unpackb(_INTACT)
    kind, version, inner, _ = msgpack.unpackb(outer.pop("model"))
    for change in struct.iter_unpack(">H3B", data[: min(len(data) // 5, 4) * 5]):
        places = [*_places(inner), *_places(outer)]
        _alter(*places[change[0] % len(places)], *change[1:])
    try:
        state = State.from_bytes(seal(outer_kind, outer_version, outer | {"model": seal(kind, version, inner)}))
    except SnapshotError:
        assert data[4:], "an intact snapshot was refused"
        return
    except ValueError:
        if inner["own_tokenizer"] is True:
            return
        raise
    operator = state.operator
    operator.delete(["600"])
    for assignment in operator.process(_LATER) + operator.infer(_TEXTS[:2], all_topics=True):
        assert all(0 <= topic.weight <= 1 for topic in assignment.topics)
    operator.edit(Block(operator.digest("goal")), Resize(2))
    operator.topics(), operator.stories(), operator.export(), content_of(overview_of(state)), state.to_bytes()


def _places(holder):
    """Of a long list only the ends, or its items would crowd out every other field."""
    keys = list(holder) if isinstance(holder, dict) else sorted({0, len(holder) - 1} if holder else ())
    for key in keys:
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def _alter(holder, key, how, what, where):
    value = holder[key]
    if how % 16 == 0:
        del holder[key]
    elif how % 16 == 1 and isinstance(value, bytes | list):
        holder[key] = value[: what % (len(value) + 1)] if where % 2 else value + value
    elif how % 16 > 2 and value and isinstance(value, bytes):
        pattern = _PATTERNS[what % len(_PATTERNS)] if how % 2 else bytes([what])
        at = (where + 256 * (how // 16)) * len(pattern) % len(value)
        everywhere = (pattern * len(value))[: len(value)]
        holder[key] = everywhere if how % 16 == 3 else (value[:at] + pattern + value[at + len(pattern) :])[: len(value)]
    else:
        holder[key] = msgpack.unpackb(msgpack.packb(_VALUES[what % len(_VALUES)]))
