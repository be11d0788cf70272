"""Invented news, generated from phrases written for this project. No place or event in it is real."""

import random
from collections.abc import Iterator
from typing import NamedTuple


class Desk(NamedTuple):
    """Each field holds phrases separated by bars. A sentence is who, did, what, and why."""

    who: str
    did: str
    what: str
    why: str


DESKS = {
    "energy": Desk(
        "oil producers|crude traders|refinery operators|pipeline owners|offshore drillers|gas exporters",
        "pumped|shipped|stockpiled|rationed|exported",
        "crude oil|heating oil|diesel cargoes|a million barrels of oil|liquefied gas|jet fuel",
        "as oil prices climbed|after a refinery outage|with tankers queuing at the terminal|under the new output quota",
    ),
    "markets": Desk(
        "the central bank|bond investors|mortgage lenders|bank economists|currency dealers|the bank's governor",
        "forecast|priced|signalled|weighed|hedged against",
        "higher interest rates|a cut in rates|stubborn inflation|rising bond yields|tighter credit|a weaker currency",
        "as inflation topped its target|while shares slid|before the monetary meeting|amid fears of recession",
    ),
    "football": Desk(
        "the league leaders|the veteran striker|the club captain|a teenage winger|the visiting team|the midfielder",
        "scored|headed|celebrated|conceded|volleyed",
        "a late goal|the winning goal|a disputed penalty|an equaliser|two goals|a curling free kick",
        "in the cup match|before halftime at the stadium|to delight the fans|in the last league match of the season",
    ),
    "health": Desk(
        "hospital doctors|vaccine researchers|nurses|the health ministry|rural clinics|cancer specialists",
        "treated|vaccinated|diagnosed|screened|admitted",
        "elderly patients|flu patients|infected children|trial volunteers|patients with measles|diabetes patients",
        "as the virus spread|with a new vaccine|while hospital wards filled|after symptoms of the disease appeared",
    ),
    "politics": Desk(
        "the opposition party|the prime minister|coalition candidates|the ruling party|senators|party activists",
        "campaigned for|debated|courted|promised|rallied behind",
        "an early election|undecided voters|a referendum|electoral reform|a confidence vote|the coalition manifesto",
        "as election polls narrowed|in parliament|before voters cast their ballots|on the election campaign trail",
    ),
    "weather": Desk(
        "storm winds|torrential rain|flood waters|the hurricane|a tidal surge|swollen rivers",
        "battered|flooded|swamped|lashed|submerged",
        "coastal villages|roads and bridges|hundreds of homes|riverside farms|the harbour wall|evacuation shelters",
        "as the storm moved inland|despite flood warnings|while rescuers evacuated residents|after days of rain",
    ),
    "courts": Desk(
        "the judge|prosecutors|the jury|defence lawyers|the appeals court|police detectives",
        "questioned|convicted|sentenced|acquitted|charged",
        "the defendant|a key witness|two fraud suspects|the accused|a prison guard|the alleged ringleader",
        "in court|after hearing forensic evidence|on charges of bribery|before the court gave its verdict",
    ),
    "space": Desk(
        "the space agency|mission engineers|astronauts|astronomers|a rocket maker|the space station crew",
        "launched|docked|tracked|deployed|photographed",
        "a lunar lander|the reusable rocket|a satellite|the orbiting telescope|a cargo capsule|the asteroid probe",
        "in low orbit|on a mission to the moon|minutes after the rocket launch|deep in space",
    ),
}
_PLACES = ("Aldermoor", "Brevik Sound", "Calmora", "Dunharrow Bay", "Eskdown", "Farrowgate", "Gellin", "Harnmouth")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def _sentence(rng: random.Random, desk: Desk, parts: int = 4) -> str:
    return " ".join(rng.choice(phrases.split("|")) for phrases in desk[:parts]).capitalize()


def generate_articles(count: int, seed: int = 0) -> Iterator[dict[str, str]]:
    """Each article belongs to one desk, and now and then borrows a sentence from another."""
    rng = random.Random(seed)
    names = list(DESKS)
    for number in range(count):
        name, other = rng.sample(names, 2)
        sentences = [_sentence(rng, DESKS[other if rng.random() < 0.08 else name]) for _ in range(rng.randint(4, 9))]
        yield {
            "id": f"sample-{number}",
            "desk": name,
            "title": _sentence(rng, DESKS[name], parts=3),
            "text": f"{rng.choice(_PLACES)}, {rng.choice(_DAYS)}. {'. '.join(sentences)}.",
        }
