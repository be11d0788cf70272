"""Generated articles whose subjects share no word, so that any sound model tells them apart."""

import itertools
import random
import re

DESKS = {
    "energy": "oil crude barrel refinery pipeline diesel tanker drilling petrol wellhead quota offshore kerosene rig",
    "football": "goal striker league penalty stadium winger referee midfielder halftime header derby volley coach kit",
    "markets": "bank inflation bond currency lender mortgage credit yield recession dividend broker equity loan debt",
    "courts": "court judge jury verdict lawyer witness prosecutor appeal defendant bail fraud testimony prison plea",
    "health": "hospital vaccine nurse doctor virus clinic measles surgeon diabetes symptom ward dose pharmacy fever",
    "politics": "election ballot senator coalition parliament voter referendum manifesto poll minister caucus veto",
    "weather": "storm flood hurricane rainfall gale blizzard drought thunder frost monsoon tornado hail sleet fog",
    "space": "rocket orbit astronaut satellite telescope asteroid lunar capsule comet galaxy nebula lander probe",
}
EVENTS = {
    "volcano": "volcano lava eruption ash crater magma plume geologists tremor sulphur caldera vent seismic basalt",
    "chess": "chess grandmaster checkmate gambit bishop rook pawn endgame tournament stalemate blitz castling opening",
}
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aeiou"]


def everyday_news():
    """Articles without end. Once each desk has had a few, one in ten ends with words of another desk."""
    rng = random.Random(0)
    for number in itertools.count():
        desk, other = rng.sample(list(DESKS), 2)
        fields = _fields(f"sample-{number}", DESKS[desk].split()) | {"desk": desk}
        if number > 200 and number % 10 == 0:
            fields["text"] += " " + " ".join(rng.choices(DESKS[other].split(), k=10))
        yield fields


def report_on(event, number):
    """The fields of one of the many reports of an event."""
    return _fields(f"{event}-{number}", EVENTS[event].split()) | {"desk": event}


def lone_report(name, number=0):
    """The fields of an article in invented words, which it shares only with the other numbers of its name."""
    rng = random.Random(name)
    words = ["".join(rng.choices(_SYLLABLES, k=4)) for _ in range(12)]
    return _fields(f"{name}-{number}", words) | {"desk": name}


def _fields(identifier, words):
    """The first of the words is in every headline."""
    rng = random.Random(identifier)
    title, text = [words[0], *rng.sample(words[1:5], 2)], rng.choices(words + words[:3], k=40)
    return {"id": identifier, "title": " ".join(rng.sample(title, 3)), "text": " ".join(text)}


def words_of(text):
    return set(re.findall(r"\w+", text.lower()))


def printed_words(record):
    """The words in the labels of a record's topics and story."""
    return words_of(" ".join(item["label"] or "" for item in (*record["topics"], record["story"]) if item))


def is_about(entry, subject):
    """Whether a catalogue entry's best words are those of this desk or event."""
    return bool(entry["words"]) and set(entry["words"][:3]) <= set((DESKS | EVENTS)[subject].split())
