"""A model as the body of a snapshot."""

from dataclasses import asdict
from typing import Any

import numpy as np

from topicwire.operators import snapshot_1
from topicwire.operators.clusters.state import live_slots
from topicwire.operators.model import Model
from topicwire.operators.options import ModelOptions
from topicwire.operators.stories.roster import dump_stories, load_stories
from topicwire.operators.storing import packed, require, unpack
from topicwire.operators.text.lexicon import dump_lexicon, load_lexicon
from topicwire.operators.text.plug_in import TokenizerFunction
from topicwire.operators.text.repeats import RepeatWindow
from topicwire.operators.topics.history import History
from topicwire.operators.topics.state import dump_topics, load_topics

_COUNTS = "articles", "worded", "originals"


def dump_model(model: Model) -> dict[str, Any]:
    if not model.is_in_step:
        # A signal's handler has come between an article and its upkeep.
        model = model.copy()
        model.keep_up()
    return {
        "options": asdict(model.options),
        "former_sizes": sorted(model.former_sizes),
        # The library's list may change, and a model must go on as it began.
        "stop_words": model.stop_words,
        "words": model.tokenizer.dump(),
        "blocked": sorted(model.tokenizer.blocked),
        "own_tokenizer": model.tokenizer.split is not None,
        "fingerprints": model.window.dump(),
        "history": model.history.dump(),
        "catalogue": model.catalogue.dump(),
        "refresh_due": model.refresh_due,
        "period_due": model.period_due,
        **{name: model.progress[name].item() for name in _COUNTS},
        "lexicon": dump_lexicon(model.lexicon),
        "sentences": packed(model.sentences, model.sentences != 0),
        "phrases": packed(model.phrases, model.phrases != 0),
        "stories": dump_stories(model.stories, model.words),
        "topics": dump_topics(model.topics, model.words),
        "learner": model.learner.dump(),
    }


def load_model(version: int, dump: dict[str, Any], split: TokenizerFunction | None) -> Model:
    """Raises KeyError, TypeError or ValueError if the `dump` is not one that the kernels could trust."""
    require(type(dump["own_tokenizer"]) is bool, f"own_tokenizer is {dump['own_tokenizer']!r}")
    options, blocked = ModelOptions(**dump["options"]), _counts(dump["blocked"], "blocked")
    if version == 1:
        model = snapshot_1.migrated(dump, options, blocked, split)
    else:
        model = Model(options, tuple(dump["stop_words"]), split, dump["words"])
        model.tokenizer.blocked = blocked
        _load_learning(model, dump)
    model.former_sizes = _counts(dump["former_sizes"], "former_sizes")
    model.window = RepeatWindow(dump["fingerprints"])
    model.history = History.load(dump["history"], model.articles)
    model.share_holds()
    return model


def _load_learning(model: Model, dump: dict[str, Any]) -> None:
    words = len(model.tokenizer)
    _counts([dump[name] for name in _COUNTS], "the progress")
    require(dump["articles"] >= dump["worded"] >= dump["originals"], "it has learned more articles than it has seen")
    for name in _COUNTS:
        model.progress[name] = dump[name]
    model.refresh_due, model.period_due = dump["refresh_due"], dump["period_due"]
    require(0 not in _counts([model.refresh_due, model.period_due], "the schedule"), "the schedule holds a zero")
    load_lexicon(model.lexicon, dump["lexicon"], words)
    unpack(dump["sentences"], model.sentences, "the sentences' sightings")
    unpack(dump["phrases"], model.phrases, "the phrases' sightings")
    load_stories(model.stories, dump["stories"], words)
    load_topics(model.topics, dump["topics"], words)
    model.learner.load(dump["learner"], words)
    model.catalogue.load(dump["catalogue"])
    has_ids = np.array_equal(model.catalogue.live_slots(), live_slots(model.topics.clusters))
    require(has_ids, "a topic has no id, or an id no topic")


def _counts(numbers: Any, name: str) -> frozenset[int]:
    is_sound = all(type(number) is int and 0 <= number < 2**63 for number in numbers)
    require(is_sound, f"{name} holds something other than a count")
    return frozenset(numbers)
