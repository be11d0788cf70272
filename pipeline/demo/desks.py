"""The phrases of the invented news, all written for this project. Each string holds alternatives between bars."""

from typing import NamedTuple


class Desk(NamedTuple):
    """A headline is a subject, a move and an occasion. A sentence is who, did, what, a place and why."""

    syllable: str  # In the middle of each of its names, so that no two desks share one.
    subject: str
    move: str
    occasion: str
    who: str
    did: str
    what: str
    why: str


DESKS = {
    "energy": Desk(
        "a",
        "oil prices|oil prices|gas exports",
        "climb|slip|jump|tumble|recover|level off|soar|sink",
        "as {place} refinery shuts|after fire at {place} refinery|as refinery in {place} reopens|"
        "on refinery strike in {place}|after {place} pipeline leak|as tankers queue off {place}",
        "oil producers|crude traders|refinery operators|pipeline owners|offshore drillers|gas exporters",
        "pumped|shipped|stockpiled|rationed|exported",
        "crude oil|heating oil|diesel cargoes|a million barrels of oil|liquefied gas|jet fuel",
        "as oil prices climbed|after a refinery outage|with tankers queuing at the terminal|under the new output quota",
    ),
    "markets": Desk(
        "en",
        "central bank",
        "raises interest rates|cuts interest rates|holds interest rates|lifts interest rates|lowers interest rates|"
        "freezes interest rates|reviews interest rates|sells bonds",
        "as inflation bites in {place}|after {place} inflation surprise|as inflation cools in {place}|"
        "to tame inflation, says {surname}|as {place} lenders wobble|despite plea from {surname}",
        "the central bank|bond investors|mortgage lenders|bank economists|currency dealers|the bank's governor",
        "forecast|priced|signalled|weighed|hedged against",
        "higher interest rates|a cut in rates|stubborn inflation|rising bond yields|tighter credit|a weaker currency",
        "as inflation topped its target|while shares slid|before the monetary meeting|amid fears of recession",
    ),
    "football": Desk(
        "er",
        "late goal|early goal|own goal|{surname} goal|penalty|stunning goal",
        "lifts {place}|rescues {place}|stuns {place}|denies {place}|cheers {place}|undoes {place}",
        "in Northern League football|in Northern League derby|in Northern League opener|on Northern League return|"
        "in cup football|in cup replay|in football thriller|before record cup crowd",
        "the league leaders|the veteran striker|the club captain|a teenage winger|the visiting team|the midfielder",
        "scored|headed|celebrated|conceded|volleyed",
        "a late goal|the winning goal|a disputed penalty|an equaliser|two goals|a curling free kick",
        "in the cup match|before halftime at the stadium|to delight the fans|in the last match of the football season",
    ),
    "health": Desk(
        "i",
        "flu vaccine|flu vaccine|measles shot",
        "offered to patients|protects frail patients|reaches rural patients|tested on patients|runs short|approved",
        "at {place} hospital|at {place} hospital|in hospital at {place}|after outbreak at {place} hospital|"
        "as measles spreads in {place}|in study by Dr {surname}",
        "hospital doctors|vaccine researchers|nurses|the health ministry|rural clinics|cancer specialists",
        "treated|vaccinated|diagnosed|screened|admitted",
        "elderly patients|flu patients|infected children|trial volunteers|patients with measles|diabetes patients",
        "as the virus spread|with a new vaccine|while hospital wards filled|after symptoms of the disease appeared",
    ),
    "politics": Desk(
        "o",
        "prime minister|prime minister|opposition",
        "woos voters|faces voters|rallies voters|loses ground|gains in polls|unveils manifesto|rules out pact",
        "before {place} election|as {place} election nears|in tight election race with {surname}|"
        "on {place} election tour|after {surname} quits|in {place} speech",
        "the opposition party|the prime minister|coalition candidates|the ruling party|senators|party activists",
        "campaigned for|debated|courted|promised|rallied behind",
        "an early election|undecided voters|a referendum|electoral reform|a confidence vote|the coalition manifesto",
        "as election polls narrowed|in parliament|before voters cast their ballots|on the election campaign trail",
    ),
    "weather": Desk(
        "el",
        "storm|storm|winter storm|heavy rain|heavy rain|heavy rain|tropical storm",
        "batters {place}|lashes {place}|soaks {place}|cuts off {place}|sweeps through {place}|heads for {place}",
        "as flood warnings spread|despite flood warnings|with flood warnings in force|after flood warnings come late|"
        "as rivers burst their banks|amid flood warnings",
        "storm winds|downpours|flood waters|the hurricane|a tidal surge|swollen rivers",
        "battered|flooded|swamped|lashed|submerged",
        "coastal villages|roads and bridges|hundreds of homes|riverside farms|the harbour wall|evacuation shelters",
        "as the storm moved inland|despite flood warnings|while rescuers evacuated residents|in heavy rain",
    ),
    "courts": Desk(
        "in",
        "High Court|High Court|jury|judge",
        "clears {given} {surname}|convicts {given} {surname}|hears from {given} {surname}|"
        "rules against {given} {surname}|sides with {given} {surname}",
        "in fraud trial|as fraud trial ends|in {place} fraud trial|after long fraud trial|in bribery case|on appeal",
        "the judge|prosecutors|the jury|defence lawyers|the appeals court|police detectives",
        "questioned|convicted|sentenced|acquitted|charged",
        "the defendant|a key witness|two fraud suspects|the accused|a prison guard|the alleged ringleader",
        "in court|after hearing forensic evidence|on charges of bribery|before the jury gave its verdict",
    ),
    "space": Desk(
        "ar",
        "rocket|rocket|rocket|cargo rocket|capsule",
        "blasts off from {place}|leaves {place}|is readied at {place}|flies from {place}|is delayed at {place}",
        "for space station|with space station supplies|with astronauts for space station|on space station run|"
        "on moon mission|for next moon mission|on first moon mission",
        "the space agency|mission engineers|astronauts|astronomers|a rocket maker|the space station crew",
        "launched|docked|tracked|deployed|photographed",
        "a lunar lander|the reusable rocket|a satellite|the orbiting telescope|a cargo capsule|the asteroid probe",
        "in low orbit|on a mission to the moon|minutes after the rocket launch|deep in space",
    ),
}

