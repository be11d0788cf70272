"""The letters that writers use in each other's place."""

# Each spelling that stays, and those that give way to it. All are two bytes of UTF-8, which `blocks` relies on.
INTERCHANGEABLE = {
    "oe": "œ",
    "\N{LATIN SMALL LETTER S WITH CEDILLA}": "\N{LATIN SMALL LETTER S WITH COMMA BELOW}",  # Turkish has only the first.
    "\N{LATIN SMALL LETTER T WITH COMMA BELOW}": "\N{LATIN SMALL LETTER T WITH CEDILLA}",
    "\N{CYRILLIC SMALL LETTER IE}": "\N{CYRILLIC SMALL LETTER IO}",
    "\N{ARABIC LETTER YEH}": "\N{ARABIC LETTER FARSI YEH}",
    "\N{ARABIC LETTER KAF}": "\N{ARABIC LETTER KEHEH}",
    "\N{ARABIC LETTER ALEF}": "\u0623\u0625\u0622",  # With a hamza above or below, or a madda.
}
