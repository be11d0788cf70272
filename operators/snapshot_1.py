"""Opens snapshot format 1, which had sREM's counts but no stories, profiles or headlines."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from topicwire.operators.assignment import CatalogueEntry
from topicwire.operators.model import Model
from topicwire.operators.options import ModelOptions
from topicwire.operators.scratch import scratch_for
from topicwire.operators.srem.learning import MAX_WEIGHT
from topicwire.operators.storing import require, unpack
from topicwire.operators.text.lexicon import admit_words
from topicwire.operators.text.plug_in import TokenizerFunction
from topicwire.operators.text.stop_words import stop_words_for
from topicwire.operators.topics.catalogue import Slot, StoredCatalogue
from topicwire.operators.topics.fitted import profile_topics

_USE_BITS = 8  # A word's usage was its last use, shifted left by this, plus how many articles had used it.
_MAX_USES = 2**_USE_BITS - 1
_TOKENS_IN_A_USE = 1.5


class _Slot(msgspec.Struct, array_like=True):
    entry: CatalogueEntry


class _Catalogue(msgspec.Struct):
    slots: list[_Slot]
    retired: list[CatalogueEntry]
    next_id: int
    version: int


class _Progress(msgspec.Struct):
    articles: int
    learned: int
    vocabulary: int
    weight: float
    weighted_articles: float


def migrated(
    dump: dict[str, Any], options: ModelOptions, blocked: frozenset[int], split: TokenizerFunction | None
) -> Model:
    """The model's words, counts and catalogue. Its words are spelled afresh, and lose their order of arrival."""
    old, progress = dump["model"], msgspec.convert(dump["model"], _Progress)
    require(isinstance(dump["words"], bytes), "the vocabulary is not a string of bytes")
    old_words = dump["words"].decode().split("\n")[:-1]
    require(len(old_words) == progress.vocabulary <= options.max_words, "the counts and the vocabulary differ")
    require(0 <= progress.learned <= progress.articles < 2**62, "it has learned more articles than it has seen")
    require(1 <= progress.weight < MAX_WEIGHT and 0 <= progress.weighted_articles < 1e25, "a weight is impossible")

    stop_words = stop_words_for(options.language) if options.stop_words is None else tuple(dump["stop_words"])
    # A stop word can join a phrase, so one that was blocked as a word stays a word.
    plain = Model(options, (), split).tokenizer
    plain.blocked = blocked
    stop_words = tuple(word for word in stop_words if word in dump["stop_words"] or not plain.mentions_blocked(word))
    speller = Model(options, stop_words, split).tokenizer
    speller.blocked = blocked
    spellings = speller.respelled(old_words)
    # Format 1 kept an article's new words in its own order, from which some of its wording could be read.
    words = sorted({word for word in spellings if word})
    lines = "".join(f"{word}\n" for word in words)
    model = Model(options, stop_words, split, (lines if split else lines.replace("ς", "σ")).encode())
    model.tokenizer.blocked = blocked
    ids = {word: number for number, word in enumerate(words)}
    new_ids = np.array([ids.get(word or "", -1) for word in spellings], np.int64)

    model.progress["articles"] = progress.articles
    model.progress["worded"] = model.progress["originals"] = progress.learned
    _move_counts(model, old, progress, new_ids)
    _move_usage(model, old, progress, new_ids)
    _move_catalogue(model, msgspec.convert(dump["catalogue"], _Catalogue))
    profile_topics(model, None)
    model.topics.period[:] = _dense(old, "topic_period", options.num_topics, np.float64)
    model.refresh_due = model.worded + model.limits.warm_up
    return model


def _move_counts(model: Model, old: dict[str, Any], progress: _Progress, new_ids: NDArray[np.int64]) -> None:
    statistics, num_topics = model.learner.statistics, model.options.num_topics
    counts = np.zeros((len(new_ids), num_topics), np.float32)
    unpack({"values": old["counts"], "present": old["counts_present"]}, counts, "counts")
    rows, slots = np.nonzero(counts)
    stays = new_ids[rows] >= 0
    np.add.at(statistics.word_topic, (new_ids[rows[stays]], slots[stays]), counts[rows[stays], slots[stays]])
    totals = _dense(old, "word_totals", len(new_ids), np.float32)
    np.add.at(statistics.word_totals, new_ids[new_ids >= 0], totals[new_ids >= 0])
    statistics.topic_uses[:] = _dense(old, "topic_uses", num_topics, np.float64)
    statistics.progress["vocabulary"] = len(model.tokenizer)
    for name in ("learned", "weight", "weighted_articles"):
        statistics.progress[name] = getattr(progress, name)
    model.learner.recount()


def _move_usage(model: Model, old: dict[str, Any], progress: _Progress, new_ids: NDArray[np.int64]) -> None:
    """Format 1 counted a word's articles only so far. Beyond that, they are estimated from its tokens."""
    tokenizer, (words, totals) = model.tokenizer, model.lexicon
    admit_words(model.lexicon, tokenizer.vocabulary.table, tokenizer.rules.num_stop_words, scratch_for(2, 1).text)
    usage, ids = _dense(old, "word_usage", len(new_ids), np.int64)[new_ids >= 0], new_ids[new_ids >= 0]
    np.maximum.at(words["last_use"], ids, np.minimum(usage >> _USE_BITS, progress.learned))
    np.maximum.at(words["uses"], ids, usage & _MAX_USES)
    used = words[: len(tokenizer)]
    tokens = model.learner.used_rows()[1].astype(np.float64) * progress.learned / (progress.weighted_articles or 1)
    articles = np.where(used["uses"] < _MAX_USES, used["uses"], np.maximum(tokens / _TOKENS_IN_A_USE, _MAX_USES))
    used["articles"] = np.minimum(np.bincount(used["family"], articles, len(used)), progress.learned)
    totals["noted"] = totals["articles"] = progress.learned


def _move_catalogue(model: Model, old: _Catalogue) -> None:
    """Each topic keeps its label until its terms call for another."""
    slots: list[Slot | None] = [Slot(slot.entry, None if slot.entry.named else slot.entry.label) for slot in old.slots]
    model.catalogue.load(msgspec.to_builtins(StoredCatalogue(slots, old.retired, old.next_id, old.version)))
    model.catalogue.scrub(model.tokenizer)


def _dense(old: dict[str, Any], name: str, length: int, dtype: type) -> NDArray[Any]:
    array: NDArray[Any] = np.zeros(length, dtype)
    unpack({"values": old[name]}, array, name)
    return array
