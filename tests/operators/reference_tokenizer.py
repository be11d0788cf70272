"""The tokenizer's rules in plain Python, which the compiled tokenizer must match.

One rule is left to an example test: the cut after 30 marks on one character.
"""

import re
import unicodedata
from collections import Counter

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


def fold(text):
    text = re.sub("[‘’ʼ´]", "'", INVISIBLE.sub("", text)).replace("\u200b", " ")
    text = "".join({"Cf": "", "So": " "}.get(unicodedata.category(character), character) for character in text)
    text = unicodedata.normalize("NFKD", text).casefold().replace("i\u0307", "i")
    kept = []
    after_letter = False
    for character in unicodedata.normalize("NFKC", text):
        if unicodedata.category(character).startswith("M"):
            if after_letter:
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


def split(text):
    words = []
    for match in TOKEN.finditer(fold(text)):
        if match["abbreviation"]:
            words.append(match["abbreviation"].replace(".", ""))
        elif match["word"]:
            words.append(ELISION.sub("", ENDINGS.sub("", match["word"])))
    return [re.sub("σ$", "ς", word) for word in words if is_word(word)]


class ReferenceTokenizer:
    def __init__(self, stop_words, max_words):
        self.stop_words = {word for entry in stop_words for word in split(entry)}
        self.max_words = max_words
        self.ids = {}

    def encode(self, text, *, grow):
        """The text's (id, count) pairs in order of first use, and its number of unknown tokens."""
        words = [word for word in split(text) if word not in self.stop_words]
        for word in words:
            if grow and len(self.ids) < self.max_words:
                self.ids.setdefault(word, len(self.ids))
        counts = Counter(self.ids[word] for word in words if word in self.ids)
        return list(counts.items()), len(words) - counts.total()