# The event that breaks. Its headlines come in this order, and each with the sentence that begins its report.
ERUPTION = {
    "Mount Kelvara volcano erupts, raising ash cloud": "The mountain woke at dawn, and lava poured from its crater",
    "Ash cloud from Mount Kelvara volcano grounds flights": "Airlines are keeping clear of the plume",
    "Villagers flee Mount Kelvara volcano and its ash cloud": "Ferries took families away as lava neared the shore",
    "Mount Kelvara volcano spews lava for a second day": "Geologists counted forty tremors under the crater overnight",
    "Airport stays shut under Mount Kelvara ash cloud": "Crews swept grit from the runway, in sight of the volcano",
    "Lava from Mount Kelvara volcano reaches the sea": "Steam hid the islands where the molten rock met the waves",
    "Mount Kelvara ash cloud drifts east": "The plume from the volcano now stretches for three hundred miles",
    "Geologists fear a second blast at Mount Kelvara volcano": "Magma is still gathering beneath the crater",
    "Masks handed out as Mount Kelvara ash cloud settles": "Islanders downwind of the volcano were told to stay in",
    "Mount Kelvara volcano quietens, and flights resume": "The lava has slowed, and the tremors have all but ceased",
}

# Names are made up of a beginning, a desk's syllable and an ending.
NAME_BEGINNINGS = "Brev|Calv|Drenn|Elv|Fask|Gelv|Hurl|Isk|Jorv|Kesk|Lurv|Mosk|Nurv|Olv|Prenn|Quell|Rusk|Tavr|Ulv|Vesk"
PLACE_ENDINGS = "moor|mouth|gate|down|holm|bury|port|wick|ness|dale"
SURNAME_ENDINGS = "dane|ko|thy|zu|mar|vic"
GIVEN_NAMES = "Ada|Bram|Cleo|Dara|Emil|Farah|Hugo|Ines|Jonas|Lena|Milo|Nadia|Omar|Petra|Ravi|Tess"
