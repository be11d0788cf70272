"""Invented news: eight desks that never stop, and one event that breaks part-way through."""

import random
from collections.abc import Iterator

from topicwire.pipeline.demo.desks import (
    DESKS,
    ERUPTION,
    GIVEN_NAMES,
    NAME_BEGINNINGS,
    PLACE_ENDINGS,
    SURNAME_ENDINGS,
    Desk,
)

_EVENT_START = 1500
_EVENT_SPACING = 60
_CHANCE_TO_BORROW = 0.08
_BORROWING_START = 200  # Before a desk has its topic, a borrowed sentence could give two desks the same one.


def generate_articles(count: int, seed: int = 0) -> Iterator[dict[str, str]]:
    """Each article belongs to one desk, and now and then borrows a sentence from another. The event has its own."""
    rng = random.Random(seed)
    reports = {_EVENT_START + _EVENT_SPACING * place: report for place, report in enumerate(ERUPTION.items())}
    for number in range(count):
        if number in reports:
            name, (title, lead) = "breaking", reports[number]
            sentences = [lead]
        else:
            name, other = rng.sample(list(DESKS), 2)
            title = _headline(rng, DESKS[name])
            chance = _CHANCE_TO_BORROW if number >= _BORROWING_START else 0
            sources = [other if rng.random() < chance else name for _ in range(rng.randint(4, 9))]
            sentences = [_sentence(rng, DESKS[source]) for source in sources]
        yield {"id": f"sample-{number}", "desk": name, "title": title, "text": f"{'. '.join(sentences)}."}


def _headline(rng: random.Random, desk: Desk) -> str:
    return _worded(rng, desk, desk.subject, desk.move, desk.occasion)


def _sentence(rng: random.Random, desk: Desk) -> str:
    """The place keeps it from recurring, which would make it junk."""
    return _worded(rng, desk, desk.who, desk.did, desk.what, "at {place}|in {place}", desk.why)


def _worded(rng: random.Random, desk: Desk, *parts: str) -> str:
    """One alternative of each part, with names filled in."""

    def one_of(alternatives: str) -> str:
        return rng.choice(alternatives.split("|"))

    def name(endings: str) -> str:
        return one_of(NAME_BEGINNINGS) + desk.syllable + one_of(endings)

    template = " ".join(map(one_of, parts))
    text = template.format(place=name(PLACE_ENDINGS), given=one_of(GIVEN_NAMES), surname=name(SURNAME_ENDINGS))
    return text[0].upper() + text[1:]
