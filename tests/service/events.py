"""Articles that have no word in common with the sample's desks, or with each other's events."""

import random

EVENTS = {
    "volcano": "volcano lava eruption ash crater magma plume geologists tremor sulphur caldera vent seismic basalt",
    "chess": "chess grandmaster checkmate gambit bishop rook pawn endgame tournament stalemate blitz castling opening",
}
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aeiou"]


def report_on(event, number):
    """The fields of one of the many reports of an event."""
    return _fields(f"{event}-{number}", EVENTS[event].split())


def lone_report(name, number=0):
    """The fields of an article in invented words, which it shares only with the other numbers of its name."""
    rng = random.Random(name)
    words = ["".join(rng.choices(_SYLLABLES, k=4)) for _ in range(12)]
    return _fields(f"{name}-{number}", words)


def _fields(identifier, words):
    rng = random.Random(identifier)
    return {"id": identifier, "title": " ".join(rng.sample(words[:5], 3)), "text": " ".join(rng.choices(words, k=50))}
