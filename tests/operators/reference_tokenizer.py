"""The tokenizer's rules in plain Python, which the compiled tokenizer must match.

One rule is left to an example test: the cut after 30 marks on one character.
"""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

from topicwire.operators.text.hashing import digests

MAX_WORD_BYTES = 128
INVISIBLE = re.compile("[\u034f\u0640\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
W = "a-z0-9\x80-\U0010ffff"
TOKEN = re.compile(
    rf"""
      (?: [{W}]+:// | www\.[{W}] ) [^\x00-\x20<>"]*       # URL
    | [{W}][{W}._+%'-]* @ [{W}][{W}.-]*                   # e-mail address
    | (?P<abbreviation> [a-z] (?:\.[a-z])+ ) (?![{W}])
    | (?P<word> [{W}]+ (?:'[{W}]+)* )
    """,
    re.VERBOSE,
)
ENDINGS = re.compile(r"('(s|d|m|ll|re|ve))+$")
ELISION = re.compile(r"^([cdjlmnst]|(jus|lors|puis|quoi)?qu|un|all|coll|dall|dell|nell|sull|quell|quest)'")
VOWEL_POINT = re.compile("[\u0591-\u05c7\u064b-\u0652\u0670]")
GRAMMAR = "\u3040-\u309f的了是这這们們吗嗎呢吧他她"
HAN = f"(?:(?![{GRAMMAR}])[々〆\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff])+"
UNSPACED = re.compile(f"(?P<han>{HAN})|[\u30a0-\u30ff\u31f0-\u31ff]+|[{GRAMMAR}]")
ACRONYMS = {"AI", "AU", "CIA", "ETA", "EU", "IS", "IT", "LA", "MIT", "NATO", "ONU", "UN", "US", "WHO"}
SMALL = "a-z\x80-\U0010ffff"


def fold(text):
    text = re.sub("[‘’ʼ´]", "'", INVISIBLE.sub("", text)).replace("\u200b", " ")
    text = re.sub("[\x85\u2028\u2029]", "\n", text)
    text = "".join({"Cf": "", "So": " "}.get(unicodedata.category(character), character) for character in text)
    text = unicodedata.normalize("NFKD", text).replace("\u2010", "-")
    has_mark = [unicodedata.category(following).startswith("M") for following in (text + " ")[1:]]
    text = "".join(c.casefold() if marked or not c.isascii() else c for c, marked in zip(text, has_mark, strict=True))
    text = text.replace("i\u0307", "i")
    kept = []
    after_letter = False
    for character in unicodedata.normalize("NFKC", text):
        if unicodedata.category(character).startswith("M"):
            if after_letter and not VOWEL_POINT.match(character):
                kept.append(character)
            continue
        after_letter = character.isalpha()
        if character.isdecimal():
            kept.append(str(int(character)))
        else:
            kept.append(character if after_letter or character.isascii() else " ")
    return "".join(kept)


def is_word(word):
    if re.match("[0-9]", word):
        return re.fullmatch("[0-9][dg]", word) is not None
    return len(word) > 1 and len(word.encode()) <= MAX_WORD_BYTES


def spaced(run):
    pairs = map("".join, pairwise(run["han"] or ""))
    return f" {' '.join(pairs) or run[0]} "


def is_shouted(text, start, end):
    before = re.search(rf"([{SMALL}]?)([^{SMALL}\n]{{0,48}})\Z", text[:start])
    after = re.match(rf"([^{SMALL}\n]{{0,48}})([{SMALL}]?)", text[end:])
    others = [word for word in re.findall("[A-Z]{2,}", f"{before[2]} {after[1]}") if word not in ACRONYMS]
    return len(others) >= (3 if before[1] or after[2] else 1)


def split(text, stop_words=()):
    """The words of a text, stop words included. An acronym that spells one of those is in capitals."""
    text, words = UNSPACED.sub(spaced, fold(text)), []
    for match in TOKEN.finditer(re.sub("[A-Z]+", lambda capitals: capitals[0].lower(), text)):
        if match["abbreviation"]:
            word = match["abbreviation"].replace(".", "")
            is_acronym = word.upper() in ACRONYMS
        elif match["word"]:
            stem = ENDINGS.sub("", match["word"])
            word, end = ELISION.sub("", stem), match.start() + len(stem)
            written = text[end - len(word) : end]
            is_acronym = written == "US" or (written in ACRONYMS and not is_shouted(text, end - len(word), end))
        else:
            continue
        words.append(word.upper() if is_acronym and word in stop_words else word)
    return [re.sub("σ$", "ς", word) for word in words if is_word(word)]


def digest(word):
    return digests(re.sub("ς$", "σ", word).encode() + b"\n")[0]


class ReferenceTokenizer:
    def __init__(self, stop_words, max_words):
        self.stop_words = {word for entry in stop_words for word in split(entry)}
        self.stop_words |= {word for entry in stop_words for word in split(entry, self.stop_words)}
        self.max_words = max_words
        self.ids = {}

    def encode(self, text, *, grow):
        """The text's (id, count) pairs in order of first use, and its number of unknown tokens."""
        words = [word for word in split(text, self.stop_words) if word not in self.stop_words]
        new_words = [word for word in dict.fromkeys(words) if grow and word not in self.ids]
        for word in sorted(new_words[: self.max_words - len(self.ids)], key=digest):
            self.ids[word] = len(self.ids)
        counts = Counter(self.ids[word] for word in words if word in self.ids)
        return list(counts.items()), len(words) - counts.total()
