"""A model's statistics as a snapshot holds them, and the checks that they pass before a kernel sees them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicwire.operators.srem.learning import MAX_WEIGHT
from topicwire.operators.srem.model import BY_TOPIC, DENSE_BY_WORD, Model
from topicwire.operators.srem.statistics import MAX_USES, NONE, PROGRESS, USE_BITS
from topicwire.operators.srem.stories import CANDIDATES

# No stream comes near this, and float32 arithmetic on anything less cannot overflow.
_MAX_STORED = 1e25


def dump_model(model: Model) -> dict[str, Any]:
    """Little-endian arrays. Of those that are mostly zero, a bit for each cell says which are stored."""
    dump = dict(zip(PROGRESS.names or (), model.statistics.progress.item(), strict=True))
    dump |= {name: _to_bytes(array) for name, array in _dense_arrays(model).items()}
    for name, array in _sparse_arrays(model).items():
        present = array != 0
        dump |= {f"{name}_present": np.packbits(present).tobytes(), name: _to_bytes(array[present])}
    return dump


def load_model(model: Model, dump: dict[str, Any]) -> None:
    """Fill a new model from a `dump`. Raises KeyError, TypeError or ValueError if the kernel could not trust it."""
    limits = {"first_used": model.options.num_topics, "ripe": CANDIDATES}
    for name in PROGRESS.names or ():
        is_count = PROGRESS[name].kind == "i"
        lowest, limit = (NONE, limits[name]) if name in limits else (0, 2**62)
        if type(dump[name]) is not (int if is_count else float) or not lowest <= dump[name] < limit:
            raise ValueError(f"{name} is {dump[name]!r}")
        model.statistics.progress[name] = dump[name]
    if not 1 <= dump["weight"] < MAX_WEIGHT or bool(dump["tokens"]) != bool(dump["vocabulary"]):
        raise ValueError("the article weight or the token count is impossible")
    if model.learned > model.articles:
        raise ValueError("it has learned more articles than it has seen")
    if model.vocabulary_size > model.options.max_words:
        raise ValueError("the counts cover more than max_words words")

    for name, array in _dense_arrays(model).items():
        array[:] = _read_sums(dump, name, array.dtype, array.size).reshape(array.shape)
    for name, array in _sparse_arrays(model).items():
        bits = np.frombuffer(dump[f"{name}_present"], np.uint8)
        if len(bits) != -(-array.size // 8):
            raise ValueError(f"{name} does not match the numbers of words and topics")
        present = np.unpackbits(bits, count=array.size).view(bool).reshape(array.shape)
        array[present] = _read_sums(dump, name, array.dtype, int(np.count_nonzero(present)))
    usage = model.statistics.word_usage[: model.vocabulary_size]
    if not np.all(usage & MAX_USES) or np.any(usage >> USE_BITS > model.learned):
        raise ValueError("a word was never used, or used by an article yet to come")
    if np.any(model.candidates.words[model.candidates.uses > 0] >= model.vocabulary_size):
        raise ValueError("a candidate holds a word that the vocabulary lacks")


def _dense_arrays(model: Model) -> dict[str, NDArray[Any]]:
    by_word = {name: getattr(model.statistics, name)[: model.vocabulary_size] for name in DENSE_BY_WORD}
    by_topic = {name: getattr(model.statistics, name) for name in BY_TOPIC}
    return by_word | by_topic | {"evidence": model.candidates.evidence}


def _sparse_arrays(model: Model) -> dict[str, NDArray[Any]]:
    _, words, uses, tokens = model.candidates
    return {"counts": model.used_rows()[0], "story_words": words, "story_uses": uses, "story_tokens": tokens}


def _to_bytes(array: NDArray[Any]) -> bytes:
    return array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()


def _read_sums(dump: dict[str, Any], name: str, dtype: np.dtype[Any], length: int) -> NDArray[Any]:
    sums = np.frombuffer(dump[name], dtype.newbyteorder("<"))
    if len(sums) != length:
        raise ValueError(f"{name} has {len(sums)} numbers where {length} belong")
    if not (sums.min(initial=0) >= 0 and sums.max(initial=0) < _MAX_STORED):
        raise ValueError(f"{name} holds a number that is negative, huge or not a number")
    return sums
